"""What the instrumented code and its readers agree on: names, markers and site numbers."""

from enum import IntEnum

# Dunder names, because they are not mangled inside classes. They live in builtins.
HITS = "__fuzzbridge_hits__"
NEXT = "__fuzzbridge_next__"
HIT = "__fuzzbridge_hit__"
NOTE = "__fuzzbridge_note__"

MARKERS = range(0x5_1C7A_0000_0000, 0x5_1C7A_0100_0000)
"""Constants that stand for counters in cached code, until linking gives each its index."""

POSITION_BITS = 2
KIND_BITS = 4
SERIAL_BITS = 12
"""Those above them tell the function."""


class Test(IntEnum):
    """What a site does with its operands."""

    EQUAL = 0
    LESS = 1
    GREATER = 2
    IN = 3
    LOOKUP = 4
    """The first is a container, and the second a key."""
    PREFIX = 5
    SUFFIX = 6
    CONTAINS = 7
    REGEX = 8
    """A pattern, the text, and perhaps a position in it."""
    MATCH = 9
    """The subject of a `match` statement, and the outlines of its cases."""
    ATTRIBUTE = 10
    """An object, and a name that was worked out."""
    ZERO = 11
    """A number of which zero is special: a divisor, say."""
    TRUTH = 12
    """The result of a condition on which nothing branches at once."""
    RECEIVER = 13
    """The `self` of any method of one class."""
    CALL = 14
    """What may be a decoder, and its first arguments."""


def site_number(serial: int, test: Test) -> int:
    """Adding an operand's position to it gives the number under which that operand is noted."""
    return (serial << KIND_BITS | test) << POSITION_BITS


def test_of(site: int) -> int:
    return site & (1 << KIND_BITS) - 1


def function_of(site: int) -> int:
    return site >> KIND_BITS + SERIAL_BITS
