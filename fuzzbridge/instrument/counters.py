"""The counters that instrumented code bumps, and the judge of what is new in them."""

import builtins
import re
from collections import deque
from collections.abc import Callable

from fuzzbridge.instrument.sites import HIT, HITS, NEXT

CAPACITY = 1 << 17
_TRIPWIRES = 1 << 16
# Below 128, so that all the counts can be compared with their maxima in one addition.
_HIGHEST_COUNT = 127
HIGHEST_MAXIMUM = 64
_DULL_BYTES = 1 << 20
_BUCKET_STARTS = (1, 2, 3, 4, 8, 16, 32, _HIGHEST_COUNT)
BUCKETS = bytes((1 << sum(count >= start for start in _BUCKET_STARTS)) >> 1 for count in range(256))
_REACHED = b"\0" + b"\1" * 255
_ONCE_OR_MORE = b"\0\1" + b"\2" * 254
_RARE = 8
_NONZERO = re.compile(rb"[^\0]")

hits = bytearray(CAPACITY + _TRIPWIRES)
"""Branch counters, then one tripwire for each function that has not yet been seen to run."""
_next = [min(count + 1, _HIGHEST_COUNT) for count in range(256)]


def hit(index: int) -> None:
    hits[index] = _next[hits[index]]


vars(builtins).update({HITS: hits, NEXT: _next, HIT: hit})


class Counters:
    """Hands out counters side by side, so that reading them costs no more than the code in use."""

    def __init__(self) -> None:
        self.count = self._tripwire_count = 0
        self._refusals: list[int] = []
        self.live = memoryview(hits)[:0]
        self.zeros = self.quiet = b""
        self.settle()

    def allocate(self, *, is_refusal: bool = False) -> int:
        index, self.count = self.count % CAPACITY, self.count + 1
        self._refusals += [index] * is_refusal
        return index

    def is_accepted(self, counts: bytes) -> bool:
        """Whether the test has handlers for the code's refusals, and has entered none."""
        for at in self._refusals:
            if at < len(counts) and counts[at]:
                return False
        return bool(self._refusals)

    def allocate_tripwire(self) -> int:
        self._tripwire_count += 1
        return CAPACITY + (self._tripwire_count - 1) % _TRIPWIRES

    def settle(self) -> None:
        """Take in what has been allocated."""
        self.live = memoryview(hits)[: min(self.count, CAPACITY)]
        self.zeros = bytes(len(self.live))
        self.quiet = bytes(min(self._tripwire_count, _TRIPWIRES))

    def is_tripped(self) -> bool:
        return not hits.startswith(self.quiet, CAPACITY)

    def take_tripped(self) -> list[int]:
        end = CAPACITY + len(self.quiet)
        tripped = [match.start() for match in _NONZERO.finditer(hits, CAPACITY, end)]
        hits[CAPACITY:end] = self.quiet
        return tripped


def reached(counts: bytes) -> list[int]:
    return [match.start() for match in _NONZERO.finditer(counts)]


def features(counts: bytes) -> int:
    """One bit for each counter and range of counts."""
    return int.from_bytes(counts.translate(BUCKETS), "little")


class Coverage:
    """What executions have shown so far. The counters are read as one long integer."""

    def __init__(self, is_accepted: Callable[[bytes], bool] = lambda counts: False) -> None:
        self.is_accepted = is_accepted
        self._accepted = 0
        """The branches that accepted inputs have taken once, and more than once."""
        self.rare: deque[int] = deque(maxlen=_RARE)
        """The branches that were last to be found."""
        self._rare_mask = 0
        self._combinations: set[int] = set()
        self._maxima = bytearray()
        self.dull: set[bytes] = set()
        """Counts that were not new. Most executions repeat some, and a look-up is quicker."""
        self._seen = self._once = self._watched = self._headroom = self._carries = 0

    @property
    def singletons(self) -> int:
        return self._once.bit_count()

    def is_new(self, counts: bytes) -> bool:
        if counts in self.dull:
            return False
        if len(counts) != len(self._maxima):
            self._maxima += bytes(len(counts) - len(self._maxima))
            self._refresh()
        if watched := int.from_bytes(counts.translate(BUCKETS), "little") & self._watched:
            if watched & ~self._seen:
                return True
            self._once &= ~watched
            self._watched &= ~watched
        if (int.from_bytes(counts, "little") + self._headroom) & self._carries:
            return True
        if self._rare_mask and self._combination(counts) not in self._combinations:
            return True
        if self._newly_accepted(counts):
            return True
        if len(self.dull) * len(counts) > _DULL_BYTES or len(self.dull) > _DULL_BYTES // 100:
            self.dull.clear()
        self.dull.add(counts)
        return False

    def absorb(self, counts: bytes) -> list[int]:
        """Returns the counters that are in a new range, higher than before, or newly accepted."""
        maxima, size = self._maxima, len(counts)
        if size > len(maxima):
            maxima += bytes(size - len(maxima))
            self._refresh()
        ranges = features(counts) & ~self._seen
        higher = (int.from_bytes(counts, "little") + self._headroom) & self._carries
        self._accepted |= (accepted := self._newly_accepted(counts))
        news = reached((ranges | higher | accepted).to_bytes(size, "little"))
        for at in news:
            count = counts[at] if counts[at] < HIGHEST_MAXIMUM else _HIGHEST_COUNT
            maxima[at] = max(maxima[at], count)
        self._combinations.add(self._combination(counts))
        self._seen |= ranges
        self._once |= ranges
        self._refresh()
        return news

    def note_rare(self, branch: int) -> None:
        """From now on, a new combination of such branches is new too."""
        self.rare.append(branch)
        self._rare_mask = sum(1 << 8 * each for each in self.rare)
        self._combinations.clear()

    def _newly_accepted(self, counts: bytes) -> int:
        if not self.is_accepted(counts):
            return 0
        return int.from_bytes(counts.translate(_ONCE_OR_MORE), "little") & ~self._accepted

    def _combination(self, counts: bytes) -> int:
        return int.from_bytes(counts.translate(_REACHED), "little") & self._rare_mask

    def _refresh(self) -> None:
        size = len(self._maxima)
        self._carries = int.from_bytes(b"\x80" * size, "little")
        ceiling = int.from_bytes(bytes([_HIGHEST_COUNT]) * size, "little")
        self._headroom = ceiling - int.from_bytes(self._maxima, "little")
        self._watched = ((1 << 8 * size) - 1 ^ self._seen) | self._once
