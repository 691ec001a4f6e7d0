"""A function of bytes that was written for atheris, as a Hypothesis test."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from fuzzbridge import limits
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.recursion import Stack
from fuzzbridge.choices.dissection import MOST_VALUES, ProviderCall, dissect
from fuzzbridge.choices.record import Record

Listener = Callable[[Any, ProviderCall], None]
"""Is given the provider too."""

_ASCII = re.compile(rb"[\t-\r -~]*")


@dataclass
class Harness:
    function: Callable[[bytes], object]
    stack: Stack
    atheris: Any
    longest: int | None = None
    only_ascii: bool = False
    mutator: Callable[[bytes, int, int], bytes] | None = None
    crossover: Callable[[bytes, bytes, int, int], bytes] | None = None

    def as_test(self) -> Any:
        @settings(database=None, phases=[Phase.generate])
        @given(data=st.binary(max_size=self.longest))
        def test_one_input(data: bytes) -> None:
            if self.only_ascii:
                assume(_ASCII.fullmatch(data))
            self.stack.call(self.function, data)

        vars(test_one_input)["fuzzbridge_harness"] = self
        return test_one_input

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        """At all other times, FuzzedDataProvider is as quick as ever."""
        provider = self.atheris.FuzzedDataProvider
        methods = _methods(provider)
        _listeners.append(listener)
        for name, (_, telling) in methods.items():
            setattr(provider, name, telling)
        try:
            yield
        finally:
            _listeners.pop()
            for name, (original, _) in methods.items():
                setattr(provider, name, original)

    @contextmanager
    def mutating(self, mutate: Callable[[bytes, int], bytes]) -> Iterator[None]:
        """Meanwhile, this is what `atheris.Mutate` does, however it was imported."""
        before, self.atheris.Mutate = self.atheris.Mutate, mutate
        mutations.append(mutate)
        try:
            yield
        finally:
            self.atheris.Mutate = before
            mutations.pop()

    @contextmanager
    def dissecting(self) -> Iterator[Callable[[Record, int], Record]]:
        """Yields what turns the record of the bytes into that of one provider's values."""
        providers: dict[int, tuple[Any, bytes, list[ProviderCall]]] = {}

        def note(provider: Any, call: ProviderCall) -> None:
            if not call.method:
                providers[id(provider)] = provider, call.value, []
            elif (known := providers.get(id(provider))) and len(known[2]) < 2 * MOST_VALUES:
                known[2].append(call)

        def dissected(record: Record, which: int) -> Record:
            [data] = record.choices
            own = [calls for _, given, calls in providers.values() if calls and given == data]
            longest = self.longest or limits.INPUT_BYTES
            return (own and dissect(data, own[which % len(own)], longest)) or record  # type: ignore[arg-type]

        with self.listening(note):
            yield dissected


def harness_of(state: State) -> Harness | None:
    return getattr(state.wrapped_test, "fuzzbridge_harness", None)


mutations: list[Callable[[bytes, int], bytes]] = [lambda data, max_size: data[:max_size]]
_listeners: list[Listener] = []
_calling: set[int] = set()


@cache
def _methods(provider: type) -> dict[str, tuple[Any, Any]]:
    """Each as it is, and as it tells the listener. The constructor tells of a call with no name."""

    def telling(name: str) -> Any:
        original = getattr(provider, name)

        def tell(self: Any, *arguments: Any, **keywords: Any) -> Any:
            # Our stand-in's methods call one another.
            if id(self) in _calling or not _listeners:
                return original(self, *arguments, **keywords)
            _calling.add(id(self))
            try:
                value = original(self, *arguments, **keywords)
            finally:
                _calling.remove(id(self))
            arguments, caller = (*arguments, *keywords.values()), sys._getframe(1)
            site = caller.f_code.co_name, caller.f_lineno, name
            if name == "__init__":
                _listeners[-1](self, ProviderCall("", (), arguments[0], site))
            else:
                # The harness may go on to change a list.
                arguments = tuple([a.copy() if type(a) is list else a for a in arguments])
                kept = value.copy() if name.startswith("Consume") and "List" in name else value
                _listeners[-1](self, ProviderCall(name, arguments, kept, site))
            return value

        return tell

    names = [name for name in vars(provider) if name.startswith(("Consume", "Pick", "__init__"))]
    return {name: (vars(provider)[name], telling(name)) for name in names}
