"""Gives a script's code the stack that it would have as a program of its own."""

import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

_get_limit, _set_limit = sys.getrecursionlimit, sys.setrecursionlimit


def depth() -> int:
    """As the interpreter counts it, which in Python 3.11 includes some calls in C."""
    try:
        _set_limit(1)
    except RecursionError as refusal:
        return int(str(refusal).partition(":")[0].rpartition(" ")[2])
    raise AssertionError("the limit of 1 was accepted")


class Stack:
    def __init__(self, limit: int, base: int = 0) -> None:
        """In the program, the limit is `limit`, and `base` frames lie beneath the code."""
        self.limit, self.base = limit, base
        self.margin = 0
        """Frames beyond those."""
        self.set_by: dict[str, Any] | None = None
        """The globals of the code that last changed the limit."""
        self._offset: int | None = None

    def call(self, function: Callable[..., object], *arguments: Any) -> None:
        outer = _get_limit(), self._offset, sys.getrecursionlimit, sys.setrecursionlimit
        self._offset = depth() - self.base + self.margin
        sys.getrecursionlimit, sys.setrecursionlimit = self._get, self._set
        try:
            _set_limit(self.limit + self._offset)
            function(*arguments)
        finally:
            limit, self._offset, sys.getrecursionlimit, sys.setrecursionlimit = outer
            _set_limit(limit)

    def called_by(self, caller: FrameType) -> "Stack":
        """For a function that atheris would call, from the frame that is now calling us."""
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        # In Python 3.11 atheris's calls in C count, and are as many as our own frames.
        ours = list(frames).index(caller) if sys.version_info >= (3, 12) else 0
        return Stack(self._get(), depth() - ours - (self._offset or 0))

    def _get(self) -> int:
        return _get_limit() - (self._offset or 0)

    def _set(self, limit: int, /) -> None:
        _set_limit(min(limit + (self._offset or 0), 2**31 - 1) if limit > 0 else limit)
        self.limit, self.set_by = min(limit, 2**30), sys._getframe(1).f_globals
