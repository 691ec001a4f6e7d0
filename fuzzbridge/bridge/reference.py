"""Hypothesis's own path: the judge of what choices mean, and the first shrinker."""

import contextlib
import warnings
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

from hypothesis import HealthCheck, Phase, Verbosity, settings, stateful
from hypothesis.errors import Flaky, StopTest
from hypothesis.internal.conjecture.data import ConjectureData, Status
from hypothesis.internal.conjecture.engine import ConjectureRunner, RunIsComplete
from hypothesis.internal.entropy import deterministic_PRNG
from hypothesis.internal.escalation import InterestingOrigin
from hypothesis.reporting import with_reporter

from fuzzbridge import limits
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.local_constants import pass_over_foreign_modules
from fuzzbridge.bridge.outcomes import REJECTED, SKIPS, outcome_of, refuse_result
from fuzzbridge.bridge.watch import watching
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call

# Hypothesis counts up to twice the bytes that a tape does, and must never be the one to refuse.
_HYPOTHESIS_LIMIT = 2 * limits.INPUT_BYTES
_ORIGIN = InterestingOrigin.from_exception(Exception())


def register_own_random() -> None:
    """Otherwise the first input does, and looks for referrers among all that has been imported."""
    # It warns if the one referrer is frozen.
    with warnings.catch_warnings(action="ignore"), deterministic_PRNG():
        pass


def prepare(state: State) -> None:
    """Take from the test's settings what would make findings of deadlines and health checks."""
    state.settings = settings(
        state.settings,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.normal,
        backend="hypothesis",
    )


def execute(
    state: State, choices: Sequence[Choice], *, is_final: bool = False
) -> tuple[list[Choice], BaseException | None]:
    """Run the test as Hypothesis does. Returns the choices used, and the outcome."""
    return execute_on(state, data_for(choices), is_final=is_final)


def execute_on(
    state: State, data: ConjectureData, *, is_final: bool = False
) -> tuple[list[Choice], BaseException | None]:
    data.max_length = _HYPOTHESIS_LIMIT
    outcome: BaseException | None = None
    # Hypothesis ends a state machine near its own size limit, which is lower than ours.
    usual, vars(stateful)["BUFFER_SIZE"] = vars(stateful)["BUFFER_SIZE"], 2 * _HYPOTHESIS_LIMIT
    try:
        with contextlib.nullcontext() if is_final else with_reporter(lambda _: None):
            refuse_result(state.test, state.execute_once(data, is_final=is_final))
    except BaseException as error:
        outcome = REJECTED if data.frozen or isinstance(error, StopTest) else outcome_of(error)
        if isinstance(error, SKIPS):
            vars(data)["fuzzbridge_skip"] = str(error) or "skipped"
    finally:
        vars(stateful)["BUFFER_SIZE"] = usual
    return list(data.choices), outcome


def skip_reason(data: ConjectureData) -> str:
    """Why the test skipped the input that it has run on, if it did."""
    return str(vars(data).get("fuzzbridge_skip", ""))


def data_for(choices: Sequence[Choice]) -> ConjectureData:
    return ConjectureData.for_choices(tuple(choices))


def is_in_step(data: ConjectureData) -> bool:
    """Whether each draw found a choice that suited it."""
    return data.misaligned_at is None and data.status != Status.OVERRUN


def execute_examples(state: State) -> BaseException | None:
    """Run the test's `@example`s as Hypothesis does."""
    errors = []
    for reported in vars(state)["fuzzbridge_examples"]():
        if outcome_of(error := reported.exception) is not REJECTED:
            error.add_note("\n".join(reported.fragments))
            errors.append(error)
    return (
        BaseExceptionGroup("explicit examples", errors) if errors[1:] else next(iter(errors), None)
    )


class Described(NamedTuple):
    choices: list[Choice]
    outcome: BaseException | None
    call: Call
    in_step: bool


def describe(
    state: State,
    choices: Sequence[Choice] | ConjectureData,
    on_call: Callable[[Call], None] = lambda call: None,
) -> Described:
    """Execute, and capture the values too. `on_call` hears of them before the test can hang."""
    if not isinstance(choices, ConjectureData):
        choices = data_for(choices)
    latest = Call()

    def emit(call: Call) -> None:
        nonlocal latest
        latest = call
        on_call(call)

    with watching(state, emit):
        used, outcome = execute_on(state, choices, is_final=True)
    return Described(used, outcome, latest, is_in_step(choices))


class _Runner(ConjectureRunner):
    def new_conjecture_data(self, *arguments: Any, **keywords: Any) -> ConjectureData:
        data = super().new_conjecture_data(*arguments, **keywords)
        data.max_length = _HYPOTHESIS_LIMIT
        return data


def shrink(
    state: State,
    choices: Sequence[Choice],
    *,
    before: Callable[[list[Choice]], bool],
    judge: Callable[[list[Choice], BaseException | None], bool],
) -> list[Choice]:
    """Run Hypothesis's shrinker, and return the choices that it likes best.

    `before` is shown each candidate, and may veto it or raise to end the search. `judge` is then
    given the choices used and the outcome, and says whether that is still the same bug.
    Holes, which Hypothesis fills as the test runs, are left out of what `before` sees.
    """

    def test(data: ConjectureData) -> None:
        if not before([choice for choice in data.prefix if isinstance(choice, Choice)]):
            data.mark_invalid()
        used, outcome = execute_on(state, data)
        if data.frozen:
            raise StopTest(data.testcounter)
        if judge(used, outcome):
            data.mark_interesting(_ORIGIN)
        if outcome is REJECTED:
            data.mark_invalid()

    pass_over_foreign_modules()
    quiet = settings(state.settings, database=None, phases=[Phase.shrink])
    runner = _Runner(test, settings=quiet, random=Random(0), ignore_limits=True)
    with contextlib.suppress(RunIsComplete, Flaky):
        start = runner.cached_test_function(tuple(choices))
        if start.status == Status.INTERESTING:
            runner.shrink(start, lambda result: result.status == Status.INTERESTING)  # type: ignore[arg-type]
    best = runner.interesting_test_cases.get(_ORIGIN)
    return list(best.choices if best else choices)
