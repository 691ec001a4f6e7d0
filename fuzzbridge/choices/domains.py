"""The values that one choice may take, and how any other value is bent into them."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal, TypeAlias

from fuzzbridge.choices.tape import Choice

_REMEMBERED_CHARACTERS = 20_000


@dataclass(slots=True, eq=False)
class Booleans:
    chance: float = 0.5
    """Of True. Only 0 and 1 constrain the choice."""
    fallback: bool = False

    @property
    def simplest(self) -> bool:
        return self.bend(self.fallback)

    def allows(self, choice: Choice) -> bool:
        return self.chance > 0 if choice is True else choice is False and self.chance < 1

    def bend(self, choice: Choice) -> bool:
        return bool(choice) if 0 < self.chance < 1 else self.chance >= 1

    def rank(self, choice: bool) -> Any:
        return choice != self.simplest


@dataclass(slots=True, eq=False)
class Integers:
    low: int | None = None
    high: int | None = None
    towards: int = 0
    role: Literal["number", "index", "branch"] = "number"
    """An index picks a value; a branch also decides what the next choices mean."""
    period: int = 0
    """In a recursive strategy, branch 0 is the leaf, and each level repeats this many more."""
    elements: Sequence[Any] = ()
    """What an index picks from, where that is known."""

    @property
    def simplest(self) -> int:
        if self.low is not None and self.towards < self.low:
            return self.low
        return self.high if self.high is not None and self.towards > self.high else self.towards

    def allows(self, choice: Choice) -> bool:
        return (
            type(choice) is int
            and (self.low is None or self.low <= choice)
            and (self.high is None or choice <= self.high)
        )

    def bend(self, choice: Choice) -> int:
        if type(choice) is int:
            number = choice
        elif isinstance(choice, str | bytes):
            number = len(choice)
        else:
            number = int(choice) if isinstance(choice, int) or math.isfinite(choice) else 0
        low, high = self.low, self.high
        if self.period and high is not None and number > high >= self.period:
            return high - (high - number) % self.period
        if low is not None and high is not None:
            return low + (number - low) % (high - low + 1)
        if low is not None and number < low:
            return 2 * low - number
        return 2 * high - number if high is not None and number > high else number

    def rank(self, choice: int) -> Any:
        distance = choice - self.simplest
        return 2 * abs(distance) - (distance > 0)


@dataclass(slots=True, eq=False)
class Floats:
    low: float = -math.inf
    high: float = math.inf
    nan: bool = True
    smallest: float = math.ulp(0.0)
    """The least magnitude above zero."""

    @property
    def simplest(self) -> float:
        return self.bend(0.0)

    def allows(self, choice: Choice) -> bool:
        if type(choice) is not float:
            return False
        if choice != choice:
            return self.nan
        if choice:
            return self.low <= choice <= self.high and abs(choice) >= self.smallest
        if self.low < 0 < self.high:
            return True
        return _signed(self.low) <= _signed(choice) <= _signed(self.high)

    def bend(self, choice: Choice) -> float:
        if type(choice) is float and self.low < choice < self.high and abs(choice) >= self.smallest:
            return choice
        if isinstance(choice, str | bytes):
            choice = len(choice)
        if isinstance(choice, int):
            choice = float(choice) if choice.bit_length() < 1024 else math.inf
        edge = self.high if choice > self.high else self.low
        if (choice > self.high or choice < self.low) and abs(edge) >= self.smallest:
            return edge
        nearest_first = (choice, 0.0, -0.0, self.smallest, -self.smallest, self.high)
        if not self.low <= choice <= self.high and choice == choice:
            nearest_first = (edge, *nearest_first[1:])
        return next(filter(self.allows, nearest_first), self.low)

    def rank(self, choice: float) -> Any:
        size = abs(choice)
        if not math.isfinite(size):
            return (2 + math.isnan(size), 0, 0.0, math.copysign(1, choice) < 0)
        whole = size.is_integer() and size < 2**56
        digits = 0 if whole else size.as_integer_ratio()[1].bit_length()
        return (not whole, digits, size, math.copysign(1, choice) < 0)


def _signed(number: float) -> tuple[float, float]:
    return number, math.copysign(1, number)


@dataclass(slots=True, eq=False)
class Alphabet:
    intervals: tuple[tuple[int, int], ...]
    size: int = field(init=False)
    has_ascii: bool = field(init=False)
    known: set[str] = field(init=False, default_factory=set)
    """Members seen so far: a superset test is far quicker than a search per character."""
    _starts: list[int] = field(init=False)
    _offsets: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self._starts = [start for start, _ in self.intervals]
        self._offsets = [0, *accumulate(end - start + 1 for start, end in self.intervals)]
        self.size = self._offsets[-1]
        self.has_ascii = self.size > 0 and self.intervals[0][0] == 0 and self.intervals[0][1] >= 127
        self.known.update(map(chr, range(128 * self.has_ascii)))

    def __contains__(self, character: str) -> bool:
        if character in self.known:
            return True
        at = bisect_right(self._starts, ord(character)) - 1
        if at < 0 or ord(character) > self.intervals[at][1]:
            return False
        if len(self.known) < _REMEMBERED_CHARACTERS:
            self.known.add(character)
        return True

    def __getitem__(self, index: int) -> str:
        at = bisect_right(self._offsets, index) - 1
        return chr(self._starts[at] + index - self._offsets[at])

    def covers(self, text: str) -> bool:
        if (self.has_ascii and text.isascii()) or self.known.issuperset(text):
            return True
        return all(map(self.__contains__, set(text) - self.known))

    @property
    def simplest(self) -> str:
        edges = (chr(min(max(ord("0"), start), end)) for start, end in self.intervals[:64])
        return min(edges, key=character_rank)


def character_rank(character: str) -> int:
    """Hypothesis's order: "0" to "Z", then downwards from "/", then the rest."""
    code = ord(character)
    if code > ord("Z"):
        return code
    return code - ord("0") if code >= ord("0") else ord("Z") - code


@dataclass(slots=True, eq=False)
class Texts:
    alphabet: Alphabet
    shortest: int
    longest: int

    @property
    def simplest(self) -> str:
        return self.bend("")

    def allows(self, choice: Choice) -> bool:
        return (
            type(choice) is str
            and self.shortest <= len(choice) <= self.longest
            and self.alphabet.covers(choice)
        )

    def bend(self, choice: Choice) -> str:
        alphabet = self.alphabet
        if not alphabet.size:
            return ""
        text = as_text(choice)[: self.longest]
        if not alphabet.covers(text):
            text = "".join(c if c in alphabet else alphabet[ord(c) % alphabet.size] for c in text)
        return text if len(text) >= self.shortest else text.ljust(self.shortest, alphabet.simplest)

    def rank(self, choice: str) -> Any:
        return len(choice), [character_rank(character) for character in choice]


@dataclass(slots=True, eq=False)
class Binaries:
    shortest: int
    longest: int

    @property
    def simplest(self) -> bytes:
        return bytes(self.shortest)

    def allows(self, choice: Choice) -> bool:
        return type(choice) is bytes and self.shortest <= len(choice) <= self.longest

    def bend(self, choice: Choice) -> bytes:
        if not isinstance(choice, bytes):
            text = as_text(choice)
            try:
                choice = text.encode("latin-1")
            except UnicodeEncodeError:
                choice = text.encode("utf-8", "surrogatepass")
        return choice[: self.longest].ljust(self.shortest, b"\0")

    def rank(self, choice: bytes) -> Any:
        return len(choice), choice


def as_text(choice: Choice) -> str:
    """Text as it is, bytes one to a character, and a number as it is written."""
    if type(choice) is str:
        return choice
    if isinstance(choice, bytes):
        return choice.decode("latin-1")
    if isinstance(choice, int) and choice.bit_length() > 2000:
        # str() refuses integers past the interpreter's limit on digits.
        return hex(choice)
    return str(choice)


Domain: TypeAlias = Booleans | Integers | Floats | Texts | Binaries
