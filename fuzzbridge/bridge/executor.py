"""One test, ready to be run on choices through the compiled decoder."""

import inspect
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pytest
from hypothesis import core
from hypothesis._settings import local_settings
from hypothesis.control import _current_build_context
from hypothesis.internal import entropy
from hypothesis.internal.conjecture import junkdrawer

from fuzzbridge.bridge.construction import quick_construction
from fuzzbridge.bridge.data import TapeContext
from fuzzbridge.bridge.decoder import Decoder
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.harness import Harness, harness_of
from fuzzbridge.bridge.machine import MachineRunner, is_machine
from fuzzbridge.bridge.outcomes import SKIPS, outcome_of, refuse_result
from fuzzbridge.bridge.source import Recorder, Replay
from fuzzbridge.choices.domains import Domain
from fuzzbridge.choices.record import Draw, Record
from fuzzbridge.choices.tape import Choice

Invent = Callable[[Domain], Choice]

_SPARE_FRAMES = 64
"""Instrumented code takes a little more of the stack, and must not be what overflows it."""


class _Lane:
    """The test, wired to one source of choices."""

    def __init__(self, executor: "Executor", source: Replay, compiled: bool) -> None:
        state = executor.state
        decoder = Decoder(source, compiled=compiled)
        self.data = decoder.data
        self.context = TapeContext(self.data, wrapped_test=state.wrapped_test)
        if state.stuff.selfy is not None:
            self.data.hypothesis_runner = state.stuff.selfy
        self.machine = (
            MachineRunner(decoder, state.test) if compiled and executor.is_machine else None
        )
        self.parts = [(name, decoder.compile(s)) for name, s in state.stuff.given_kwargs.items()]
        self._test_runner = state.test_runner
        self.call = source.span("test", self.as_example(self._call(executor)), portable=False)

    def as_example(self, draw: Draw) -> Draw:
        """A test's class may wrap each example, as Django's does in a transaction."""
        if self._test_runner is core.default_executor:
            return draw
        return lambda: self._test_runner(self.data, lambda _: draw())

    def _call(self, executor: "Executor") -> Draw:
        state, parts, machine = executor.state, self.parts, self.machine
        test, positional, fixed = state.test, state.stuff.args, state.stuff.kwargs

        def call_machine() -> None:
            executor.executions += 1
            machine()  # type: ignore[misc]

        def call_test() -> Any:
            arguments = fixed.copy()
            for name, draw in parts:
                arguments[name] = draw()
            executor.executions += 1
            return test(*positional, **arguments)

        def call_with_one() -> Any:
            value = draw_only()
            executor.executions += 1
            return test(**{only: value})

        if machine is not None:
            return call_machine
        if positional or fixed or len(parts) != 1:
            return call_test
        [(only, draw_only)] = parts
        return call_with_one


class Executor:
    """`run` and `record` return None for a pass, REJECTED, or the exception that failed it."""

    def __init__(self, state: State, *, compiled: bool = True) -> None:
        self.state = state
        self.is_machine = is_machine(state.test)
        self.harness = harness_of(state)
        test = inspect.unwrap(self.harness.function if self.harness else state.test)
        self.test_file: str = getattr(getattr(test, "__code__", None), "co_filename", "")
        self.executions = self.skips = 0
        self.skip_reason = ""
        self.observe: Callable[[dict[str, Any], dict[str, Any]], None] | None = None
        """Is given the events and the `target()` scores of each execution that has any."""
        self.on_error: Callable[[BaseException], None] | None = None
        """Is given whatever ends an execution early, a rejection included."""
        self.uses_random = False
        self._replay, self._recorder = Replay(), Recorder()
        self._quick = _Lane(self, self._replay, compiled)
        self._recording = _Lane(self, self._recorder, compiled)
        self._reseed: Callable[[], None] = lambda: None
        self._seeded: list[Any] = []

    @contextmanager
    def active(self, margin: int = _SPARE_FRAMES) -> Iterator[None]:
        """Set up once what Hypothesis sets up for each execution, with `margin` more frames."""
        with (
            local_settings(self.state.settings),
            _more_frames(margin, self.harness),
            junkdrawer.ensure_free_stackframes(),
            entropy.deterministic_PRNG(),
            _current_build_context.with_value(self._quick.context),
            quick_construction(),
        ):
            self._reseed = entropy.get_seeder_and_restorer()[0]
            self._seeded = _random_states()
            yield

    @property
    def steps(self) -> int:
        """The rules that a state machine has run so far."""
        return sum(lane.machine.steps for lane in (self._quick, self._recording) if lane.machine)

    def run(self, choices: Sequence[Choice]) -> BaseException | None:
        replay = self._replay
        replay.unread[:] = choices[::-1]
        replay.missing = 0
        return self._execute(self._quick)

    def record(
        self,
        choices: Sequence[Choice],
        *,
        invent: Invent | None = None,
        journal: Callable[[Choice], None] | None = None,
    ) -> tuple[Record, BaseException | None]:
        with self._recorded(choices, invent, journal) as record:
            return record, self._execute(self._recording)

    def dissect(
        self, choices: Sequence[Choice], provider: int = -1
    ) -> tuple[Record, BaseException | None]:
        """As `record`, but of a harness's typed values. It may have several providers."""
        if self.harness is None:
            return self.record(choices)
        with self.harness.dissecting() as dissected:
            record, outcome = self.record(choices)
        return dissected(record, provider), outcome

    def outline(self, choices: Sequence[Choice]) -> Record | None:
        """The record of the arguments, without running the test; None if the test draws too."""
        if self.is_machine:
            return None
        self._recording.data.is_held = False
        record = self._draw_alone(self._arguments(), choices, None)
        return None if self._recording.data.is_held else record

    def generate(self, draw: Draw | None, invent: Invent) -> list[Choice] | None:
        """Invent the choices of one span, or of all the arguments."""
        record = self._draw_alone(draw or self._arguments(), (), invent)
        return None if record is None else record.without_discards()

    def notice_random(self) -> bool:
        """Start to reseed the global generators for each execution, if the test has used one.

        Reseeding takes longer than a light test does, so it waits until it is needed.
        """
        if self.uses_random or _random_states() == self._seeded:
            return False
        self.uses_random = True
        return True

    def _arguments(self) -> Draw:
        parts = self._recording.parts
        return self._recorder.span("test", lambda: [draw() for _, draw in parts], portable=False)

    def _draw_alone(
        self, draw: Draw, choices: Sequence[Choice], invent: Invent | None
    ) -> Record | None:
        with self._recorded(choices, invent, None) as record:
            try:
                self._recording.as_example(draw)()
            except KeyboardInterrupt:
                raise
            except BaseException:
                # A strategy that really fails will fail in an execution too.
                return None
            finally:
                if (data := self._recording.data).used or data.events or data.target_observations:
                    self._tidy(self._recording)
            return record

    def _recorded(
        self,
        choices: Sequence[Choice],
        invent: Invent | None,
        journal: Callable[[Choice], None] | None,
    ) -> "_Recording":
        self._recorder.load(choices)
        self._recorder.invent, self._recorder.journal = invent, journal
        return _Recording(self._recorder.record, self._recording.context)

    def _execute(self, lane: _Lane) -> BaseException | None:
        if self.uses_random:
            self._reseed()
        try:
            if (result := lane.call()) is not None:
                refuse_result(self.state.test, result)
        except BaseException as error:
            if isinstance(error, SKIPS):
                self.skips, self.skip_reason = self.skips + 1, str(error)
            if self.on_error is not None:
                self.on_error(error)
            return outcome_of(error)
        finally:
            data = lane.data
            if data.used or data.events or data.target_observations or lane.context.tasks:
                if self.observe and (data.events or data.target_observations):
                    self.observe(data.events, data.target_observations)
                self._tidy(lane)
        return None

    def _tidy(self, lane: _Lane) -> None:
        lane.data.reset()
        lane.context.known_object_printers.clear()
        while lane.context.tasks:
            lane.context.tasks.pop(0)()


class _Recording:
    """Makes the recording lane's context the current one. Quicker than `with_value`."""

    def __init__(self, record: Record, context: TapeContext) -> None:
        self._record, self._context = record, context

    def __enter__(self) -> Record:
        self._outer = _current_build_context.value
        _current_build_context.value = self._context
        return self._record

    def __exit__(self, *_: object) -> None:
        _current_build_context.value = self._outer


@contextmanager
def _more_frames(margin: int, harness: Harness | None) -> Iterator[None]:
    depth = junkdrawer.stack_depth_of_caller
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(junkdrawer, "stack_depth_of_caller", lambda: depth() + margin)
        if harness is not None:
            patches.setattr(harness.stack, "margin", margin)
        yield


def _random_states() -> list[Any]:
    generators = [g for g in entropy.RANDOMS_TO_MANAGE.values() if g is not random]
    # numpy's state holds an array, which has no plain equality.
    return [random.getstate(), *(_comparable(generator.getstate()) for generator in generators)]


def _comparable(state: Any) -> Any:
    if isinstance(state, tuple):
        return [part.tobytes() if hasattr(part, "tobytes") else part for part in state]
    return state
