"""Where the choices of a date or a datetime stand."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from fuzzbridge.choices.domains import Domain

YEAR = 2000
"""Hypothesis shrinks years towards it, and no other number."""
_HIGHEST = (9999, 12, 31, 23, 59, 59, 999_999)


class Moment(NamedTuple):
    """The choices from a year down to a day, or to a microsecond."""

    at: int
    width: int

    @classmethod
    def starting(cls, at: int, domains: Sequence[Domain | None]) -> "Moment":
        highs = [getattr(domain, "high", None) for domain in domains[at : at + len(_HIGHEST)]]
        fits = [
            type(high) is int and high <= most for high, most in zip(highs, _HIGHEST, strict=False)
        ]
        return cls(at, 7 if fits == [True] * 7 and (highs[6] or 0) > 59 else 3)

    def read(self, choices: list[Any]) -> datetime:
        return datetime(*choices[self.at : self.at + self.width])

    def write(self, choices: list[Any], moment: datetime) -> None:
        parts = *moment.timetuple()[:6], moment.microsecond
        choices[self.at : self.at + self.width] = parts[: self.width]
