"""Ways to simplify one integer or float."""

import math
import sys
from collections.abc import Callable

from fuzzbridge.choices.domains import Floats, Integers
from fuzzbridge.shrink.descent import lower, round_numbers, slide


def lower_integer(value: int, domain: Integers, accept: Callable[[int], bool]) -> None:
    origin = domain.simplest
    size, sign = abs(value - origin), 1 if value > origin else -1
    if not size or accept(origin):
        return
    if sign < 0 and accept(origin + size):
        sign = 1
    size = lower(size, lambda smaller: accept(origin + sign * smaller))
    # The other side of the origin may come nearer to it.
    nearer = [k for k in dict.fromkeys((1, 2, size - 1, size)) if 0 < k < size + (sign < 0)]
    any(accept(origin - sign * k) for k in nearer)


def round_off(value: int, domain: Integers, accept: Callable[[int], bool]) -> None:
    """Jump to where failures begin, when the numbers on the way there pass."""
    sign = -1 if value < 0 else 1
    tails = {abs(value) % size for size in round_numbers(abs(value)) if size and not size % 2}
    any(accept(sign * size) for size in sorted(tails.union(round_numbers(abs(value)))))


def lower_float(value: float, domain: Floats, accept: Callable[[float], bool]) -> None:
    if not math.isfinite(value):
        largest = sys.float_info.max
        tamer = (domain.simplest, 1.0, -1.0, largest, -largest, math.inf, -math.inf, math.nan)
        value = next((x for x in tamer if domain.rank(x) < domain.rank(value) and accept(x)), value)
    elif accept(domain.simplest):
        return
    if not math.isfinite(value):
        return
    if math.copysign(1, value) < 0 and accept(-value):
        value = -value
    numerator, denominator = abs(value).as_integer_ratio()

    def become(top: int, bottom: int) -> bool:
        nonlocal numerator, denominator
        if is_accepted := accept(math.copysign(top / bottom, value)):
            numerator, denominator = top, bottom
        return is_accepted

    def keep_bits(bits: int) -> bool:
        below = (numerator << bits) // denominator
        return become(below, 1 << bits) or become(below + 1, 1 << bits)

    slide(denominator.bit_length() - 1, keep_bits)
    whole, fraction = divmod(numerator, denominator)
    # Past 2**53 only some integers are floats, so count in steps that are.
    step = denominator * max(int(math.ulp(whole)), 1)
    lower(whole * denominator // step, lambda less: become(less * step + fraction, denominator))
    if fraction:
        lower(numerator // 2, lambda less: become(2 * less + 1, denominator))
