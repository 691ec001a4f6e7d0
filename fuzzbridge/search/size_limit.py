"""Lets inputs grow only as fast as they prove quick, so that no one of them eats the budget."""

import math

_FIRST = 300
_REACH = 4
_LEAST_PATIENCE, _USUAL_TIMES, _SHARE_OF_TIME = 0.005, 10, 0.02


class SizeLimit:
    def __init__(self) -> None:
        self.proven = math.inf
        """The bytes up to which inputs run without a look at the clock."""

    def start(self) -> None:
        self.proven = _FIRST

    def allows(self, size: int) -> bool:
        return size <= _REACH * self.proven

    def note(self, size: int, took: float, seconds: float, attempts: int) -> None:
        """After an input beyond `proven`, in a search that has gone on for `seconds`."""
        patience = _LEAST_PATIENCE + seconds * (_SHARE_OF_TIME + _USUAL_TIMES / attempts)
        self.proven = size if took < patience else max(size / _REACH / 1.5, _FIRST / _REACH)
