"""Hears of calls of chosen functions as they happen."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, TypeAlias

from fuzzbridge.errors import UsageError

OnRaise: TypeAlias = Callable[[type[BaseException]], None]
OnCall: TypeAlias = Callable[[FrameType], OnRaise | None]

_TOOL = 4
"""One of the two ids of `sys.monitoring` that no kind of tool has by custom."""


class Tracer:
    """Other functions run at full speed."""

    def __init__(self, is_wanted: Callable[[FrameType], bool], on_call: OnCall) -> None:
        if not hasattr(sys, "monitoring"):
            raise UsageError("taking values from plain tests needs Python 3.12 or later")
        self._is_wanted, self._on_call = is_wanted, on_call
        self._running: dict[int, OnRaise | None] = {}
        """By the id of its frame. Holding the frame would keep the test's objects alive."""
        sys.monitoring.restart_events()

    @contextmanager
    def tracing(self) -> Iterator[None]:
        monitoring, events = sys.monitoring, sys.monitoring.events
        monitoring.use_tool_id(_TOOL, "fuzzbridge")
        monitoring.register_callback(_TOOL, events.PY_START, self._start)
        monitoring.register_callback(_TOOL, events.PY_RETURN, self._leave)
        monitoring.register_callback(_TOOL, events.PY_UNWIND, self._unwind)
        monitoring.set_events(_TOOL, events.PY_START | events.PY_RETURN | events.PY_UNWIND)
        try:
            yield
        finally:
            monitoring.set_events(_TOOL, events.NO_EVENTS)
            monitoring.free_tool_id(_TOOL)
            self._running.clear()

    def _start(self, code: CodeType, offset: int) -> object:
        if not self._is_wanted(frame := sys._getframe(1)):
            return sys.monitoring.DISABLE
        self._running[id(frame)] = self._on_call(frame)
        return None

    def _leave(self, code: CodeType, offset: int, value: object) -> object:
        self._running.pop(id(frame := sys._getframe(1)), None)
        return None if self._is_wanted(frame) else sys.monitoring.DISABLE

    def _unwind(self, code: CodeType, offset: int, error: BaseException) -> None:
        on_raise = self._running.pop(id(sys._getframe(1)), None)
        if on_raise is not None and not isinstance(error, GeneratorExit):
            on_raise(type(error))


def arguments_of(frame: FrameType) -> dict[str, Any]:
    """Those gathered by `**` stand under their own names."""
    names, rest, keywords, values = inspect.getargvalues(frame)
    named = {name: values[name] for name in (*names, rest) if name in values and name}
    return (values[keywords] if keywords else {}) | named
