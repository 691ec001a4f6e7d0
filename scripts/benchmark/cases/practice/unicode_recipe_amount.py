"""Normalising a recipe line joins a whole number to the fraction sign that follows it."""

import re
import unicodedata
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

UNITS = ("cups", "tbsp", "tsp", "pints")
AMOUNT = re.compile(r"([0-9]{1,3})(?:\N{FRACTION SLASH}([1-9][0-9]?))?")


def ingredient(line):
    words = unicodedata.normalize("NFKC", line).split(" ", 2)
    if len(words) < 3:
        return None
    amount, unit, name = words
    found = AMOUNT.fullmatch(amount)
    if not found or unit not in UNITS or not name.isalpha():
        return None
    return Fraction(int(found[1]), int(found[2] or 1)), unit, name


@given(st.text())
def test_unicode_recipe_amount(line):
    parsed, whole = ingredient(line), re.match(r"\d+", line)
    if parsed and whole:
        assert parsed[0] < int(whole[0]) + 1
