"""Wires the shrinker to one test."""

from collections.abc import Callable, Sequence

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink import minimize as minimizing
from fuzzbridge.shrink.provided import shrink_values


def minimize(
    executor: Executor,
    choices: Sequence[Choice],
    same_bug: Callable[[BaseException], bool],
    *,
    before: Callable[[list[Choice]], bool],
    on_gain: Callable[[list[Choice]], None],
    tries: int = 1,
) -> list[Choice]:
    """As `shrink.minimize.minimize`. Call it inside `executor.active()`.

    A candidate for an intermittent bug gets several `tries`.
    """

    def is_bug(outcome: BaseException | None) -> bool:
        return outcome is not None and outcome is not REJECTED and same_bug(outcome)

    def record(candidate: list[Choice]) -> Record | None:
        for _ in range(tries):
            drawn, outcome = executor.record(candidate)
            if executor.notice_random():
                return record(candidate)
            if is_bug(outcome):
                return drawn
        return None

    def confirm(candidate: list[Choice]) -> bool:
        return any(is_bug(reference.execute(executor.state, candidate)[1]) for _ in range(tries))

    def shrink(start: list[Choice], on_bug: Callable[[list[Choice]], None]) -> None:
        def judge(used: list[Choice], outcome: BaseException | None) -> bool:
            if shows := is_bug(outcome):
                on_bug(used)
            return shows

        reference.shrink(executor.state, start, before=before, judge=judge)

    def dissect(candidate: list[Choice]) -> Record | None:
        runs = (executor.dissect(candidate) for _ in range(tries * before(candidate)))
        return next((drawn for drawn, outcome in runs if is_bug(outcome)), None)

    runners = minimizing.Runners(record, confirm, shrink)
    best = minimizing.minimize(runners, choices, before=before, on_gain=on_gain)
    return shrink_values(best, dissect, on_gain) if executor.harness else best
