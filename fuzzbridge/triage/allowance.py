"""The part of a run's time that shrinking may take while any search still wants it."""

from collections.abc import Callable
from dataclasses import dataclass

_SHARE = 0.3


@dataclass
class Allowance:
    worker_seconds: float
    """The whole budget, on all the workers."""
    is_contested: Callable[[str], bool]
    """Whether a target other than this one wants more time."""
    spent: float = 0.0

    def for_one(self) -> float:
        """Half of what is left, so that the next finding gets some too."""
        return (_SHARE * self.worker_seconds - self.spent) / 2
