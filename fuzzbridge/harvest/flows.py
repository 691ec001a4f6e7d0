"""In a worker: finds the parameters, of any function, that a target's arguments are passed to."""

import inspect
from collections.abc import Callable
from random import Random
from types import FrameType
from typing import Any

from fuzzbridge.bridge import examples, reference
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.harness import harness_of
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.harvest.calls import Flows, Function
from fuzzbridge.harvest.tracing import Tracer, arguments_of

_INPUTS, _FEWEST_INPUTS, _SECONDS = 60, 12, 0.15
_MOST_CALLS = 400


def trace_flows(state: State, begin: Callable[[], Callable[[Choice], None]]) -> Flows:
    """Runs the test on some random inputs. `begin` is called before each, and gives its journal."""
    finder, generator, started = _Finder(state), Random(0), clock()
    tracer = Tracer(_is_wanted, finder.note)
    for count in range(_INPUTS):
        if count >= _FEWEST_INPUTS and clock() - started > _SECONDS:
            break
        finder.drawn, finder.calls = {}, 0
        data = examples.random_data(generator, begin())
        with tracer.tracing():
            reference.execute_on(state, data)
    return finder.flows()


def _is_wanted(frame: FrameType) -> bool:
    code = frame.f_code
    is_function = bool(code.co_flags & inspect.CO_OPTIMIZED) and not code.co_name.startswith("<")
    return is_function and origin_of(code.co_filename) is not Origin.TOOL


class _Finder:
    def __init__(self, state: State) -> None:
        harness = harness_of(state)
        self._test = getattr(
            inspect.unwrap(harness.function if harness else state.test), "__code__", None
        )
        self._names, self._is_harness = list(state.stuff.given_kwargs), harness is not None
        self.drawn: dict[str, Any] = {}
        self.calls = 0
        self._seen: set[tuple[Function, str, str]] = set()
        self._alike: set[tuple[Function, str, str]] = set()
        """Parameters that the test itself gives a value of a drawn argument's type."""

    def note(self, frame: FrameType) -> None:
        code, self.calls = frame.f_code, self.calls + bool(self.drawn)
        if code is self._test and not self.drawn:
            given = arguments_of(frame)
            values = given.values() if self._is_harness else map(given.get, self._names)
            self.drawn = dict(zip(self._names, values, strict=False))
        elif self.drawn and self.calls < _MOST_CALLS:
            caller = frame.f_back.f_code if frame.f_back else code
            is_direct = caller is self._test or origin_of(caller.co_filename) is Origin.TOOL
            # All the standard library's helpers would gather values of every kind.
            if caller is self._test or origin_of(code.co_filename) is Origin.USER:
                self._compare(Function.running_in(frame), arguments_of(frame), is_direct)

    def _compare(self, function: Function, arguments: dict[str, Any], is_direct: bool) -> None:
        for parameter, value in arguments.items():
            for name, drawn in self.drawn.items():
                if _is_passed(drawn, value) or (is_direct and name == parameter and value is drawn):
                    self._seen.add((function, parameter, name))
                elif is_direct and (type(value) is type(drawn) or _are_texts(value, drawn)):
                    self._alike.add((function, parameter, name))

    def flows(self) -> Flows:
        reached = {name for _, _, name in self._seen}
        flows: dict[Function, list[tuple[str, str]]] = {}
        for function, parameter, name in sorted(self._seen | self._alike):
            if (function, parameter, name) in self._seen or name not in reached:
                flows.setdefault(function, []).append((parameter, name))
        return flows


def _are_texts(*values: Any) -> bool:
    return all(type(value) in (str, bytes) or type(value).__module__ == "_io" for value in values)


def _is_passed(drawn: Any, value: Any) -> bool:
    """Small values are alike by chance."""
    if _are_texts(drawn, value):
        texts = [_as_bytes(each) for each in (drawn, value)]
        return len(texts[0]) > 2 and texts[0] == texts[1]
    is_empty = drawn is None or (type(drawn) is tuple and not drawn)
    return value is drawn and not (is_empty or (isinstance(drawn, int) and abs(drawn) < 300))


def _as_bytes(text: Any) -> bytes:
    if hasattr(text, "getvalue") and not text.closed:
        text = text.getvalue()
    return (
        text.encode(errors="replace") if type(text) is str else text if type(text) is bytes else b""
    )
