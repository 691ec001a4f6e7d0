"""Asks a clean process whether any of some inputs leaks."""

import itertools

from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.replay.jobs import FindLeak
from fuzzbridge.triage.verdicts import Case, Judge, Verdict
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Routine

_MOST_SUSPECTS = 300
_MOST_LEAKED = 64 * 2**20


def find_leak(judge: Judge, case: Case, memory: int) -> Routine[Verdict]:
    """The inputs are suspects, the likeliest first, and not a sequence."""
    redactor, verdict = judge.pool.redactor, Verdict("passes", list(case.inputs[-1:]))
    # Tracing allocations takes time and memory of its own.
    limits = Limits(4 * judge.limits.timeout, 2 * memory + 2**30, warms_up=True)
    for target, group in itertools.groupby(case.inputs, lambda each: each.target):
        tapes = list(dict.fromkeys(tape.encode(each.choices) for each in group))[:_MOST_SUSPECTS]
        suspects = [
            redactor.revealed(tape.decode(saved)) for saved in sorted(sorted(tapes), key=len)
        ]
        worker = yield from judge.clean(case)
        job = FindLeak(target, suspects, min(memory // 4, _MOST_LEAKED))
        result = yield from judge.ask(worker, job, limits)
        if (leak := result.value) is not None:
            found = [Input(target, redactor.value(leak.choices))]
            return Verdict(
                "fails", found, [redactor.failure(leak.failure)], {0: redactor.call(leak.call)}
            )
        if result.stopped or result.error or result.death:
            verdict.outcome = "cut" if result.stopped else "broken"
            verdict.reason = redactor.text(result.trouble)
    return verdict
