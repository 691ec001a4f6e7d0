"""One cell of a packed dial plan still points at a tariff that was withdrawn."""

from hypothesis import given
from hypothesis import strategies as st

# Ten cells a row, one for each digit: a letter is the next row, a digit a tariff, a dot no route.
PLAN = (
    "b.1111111c"  # a
    "d222..2.e."  # b
    "a0.......0"  # c
    ".3.f3..3g."  # d
    "0...4.4..."  # e
    "33.3..3.3."  # f
    ".33..3.h3."  # g
    "4.i...4..."  # h
    "...4.4.j.4"  # i
    ".k..4...4."  # j
    "4....l.4.."  # k
    "..4m..4..."  # l
    ".4..4.5..4"  # m
)
CENTS_PER_MINUTE = (0, 2, 5, 40, 310)


def rate(number):
    row = 0
    for digit in number:
        cell = PLAN[10 * row + int(digit)]
        if not cell.isalpha():
            return None if cell == "." else CENTS_PER_MINUTE[int(cell)]
        row = ord(cell) - ord("a")
    return None


@given(st.text("0123456789", max_size=20))
def test_table_dial_plan(number):
    rate(number)
