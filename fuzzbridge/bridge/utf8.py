"""Spares a fresh checkout the seconds in which Hypothesis tries each character against UTF-8."""

import sys

from hypothesis.internal import charmap
from hypothesis.internal.intervalsets import IntervalSet

from fuzzbridge.bridge import is_tested


def utf8_intervals() -> tuple[IntervalSet, IntervalSet]:
    """What it encodes, which is all but the surrogates, and what it does not decode back."""
    return IntervalSet([(0, 0xD7FF), (0xE000, sys.maxunicode)]), IntervalSet([])


def shortcut_utf8() -> None:
    if is_tested():
        slowly, known = charmap.intervals_from_codec, utf8_intervals()
        vars(charmap)["intervals_from_codec"] = lambda name: (
            known if name == "utf-8" else slowly(name)
        )
