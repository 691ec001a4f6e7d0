"""For Python 3.11: a profile function on every thread, those that are running already included."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, repeat, takewhile
from types import FrameType
from typing import Any

Profile = Callable[[FrameType, str, Any], object]


@contextmanager
def profiling(profile: Profile) -> Iterator[None]:
    own, for_new_threads = sys.getprofile(), threading.getprofile()
    _set_everywhere(profile)
    try:
        yield
    finally:
        _set_everywhere(None)
        threading.setprofile(for_new_threads)
        if callable(own):
            sys.setprofile(own)


# It has no public way to reach a running thread.
_STATE = ctypes.c_void_p
_CALL = 0
_head = ctypes.PYFUNCTYPE(_STATE, _STATE)(("PyInterpreterState_ThreadHead", ctypes.pythonapi))
_next = ctypes.PYFUNCTYPE(_STATE, _STATE)(("PyThreadState_Next", ctypes.pythonapi))
_interpreter = ctypes.PYFUNCTYPE(_STATE)(("PyInterpreterState_Get", ctypes.pythonapi))
_set = ctypes.PYFUNCTYPE(ctypes.c_int, _STATE, _STATE, ctypes.py_object)(
    ("_PyEval_SetProfile", ctypes.pythonapi)
)


def _on_event(profile: Profile, frame: FrameType, event: int, _: object) -> int:
    if event == _CALL:
        profile(frame, "call", None)
    return 0


_OBJECT = ctypes.py_object
_trampoline = ctypes.PYFUNCTYPE(ctypes.c_int, _OBJECT, _OBJECT, ctypes.c_int, _STATE)(_on_event)


def _set_everywhere(profile: Profile | None) -> None:
    if threading.active_count() > 1:
        # One expression of C calls keeps the GIL, so no thread ends while we hold its state.
        hook = ctypes.cast(_trampoline, _STATE) if profile else None
        states: list[int] = []
        first = map(_head, [_interpreter()])
        walk = takewhile(bool, chain(first, map(_next, states)))
        list(chain(map(states.append, walk), map(_set, states, repeat(hook), repeat(profile))))
    threading.setprofile(profile)
    sys.setprofile(profile)
