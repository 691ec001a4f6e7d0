"""Writes a text token by token: puts a mark at its end, and sees what the parser takes it for."""

import re
from collections.abc import Iterator
from typing import Any

from fuzzbridge.choices.domains import as_text
from fuzzbridge.instrument.operands import Trace
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate import fields, patterns
from fuzzbridge.mutate.grammar import Reading
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_MARKS = "qzjxkvw"
_TOKENS, _MOST_STALLS = 24, 3
_LAST_TURNS, _MOST_OPTIONS = 32, 40
_LONGEST = 200


class Completion(Stage):
    share, delay, stamina = 3.0, 0.01, 0.4

    def trials(self) -> Trials:
        context, parent = self.context, (yield from self.next_parent())
        if parent is None or not parent.texts or not parent.comparisons:
            return
        reading, roll = Reading(parent, context.pick(parent.texts)), context.random()
        cut = len(reading.text) if roll < 0.3 else context.pick(reading.cuts)
        head, tail = reading.text[:cut], reading.text[cut:] * (roll > 0.7)
        between, stalls = "", 0
        for _ in range(self.afford(_TOKENS)):
            mark = next((each for each in _MARKS if each not in head.lower()), None)
            if mark is None or len(head) > _LONGEST:
                return
            marked = reading.with_text(head + between + mark + between + tail)
            trace = (yield Trial(marked, traced=True, is_probe=True)).trace
            if wanted := list(_wanted(trace, mark)) if trace else ():
                token = context.pick(wanted)
                is_text = type(token) is str
                head += between + (token if is_text else patterns.sample(token[0], context.random))
                stalls = 0
                yield Trial(reading.with_text(head + between * bool(tail) + tail))
            elif (stalls := stalls + 1) > _MOST_STALLS:
                return
            else:
                between = (
                    fields.separator(context.fresh, head) if stalls > 1 else " " * (not between)
                )


def _wanted(trace: Trace, mark: str) -> Iterator[Any]:
    """What the mark was compared with: words, and patterns in a tuple."""
    forms = {mark, mark.upper(), mark.encode(), mark.upper().encode(), ord(mark)}
    seen = set()
    for operands in filter(None, map(trace.operands, trace.sites)):
        for turn in range(len(operands.lefts))[-_LAST_TURNS:]:
            _, test, left, right, position, _ = operands.at(turn)
            if test is Test.EQUAL and right in forms:
                left, right = right, left
            elif test in (Test.PREFIX, Test.REGEX) and type(left) in (str, bytes):
                left = left[position : position + 1]
            if left not in forms or test in (Test.SUFFIX, Test.CONTAINS) or right in seen:
                continue
            seen.add(right)
            yield from _tokens(test, left, right)


def _tokens(test: Test, mark: Any, other: Any) -> list[Any]:
    if test is Test.REGEX:
        return [(other,)] * (type(other) in (str, bytes, re.Pattern))
    if test is Test.IN and type(other) in (str, bytes):
        return list(as_text(other)[:_MOST_OPTIONS])
    options = other[:_MOST_OPTIONS] if type(other) is tuple else (other,)
    if type(mark) is int:
        return [chr(each) for each in options if type(each) is int and 0 <= each < 256]
    return [as_text(each) for each in options if type(each) is type(mark) and each and each != mark]
