"""Takes over a `@given` test at the point where Hypothesis would begin its own search."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import pytest
from hypothesis import HealthCheck, Phase, core, settings
from hypothesis.internal import healthcheck
from hypothesis.stateful import RuleBasedStateMachine
from hypothesis.utils.conventions import not_set

State: TypeAlias = core.StateForActualGivenExecution


@dataclass
class Handover:
    calls: int = 0
    """The properties that the test has called so far."""


@contextmanager
def handing_over(test: Any, work: Callable[[State], None], call: int = 1) -> Iterator[Handover]:
    """While `test` is called within this, `work` runs in place of Hypothesis's engine.

    A test that is no property itself may call several. All but that `call` pass without running.
    """
    handle = getattr(test, "hypothesis", None)
    handover, is_working = Handover(), False
    engine: Callable[..., None] = State.run_engine
    explicit: Callable[..., Any] = core.execute_explicit_examples
    process: Callable[..., Any] = core.process_arguments_to_given
    fail: Callable[..., None] = healthcheck.fail_health_check

    def is_ours(wrapped: Any) -> bool:
        """The test's set-up, or its body, may run a property of its own."""
        return not is_working and (handle is None or wrapped.hypothesis is handle)

    def process_arguments(wrapped: Any, *more: Any) -> Any:
        if is_ours(wrapped):
            patches.setattr(wrapped, "_hypothesis_internal_use_reproduce_failure", None)
            # Hypothesis refuses to call a method on a second instance, and each job has its own.
            last = sys._getframe(1).f_locals["thread_local"]
            name = "prev_self" if hasattr(last, "prev_self") else "prev_executor"
            undo.callback(setattr, last, name, getattr(last, name))
            setattr(last, name, not_set)
        return process(wrapped, *more)

    def run_examples(state: State, *more: Any) -> Any:
        if not is_ours(state.wrapped_test):
            return explicit(state, *more)
        vars(state)["fuzzbridge_examples"] = lambda: explicit(state, *more)
        return ()

    def run_engine(state: State) -> None:
        nonlocal is_working
        if not is_ours(state.wrapped_test):
            return engine(state)
        state.ever_executed = True
        handover.calls += 1
        if handover.calls == call:
            is_working = True
            try:
                work(state)
            finally:
                is_working = False

    def fail_health_check(chosen: settings, message: str, check: HealthCheck) -> None:
        if check is not HealthCheck.function_scoped_fixture:
            fail(chosen, message, check)

    with ExitStack() as undo, pytest.MonkeyPatch.context() as patches:
        patches.setattr(State, "run_engine", run_engine)
        patches.setattr(core, "execute_explicit_examples", run_examples)
        patches.setattr(core, "process_arguments_to_given", process_arguments)
        patches.setattr(healthcheck, "fail_health_check", fail_health_check)
        yield handover


def has_examples(test: Any) -> bool:
    return bool(getattr(test, "hypothesis_explicit_examples", ()))


def generates(test: Any) -> bool:
    """Whether the test's settings let it have any inputs but its own examples."""
    chosen = getattr(test, "_hypothesis_internal_use_settings", None)
    if hasattr(test, "_hypothesis_state_machine_class"):
        chosen = test._hypothesis_state_machine_class.TestCase.settings
    return chosen is None or Phase.generate in chosen.phases


def is_runnable_machine(cls: type) -> bool:
    """Whether it is a state machine that has rules, and can be made without arguments."""
    if not issubclass(cls, RuleBasedStateMachine) or inspect.isabstract(cls):
        return False
    try:
        inspect.signature(cls).bind()
    except TypeError:
        return False
    return bool(cls.setup_state().rules)


def is_bare(test: Any, state: State) -> bool:
    """Whether nothing but Hypothesis stands between pytest and the test's body."""
    body = inspect.unwrap(state.test)
    is_async = inspect.iscoroutinefunction(body) or hasattr(state.test, "_anyio_original_func")
    return (
        state.wrapped_test is test and state.test_runner is core.default_executor and not is_async
    )


def plain_invariants(machine: Any) -> dict[str, bool] | None:
    """Whether each is checked during initialization. None if calling them all would not do."""
    invariants = machine.setup_state().invariants
    names = [each.function.__name__ for each in invariants]
    if (
        machine.check_invariants is not RuleBasedStateMachine.check_invariants
        or any(each.preconditions for each in invariants)
        or not all(hasattr(machine, name) for name in names)
    ):
        return None
    return {name: each.check_during_init for name, each in zip(names, invariants, strict=True)}


def test_behind(harness: Any) -> Any:
    """The test whose `fuzz_one_input` this is, or None."""
    code = harness.__code__ if inspect.isfunction(harness) else None
    if code is not None and code.co_name == "fuzz_one_input" and "state" in code.co_freevars:
        return inspect.getclosurevars(harness).nonlocals["state"].wrapped_test
    return None


@contextmanager
def calling_instead(test: Any, wrapper: Any, call: Callable[[], None]) -> Iterator[None]:
    """Meanwhile, this takes the place of what `wrapper` knows as the test's `fuzz_one_input`."""

    def call_test(buffer: object) -> None:
        call()

    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(type(test.hypothesis), "fuzz_one_input", property(lambda _: call_test))
        for name, value in list(wrapper.__globals__.items()):
            if test_behind(value) is test:
                patches.setitem(wrapper.__globals__, name, call_test)
        for cell in wrapper.__closure__ or ():
            if test_behind(cell.cell_contents) is test:
                patches.setattr(cell, "cell_contents", call_test)
        yield
