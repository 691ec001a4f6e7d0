"""Wires the shrinker to one test."""

from collections.abc import Callable, Sequence

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import REJECTED, Executor
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink import minimize as minimizing


def minimize(
    executor: Executor,
    choices: Sequence[Choice],
    same_bug: Callable[[BaseException], bool],
    *,
    before: Callable[[list[Choice]], bool],
    on_gain: Callable[[list[Choice]], None],
) -> list[Choice]:
    """As `shrink.minimize.minimize`. Call it inside `executor.active()`."""

    def is_bug(outcome: BaseException | None) -> bool:
        return outcome is not None and outcome is not REJECTED and same_bug(outcome)

    def record(candidate: list[Choice]) -> Record | None:
        drawn, outcome = executor.record(candidate)
        if executor.notice_random():
            drawn, outcome = executor.record(candidate)
        return drawn if is_bug(outcome) else None

    def confirm(candidate: list[Choice]) -> bool:
        return is_bug(reference.execute(executor.state, candidate)[1])

    def shrink(start: list[Choice], on_bug: Callable[[list[Choice]], None]) -> None:
        def judge(used: list[Choice], outcome: BaseException | None) -> bool:
            if shows := is_bug(outcome):
                on_bug(used)
            return shows

        reference.shrink(executor.state, start, before=before, judge=judge)

    runners = minimizing.Runners(record, confirm, shrink)
    return minimizing.minimize(runners, choices, before=before, on_gain=on_gain)
