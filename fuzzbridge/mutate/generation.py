"""Invents choices from nothing: mostly small and plain, often at a boundary."""

import math
import struct
import sys
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

from fuzzbridge.choices.domains import Alphabet, Binaries, Booleans, Domain, Floats, Integers, Texts
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate import patterns
from fuzzbridge.mutate.dictionary import Dictionary

Item = TypeVar("Item")

_LIKELY = Booleans(0.97)
_WIDTHS = (7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127, 128)
_AWKWARD_FLOATS = (
    *(0.0, 0.1, 0.5, 1.0, 1 / 3, 1e-7, 1e16, math.inf, math.nan, math.ulp(0.0)),
    *(sys.float_info.max, sys.float_info.min, sys.float_info.epsilon),
)
# Digits that int() refuses or accepts, letters whose case changes length, invisible spacing.
_AWKWARD_CHARACTERS = (
    "\0\0\t\n\n\r\x0b\x1c\x1f\x7f\x80\x85\xa0\xad\xb2\xbd\xdf\xe9\xff\u0130\u0131\u01c5\u0301"
    "\u0663\u2028\u200d\u212a\u2167\u3002\ufb01\ufeff\ufffd\uffff\ud800\U0001f600\U0010ffff"
)
_PLAIN_CHARACTERS = "".join(map(chr, range(32, 127))) + "0123456789" + "0011 aaAz"


class Generation:
    def __init__(self, generator: Random, dictionary: Dictionary) -> None:
        self.generator = generator
        self.random = generator.random
        self.bits = generator.getrandbits
        self.dictionary = dictionary
        self._inventors: dict[type, Callable[[Any], Choice]] = {
            Booleans: lambda domain: self.random() < domain.chance,
            Integers: self.integer,
            Floats: self.real,
            Texts: self.text,
            Binaries: self.binary,
        }

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.random() * len(items))]

    def choice(self, domain: Domain) -> Choice:
        return self._inventors[type(domain)](domain)

    def inventor(self, fuel: int) -> Callable[[Domain], Choice]:
        """Invents `fuel` choices and then the simplest, so that recursive strategies end."""
        inventors = self._inventors

        def invent(domain: Domain) -> Choice:
            nonlocal fuel
            fuel -= 1
            return inventors[type(domain)](domain) if fuel >= 0 else domain.simplest

        return invent

    def long_inventor(self, fuel: int) -> Callable[[Domain], Choice]:
        """Makes long collections whose elements tend to be of one kind for a while."""
        invent, stickiness = self.inventor(fuel), self.random()
        previous: dict[Domain, Choice] = {}

        def invent_long(domain: Domain) -> Choice:
            if type(domain) is Booleans and 0.5 < domain.chance < 1:
                return invent(_LIKELY)
            choice = invent(domain)
            if type(domain) is not Integers or domain.role == "number" or domain.period:
                return choice
            if domain not in previous or self.random() > stickiness:
                previous[domain] = choice
            return previous[domain]

        return invent_long

    def swarm_inventor(self, fuel: int) -> Callable[[Domain], Choice]:
        """Holds each domain to a few values, or to small ones, so that parts repeat and collide."""
        invent, random = self.inventor(fuel), self.random
        more = Booleans(0.6 + 0.35 * random())
        styles: dict[Domain, tuple[float, int, list[Choice]]] = {}

        def invent_from_few(domain: Domain) -> Choice:
            nonlocal fuel
            fuel -= 1
            if type(domain) is Booleans:
                return invent(more if 0.5 < domain.chance < 1 else domain)
            if domain not in styles:
                styles[domain] = random(), 1 + int(random() ** 1.5 * 6), []
            choice, (style, variety, pool) = invent(domain), styles[domain]
            if fuel < 0 or style > 0.85:
                return choice
            if style < 0.5 and type(domain) is Integers and domain.role == "number":
                return domain.bend(domain.simplest + int(random() * variety))
            if len(pool) < variety:
                pool.append(choice)
            return self.pick(pool)

        return invent_from_few

    def integer(self, domain: Integers) -> int:
        low, high, roll = domain.low, domain.high, self.random()
        if low is not None and high is not None:
            size = high - low + 1
            if 0 < domain.period <= high and roll < 0.9:
                # The highest level can hold whatever the lower ones can, and has room to grow.
                return 0 if roll < 0.45 else high - int(self.random() * domain.period)
            if size <= 16 or domain.role != "number" or roll < 0.35:
                return low + self.bits(size.bit_length() + 8) % size
            if roll < 0.55:
                inwards = 0 if roll < 0.51 else 1
                return low + inwards if self.random() < 0.5 else high - inwards
            roll = self.random()
        if roll < 0.4:
            number = domain.towards + int(self.random() * 14) - 3
        elif roll < 0.65:
            number = self.bits(1 + int(self.random() ** 2 * 70))
        elif roll < 0.8 and self.dictionary.numbers:
            number = domain.bend(self.pick(self.dictionary.numbers))
        else:
            number = self.boundary()
        return domain.bend(-number if roll > 0.4 and self.random() < 0.25 else number)

    def boundary(self) -> int:
        roll = self.random()
        if roll < 0.4:
            round_number = 1 << self.pick(_WIDTHS)
        elif roll < 0.7:
            round_number = 1 << int(self.random() * 66)
        else:
            round_number = 10 ** int(self.random() * 22)
        return round_number + int(self.random() * 3) - 1

    def real(self, domain: Floats) -> float:
        roll = self.random()
        number: Any
        if roll < 0.5 and math.isfinite(size := domain.high - domain.low):
            edge = self.pick((domain.low, domain.high))
            return domain.bend(edge if roll < 0.08 else domain.low + size * self.random())
        roll = self.random()
        if roll < 0.2:
            number = self.pick(_AWKWARD_FLOATS)
        elif roll < 0.4:
            number = int(self.random() * 20) / self.pick((1, 1, 2, 10))
        elif roll < 0.65:
            number = self.random() * 10.0 ** (int(self.random() * 12) - 3)
        elif roll < 0.8 and self.dictionary.numbers:
            number = self.pick(self.dictionary.numbers)
        elif roll < 0.9:
            number = self.boundary()
        else:
            number = struct.unpack("<d", self.bits(64).to_bytes(8))[0]
        return domain.bend(-number if self.random() < 0.25 else number)

    def character(self, alphabet: Alphabet | None) -> str:
        """A character of the alphabet, or without one a byte as Latin-1."""
        roll = self.random()
        if alphabet is None and roll < 0.65:
            # The tags, counts and lengths of a binary format are mostly small.
            bits = 8 if roll < 0.33 else 4 if roll < 0.5 else 2
            return chr(self.bits(bits)) if roll < 0.6 else self.pick("\0\x7f\x80\xff")
        if alphabet is None or roll < 0.8:
            character = self.pick(_PLAIN_CHARACTERS)
        else:
            character = self.pick(_AWKWARD_CHARACTERS) if roll < 0.95 else ""
        if alphabet is None or (character and character in alphabet) or not alphabet.size:
            return character
        return alphabet[int(self.random() ** 2 * alphabet.size)]

    def piece(self, alphabet: Alphabet | None) -> str:
        """A character, a word of the dictionary, a number, or a match of a known pattern."""
        roll, dictionary = self.random(), self.dictionary
        if roll < 0.25 and dictionary.tokens:
            return self.pick(dictionary.tokens)
        if alphabet is None and self.random() < 0.5:
            return self.character(None)
        if roll < 0.4 and dictionary.words:
            return self.pick(dictionary.words)
        if roll > 0.95 and dictionary.patterns:
            return patterns.sample(self.pick(dictionary.patterns), self.random)
        if 0.4 < roll < 0.47:
            return str(self.boundary() if roll < 0.42 else int(self.random() ** 3 * 3000))
        return self.character(alphabet)

    def text(self, domain: Texts) -> str:
        if domain.longest == 1 == domain.shortest:
            return domain.bend(self.character(domain.alphabet))
        return domain.bend(self._spelled(domain.alphabet, domain.shortest))

    def binary(self, domain: Binaries) -> bytes:
        if self.random() < 0.3:
            size = domain.shortest + int(self.random() ** 2 * 24)
            return domain.bend(self.bits(8 * size).to_bytes(size))
        return domain.bend(self._spelled(None, domain.shortest))

    def _spelled(self, alphabet: Alphabet | None, shortest: int) -> str:
        roll = self.random()
        if roll < 0.25 and self.dictionary.words:
            return self.pick(self.dictionary.words)
        count = min(shortest, 64) + int(self.random() ** 2 * (6 if roll < 0.95 else 30))
        return "".join([self.piece(alphabet) for _ in range(count)])
