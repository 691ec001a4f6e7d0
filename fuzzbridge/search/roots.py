"""Finds by experiment the number that makes two operands equal.

Each method yields numbers to try, and is sent the operands, or None if they were not reached.
Its caller stops it on success.
"""

import math
from collections.abc import Generator, Iterator
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple, TypeAlias

Pair: TypeAlias = tuple[Any, Any]
Tries: TypeAlias = Generator[Any, Pair | None, None]

_SECANTS = 6
_HALVINGS = 48
_SCANNED = 100


class Point(NamedTuple):
    x: Any
    gap: Any


def tries(known: dict[Any, Pair], low: Any, high: Any, generator: Random) -> Tries:
    """`known` has the operands for the present number, and then for one that changes them.

    The caller adds each try to it.
    """
    (x, pair), (other, other_pair) = list(known.items())[:2]
    here = Point(x, pair[0] - pair[1])
    is_straight = yield from _line(here, Point(other, other_pair[0] - other_pair[1]), low, high)
    gaps = [each[0] - each[1] for _, each in sorted(known.items()) if each]
    wraps = gaps not in (sorted(gaps), sorted(gaps, reverse=True))
    is_step = len(gaps) > 3 and len(set(gaps)) < 3 and not wraps
    if type(x) is not int or is_step:
        return
    if is_straight:
        # A steep line steps over its root here, but may meet it once it has wrapped round.
        yield from _remainder(here, low, high, generator) if type(here.gap) is int else ()
    elif high - low < 32:
        yield from _scan(x, low, high)
    elif type(pair[0]) is type(pair[1]) is int:
        yield from _remainder(here, low, high, generator)
        yield from _bits(x, pair, high)
        if wraps and max(map(abs, (*pair, *other_pair))) < 4 * _SCANNED:
            yield from _scan(x, low, high)


def steps_of_two(gap: int, slope: int, other_slope: int) -> Iterator[tuple[int, int]]:
    """The two shortest ways to close the gap with whole steps of two lines."""
    if gap % math.gcd(slope, other_slope) == 0:
        for steps in sorted(_steps_to_a_multiple(gap, slope, abs(other_slope)), key=abs):
            yield steps, (-gap - slope * steps) // other_slope


def _steps_to_a_multiple(gap: int, slope: int, modulus: int) -> tuple[int, int]:
    """Forwards and backwards. What divides both slope and modulus must divide the gap."""
    period = modulus // (common := math.gcd(slope, modulus))
    forwards = -gap // common * pow(slope // common, -1, period) % period
    return forwards, forwards - period


def _line(a: Point, b: Point, low: Any, high: Any) -> Generator[Any, Pair | None, bool]:
    """Secants, then halving. Says whether the gap is so steady that no other method will do."""
    slope = Fraction(a.gap - b.gap) / Fraction(a.x - b.x)
    for _ in range(_SECANTS):
        if (a.gap < 0) != (b.gap < 0):
            break
        x = b.x + 4 * (b.x - a.x) if a.gap == b.gap else _secant(a, b)
        x = min(max(x, low), high)
        if x in (a.x, b.x) or (pair := (yield x)) is None:
            return False
        a, b = min(a, b, key=lambda point: abs(point.gap)), Point(x, pair[0] - pair[1])
    else:
        return False
    for turn in range(_HALVINGS):
        middle = (a.x + b.x) / 2 if type(a.x) is float else (a.x + b.x) // 2
        x = middle if turn % 2 or (x := _secant(a, b)) in (a.x, b.x) else x
        if x in (a.x, b.x):
            # XOR with a small number is straight from afar, and jumps up close.
            return bool(abs(Fraction(a.gap - b.gap) / Fraction(a.x - b.x) - slope) < 0.5)
        if (pair := (yield x)) is None:
            return False
        point = Point(x, pair[0] - pair[1])
        if not min(a.gap, b.gap) <= point.gap <= max(a.gap, b.gap):
            return False
        a, b = (point, b) if (point.gap < 0) == (a.gap < 0) else (a, point)
    return True


def _secant(a: Point, b: Point) -> Any:
    move = Fraction(b.gap) * Fraction(b.x - a.x) / Fraction(b.gap - a.gap)
    return b.x - (float(move) if type(b.x) is float else round(move))


def _remainder(here: Point, low: Any, high: Any, generator: Random) -> Tries:
    """For a line that wraps round: its misses are all multiples of the modulus."""
    step = 1 if here.x < high else -1
    if (pair := (yield here.x + step)) is None:
        return
    slope, modulus = (pair[0] - pair[1] - here.gap) * step, 0
    for bits in (8, 16, 32, 64, 20):
        x = generator.randint(max(low, here.x - 2**bits), min(high, here.x + 2**bits))
        if pair := (yield x):
            modulus = math.gcd(modulus, pair[0] - pair[1] - here.gap - slope * (x - here.x))
    # By chance, the misses may share a further factor.
    while modulus > 1 and here.gap % (common := math.gcd(slope, modulus)):
        modulus //= common // math.gcd(common, here.gap)
    if modulus > 1:
        for steps in _steps_to_a_multiple(here.gap, slope, modulus):
            if low <= here.x + steps <= high:
                yield here.x + steps


def _bits(x: int, pair: Pair, high: Any) -> Tries:
    """For masks, shifts and XOR: each bit flips certain others, which makes linear equations."""
    wrong = pair[0] ^ pair[1]
    basis: list[tuple[int, int]] = []
    for bit in range(min(high, 2**64 - 1).bit_length()):
        flip = 1 << bit
        if x ^ flip > high or (flipped := (yield x ^ flip)) is None:
            continue
        effect = abs(flipped[0] ^ flipped[1] ^ wrong)
        for known, cause in basis:
            if effect ^ known < effect:
                effect, flip = effect ^ known, flip ^ cause
        if effect:
            basis.append((effect, flip))
    for known, cause in basis:
        if abs(wrong) ^ known < abs(wrong):
            wrong, x = abs(wrong) ^ known, x ^ cause
    if x <= high:
        yield x


def _scan(x: int, low: Any, high: Any) -> Tries:
    first = max(low, min(x - _SCANNED // 2, high - _SCANNED))
    nearest_first = sorted(range(first, min(high, first + _SCANNED) + 1), key=lambda n: abs(n - x))
    yield from (near for near in nearest_first)
