"""Search one case in this process, with each stage and feedback switched off in turn.

search_probe.py CASE.py SECONDS SEEDS

Prints JSON: for each part ("" for none), the seconds of each seed to the first failure, or null.
Starting pytest for each of these would take ten times as long as the searches do.
"""

import json
import multiprocessing
import os
import sys
import warnings
from pathlib import Path

import peer
from hypothesis import settings
from hypothesis import strategies as st

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.handover import handing_over
from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.instrument.functions import index_imported_functions
from fuzzbridge.instrument.generated import keep_sources
from fuzzbridge.search.feedbacks import FEEDBACKS
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.plan import Plan, SliceOver, Unlinked
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.stages import STAGES

_GRACE = 1.0


def search(test, link, plan, without, pipe):
    for kinds in (STAGES, FEEDBACKS):
        kinds[:] = [kind for kind in kinds if kind.__name__ != without]

    def finish(seconds):
        pipe.send(seconds)
        os._exit(0)

    def work(state):
        reference.prepare(state)
        runner = Runner(executor := Executor(state), plan, link)

        class Objective:
            def consider(self, *_, **__):
                finish(runner.seconds)

        fuzzer = Fuzzer(runner, Objective(), plan)
        with executor.active(), runner.instrumenting():
            try:
                fuzzer.run()
            except SliceOver:
                finish(None)

    with handing_over(test, work):
        test()


def in_child(test, link, plan, without):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=search, args=(test, link, plan, without, sender))
    child.start()
    sender.close()
    seconds = receiver.recv() if receiver.poll(plan.seconds + _GRACE) else None
    child.kill()
    child.join()
    return seconds


def main(case, seconds, seeds):
    warnings.simplefilter("ignore")
    settings.register_profile("probe", database=None)
    settings.load_profile("probe")
    keep_sources()
    st.text().validate()
    test = peer.only_test(peer.load(case, instrumented=False))
    index_imported_functions()
    link = Unlinked(CurrentInput.create(Path("current")), Path.cwd())
    in_child(test, link, Plan(0, seconds), "")
    times = {}
    for part in ["", *(kind.__name__ for kind in (*STAGES, *FEEDBACKS))]:
        # Every row is divided by the first, so that one gets more seeds.
        plans = [
            Plan(seed, seconds, solves=True) for seed in range(1, seeds * (1 if part else 4) + 1)
        ]
        times[part] = [in_child(test, link, plan, part) for plan in plans]
    print(json.dumps(times))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), float(sys.argv[2]), int(sys.argv[3]))
