"""Hears of calls of chosen functions as they happen."""

import dis
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, TypeAlias

OnRaise: TypeAlias = Callable[[type[BaseException]], None]
OnCall: TypeAlias = Callable[[FrameType], OnRaise | None]

_LEAVING = {code for name, code in dis.opmap.items() if name.startswith(("RETURN_", "YIELD_"))}


class Tracer:
    """A trace function, since before Python 3.12 nothing lighter tells of calls."""

    def __init__(self, is_wanted: Callable[[FrameType], bool], on_call: OnCall) -> None:
        self._is_wanted, self._on_call = is_wanted, on_call
        self._starts: dict[int, int] = {}
        """Where each wanted function begins. A generator is also "called" at later places."""
        self._held: list[CodeType] = []
        """Code is known by its id, since its hash is slow and ignores its file."""

    @contextmanager
    def tracing(self) -> Iterator[None]:
        own, for_new_threads = sys.gettrace(), threading.gettrace()
        threading.settrace(self._trace)
        sys.settrace(self._trace)
        try:
            yield
        finally:
            sys.settrace(own)
            threading.settrace(for_new_threads)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if (start := self._starts.get(id(code := frame.f_code))) is None:
            self._held.append(code)
            start = self._starts[id(code)] = frame.f_lasti if self._is_wanted(frame) else -2
        if frame.f_lasti > start or (on_raise := self._on_call(frame)) is None:
            return None
        frame.f_trace_lines, raised = False, None

        def follow(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal raised
            if event == "exception":
                raised = argument[0]
            elif event == "return" and raised and code.co_code[frame.f_lasti] not in _LEAVING:
                on_raise(raised)
            return follow

        return follow


def arguments_of(frame: FrameType) -> dict[str, Any]:
    """Those gathered by `**` stand under their own names."""
    names, rest, keywords, values = inspect.getargvalues(frame)
    named = {name: values[name] for name in (*names, rest) if name in values and name}
    return (values[keywords] if keywords else {}) | named
