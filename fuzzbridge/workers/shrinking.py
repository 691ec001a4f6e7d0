"""In a worker: shrinks an input that raises, and explains it."""

import contextlib

from fuzzbridge.bridge import examples
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.findings.diagnosis import Identifier
from fuzzbridge.search.explaining import Explainer
from fuzzbridge.search.shrinking import minimize
from fuzzbridge.targets.protocol import forget_captured_output
from fuzzbridge.workers.jobs import Explain, Gain, Shrink
from fuzzbridge.workers.link import Link


class _TimeUp(BaseException):
    pass


def shrink(job: Shrink, executor: Executor, link: Link) -> bool:
    deadline, state, identify = clock() + job.seconds, executor.state, Identifier(link.root)
    vetoed = job.fatal | {tape.encode(c) for c in examples.gather(state, []).excused}

    def before(candidate: list[Choice]) -> bool:
        link.current.publish(candidate, 1)
        if clock() > deadline:
            raise _TimeUp
        return not vetoed or tape.encode(candidate) not in vetoed

    def on_gain(choices: list[Choice]) -> None:
        forget_captured_output()
        link.send(Gain(choices))

    def same_bug(error: BaseException) -> bool:
        return job.identity in identify(error)

    with executor.active(job.margin), contextlib.suppress(_TimeUp):
        # The first execution may have to warm up.
        link.current.publish(job.choices, 0)
        executor.run(job.choices)
        minimize(executor, job.choices, same_bug, before=before, on_gain=on_gain, tries=job.tries)
        return True
    return False


def explain(job: Explain, executor: Executor, link: Link) -> None:
    deadline, identify = clock() + job.seconds, Identifier(link.root)

    def before(choices: list[Choice]) -> None:
        link.current.publish(choices, 1)
        if clock() > deadline:
            raise _TimeUp

    executor.uses_random = True
    with executor.active(), contextlib.suppress(_TimeUp):
        explainer = Explainer(executor, job.choices, lambda e: job.identity in identify(e), before)
        for sentence in explainer.sentences(link.root):
            link.send(sentence)
