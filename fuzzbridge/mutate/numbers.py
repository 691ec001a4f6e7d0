"""Small changes to one number. The decoder bends what lands outside the domain."""

import math

from fuzzbridge.choices.domains import Floats, Integers
from fuzzbridge.mutate.generation import Generation


def change_integer(fresh: Generation, number: int, domain: Integers) -> int:
    roll = fresh.random()
    if domain.role != "number" or roll < 0.4:
        return fresh.integer(domain)
    if roll < 0.65:
        return number + 1 if roll < 0.53 else number - 1
    if roll < 0.8:
        return number + int(fresh.random() * 33) - 16
    if roll < 0.88:
        return number ^ 1 << int(fresh.random() * (number.bit_length() + 2))
    if roll < 0.96:
        return fresh.pick((-number, number * 2, number // 2, number * 10, number // 10))
    return number + fresh.boundary() * fresh.pick((1, -1))


def change_float(fresh: Generation, number: float, domain: Floats) -> float:
    roll = fresh.random()
    if roll < 0.4 or not math.isfinite(number):
        return fresh.real(domain)
    if roll < 0.6:
        return math.nextafter(number, math.inf if roll < 0.5 else -math.inf)
    if roll < 0.8:
        return number + (number or 1) * (fresh.random() - 0.5) * 10 ** (-12 * fresh.random() ** 2)
    return fresh.pick((-number, number * 2, number / 2, number + 1, number - 1, number // 1))
