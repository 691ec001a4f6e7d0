"""Sees calls of code that is not yet known, on every thread. Known code runs at full speed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from sys import _getframe
from types import CodeType, FrameType

if sys.version_info < (3, 12):
    from fuzzbridge.instrument.profiling import profiling

_TOOL = 5
"""Hypothesis and CrossHair take the two ids of `sys.monitoring` that no kind of tool has."""


class Lookout:
    def __init__(
        self, is_known: Callable[[FrameType], bool], sight: Callable[[FrameType], None]
    ) -> None:
        self._is_known, self._sight = is_known, sight
        self._is_listening = self._is_looking = False
        self._unknown: set[str] = set()

    @contextmanager
    def looking(self) -> Iterator[None]:
        if sys.version_info < (3, 12):
            with profiling(self._on_event):
                yield
        else:
            self._listen()
            self._is_looking = True
            try:
                yield
            finally:
                self._is_looking = False
                self._unknown.clear()

    def close(self) -> None:
        if self._is_listening and sys.version_info >= (3, 12):
            self._is_listening = False
            sys.monitoring.set_events(_TOOL, sys.monitoring.events.NO_EVENTS)

    def _on_event(self, frame: FrameType, event: str, _: object) -> None:
        if event == "call" and not self._is_known(frame):
            self._sight(frame)

    if sys.version_info >= (3, 12):

        def _listen(self) -> None:
            """It stays on, since each change makes Python rewrite all the code that then runs."""
            if not self._is_listening:
                self._is_listening, monitoring = True, sys.monitoring
                if monitoring.get_tool(_TOOL) is None:
                    monitoring.use_tool_id(_TOOL, "fuzzbridge")
                events = monitoring.events.PY_START, monitoring.events.PY_RESUME
                for event in events:
                    monitoring.register_callback(_TOOL, event, self._on_start)
                monitoring.set_events(_TOOL, sum(events))
                monitoring.restart_events()

        def _on_start(self, code: CodeType, _: int) -> object:
            if self._is_looking or code.co_qualname not in self._unknown:
                if self._is_known(frame := _getframe(1)):
                    return sys.monitoring.DISABLE
                if self._is_looking:
                    self._sight(frame)
                self._unknown.add(code.co_qualname)
            return None
