"""Changes an input so that a comparison that it led to might come out the other way."""

import math
import re
from contextlib import suppress
from itertools import takewhile
from operator import eq
from typing import Any

from fuzzbridge.choices.domains import Binaries, as_text
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.plain import plain
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate import fields, patterns
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.mutate.planting import add_with, redraw_with
from fuzzbridge.mutate.relations import continuation
from fuzzbridge.mutate.spelling import respell

_TEXTS = (str, bytes)
_NUMBERS = (int, float)
_LONGEST_STRETCH = 20_000
_LONGEST_GAP = 300


def follow(
    context: MutationContext, parent: Parent, choices: list[Choice], comparison: Comparison
) -> bool:
    """Apply one of the changes that the comparison suggests. Says whether there was one."""
    _, test, left, right, position, _ = comparison
    if test is Test.IN and (left is None or right is None):
        return False
    if test is Test.REGEX:
        if type(left) not in _TEXTS or type(right) not in (re.Pattern, *_TEXTS):
            return False
        match = patterns.sample(right, context.random)
        return _embed(context, parent, choices, as_text(left), match, test, position)
    if test is Test.IN and type(right) in _TEXTS:
        if right and context.random() < 0.5:
            return _equate(context, parent, choices, left, context.pick(right))
        test, left, right = Test.CONTAINS, right, left
    if test >= Test.IN and type(right) is tuple:
        if test is Test.IN and (not right or context.random() < 0.15):
            # The container may be the input's own, and lack room for the key.
            return add_with(context, parent, choices, left)
        if not right:
            return False
        right = context.pick(right)
        is_wanted = (
            test is Test.IN and type(left) in _TEXTS and context.fresh.dictionary.holds(left)
        )
        if is_wanted and parent.texts and type(right) is type(left) and context.random() < 0.5:
            # The members may be the fields of a text, and all be needed.
            member, whole = as_text(right), as_text(choices[context.pick(parent.texts)])
            between = fields.separator(context.fresh, whole)
            return replace_text(context, parent, choices, member, member + between + as_text(left))
    if test > Test.IN:
        if type(left) is bytes and type(right) is int:
            right = bytes([right % 256])
        if type(left) not in _TEXTS or type(right) not in _TEXTS:
            return False
        return _embed(context, parent, choices, as_text(left), as_text(right), test, position)
    if type(left) in _TEXTS and not left and type(right) in _TEXTS and context.random() < 0.5:
        return _append_field(context, parent, choices, as_text(right))
    if test is Test.EQUAL and _family(left) != _family(right) and context.random() < 0.7:
        return redraw_with(context, parent, choices, left if right is None else right)
    # The side that a program looks for is more often a constant, and on the right.
    is_backwards = context.fresh.dictionary.holds(left) > context.fresh.dictionary.holds(right)
    if (context.random() < 0.2) != is_backwards:
        left, right = right, left
    ordered = test is Test.LESS or test is Test.GREATER
    if context.random() < (0.2 if parent.numbers else 0.1) and _shift(
        context, parent, choices, left, right, ordered
    ):
        # A leaf that equals one side may stand on the other side as well.
        return True
    for have, want in ((left, right), (right, left)):
        if type(want) in _NUMBERS and (have == want or (ordered and context.random() < 0.7)):
            want = _neighbour(context, have, want)
        if _equate(context, parent, choices, have, want):
            return True
    return _shift(context, parent, choices, left, right, ordered)


def _append_field(
    context: MutationContext, parent: Parent, choices: list[Choice], want: str
) -> bool:
    """An empty operand is often what a split left, for want of a separator."""
    splits = [c for c in parent.comparisons if c.test is Test.CONTAINS and type(c.right) in _TEXTS]
    if not splits or type((split := context.pick(splits)).left) not in _TEXTS:
        return False
    subject, separator = as_text(split.left), as_text(split.right)
    longer = subject.removesuffix(separator) + separator + want
    return replace_text(context, parent, choices, subject, longer)


def _family(operand: Any) -> object:
    return float if type(operand) is int else type(operand)


def _neighbour(context: MutationContext, have: Any, want: Any) -> Any:
    """The nearest number on the far side of `want`."""
    comparable = type(have) in _NUMBERS and have != want
    upwards = have < want if comparable else context.random() < 0.5
    if type(want) is float:
        return math.nextafter(want, math.inf if upwards else -math.inf)
    return want + 1 if upwards else want - 1


def _equate(
    context: MutationContext, parent: Parent, choices: list[Choice], have: Any, want: Any
) -> bool:
    """Find `have` in the input and put `want` in its place."""
    if type(have) is tuple and type(want) is tuple:
        return _equate_parts(context, parent, choices, have, want)
    if type(want) not in _TEXTS and type(want) not in _NUMBERS:
        return False
    if parent.samples and _resample(context, parent, choices, have, want):
        return True
    if type(have) in _TEXTS:
        return replace_text(context, parent, choices, as_text(have), as_text(want))
    if type(have) not in _NUMBERS or type(want) not in _NUMBERS:
        return False
    equal = [at for at in parent.numbers if parent.choices[at] == choices[at] == have]
    if equal and context.random() < 0.85:
        for at in equal if context.random() < 0.2 else [context.pick(equal)]:
            choices[at] = want
        return True
    return _replace_spelled_number(context, parent, choices, have, want)


def _equate_parts(
    context: MutationContext,
    parent: Parent,
    choices: list[Choice],
    have: tuple[Any, ...],
    want: tuple[Any, ...],
) -> bool:
    if len(have) != len(want) and (lacking := [part for part in want if part not in have]):
        # Sets, or a list that is too short.
        if not (spare := [part for part in have if part not in want]) or context.random() < 0.5:
            return add_with(context, parent, choices, lacking[0])
        return _equate(context, parent, choices, context.pick(spare), lacking[0])
    leaves = sorted(parent.numbers + parent.texts)
    runs = [leaves[at : at + len(have)] for at in range(min(len(leaves), 200))]
    runs = [run for run in runs if tuple([choices[at] for at in run]) == have]
    if have and runs and all(isinstance(part, Choice) for part in want):
        run, is_shared = context.pick(runs), context.random() < 0.4
        for at, part in zip(run, want, strict=False):
            # A value that is near this one, as the end of an interval is, may have to move with it.
            twins = [o for o in leaves if is_shared and parent.domains[o] is parent.domains[at]]
            for other in [at, *(o for o in twins if parent.choices[o] == parent.choices[at])]:
                choices[other] = part
        if type(choices[at := context.pick(run)]) is int and (
            have == want or context.random() < 0.5
        ):
            choices[at] += context.pick((1, -1))  # type: ignore[operator]
        return True
    changed = False
    for old, new in [pair for pair in zip(have, want, strict=False) if pair[0] != pair[1]][:8]:
        # Once choices have moved, the parent's positions no longer hold.
        if len(choices) == len(parent.choices):
            changed |= _equate(context, parent, choices, old, new)
    return changed


def _resample(
    context: MutationContext, parent: Parent, choices: list[Choice], have: Any, want: Any
) -> bool:
    options = []
    for at in parent.samples:
        elements: Any = parent.domains[at].elements  # type: ignore[union-attr]
        chosen = plain(elements[parent.choices[at]])
        if type(chosen) is type(have) and chosen == have:
            options.append((at, elements))
    if not options or len(choices) != len(parent.choices):
        return False
    # Most often the last one, since the steps before it are what led there.
    at, elements = context.pick(options + options[-1:] * len(options))
    for index, element in enumerate(map(plain, elements[:_LONGEST_STRETCH])):
        if type(element) is type(want) and element == want:
            choices[at] = index
            return True
    return False


def replace_text(
    context: MutationContext, parent: Parent, choices: list[Choice], have: str, want: str
) -> bool:
    for fold in (str, str.lower):
        needle = fold(have)
        holders = [at for at in parent.texts if needle in fold(as_text(choices[at]))]
        whole = [at for at in holders if len(as_text(choices[at])) == len(have)]
        if whole and (len(holders) == len(whole) or context.random() < 0.8):
            holders = whole
        if holders and getattr(parent.domains[at := context.pick(holders)], "longest", 0) >= len(
            want
        ):
            text = as_text(choices[at])
            start = _occurrence(context, fold(text), needle)
            choices[at] = text[:start] + want + text[start + len(have) :]
            return True
    if respell(context, parent, choices, have, want):
        return True
    # The operand may be a leaf with something added around it.
    inside = [at for at in parent.texts if as_text(choices[at]) in have]
    if inside:
        at = max(inside, key=lambda at: len(as_text(choices[at])) + context.random())
        before, _, after = have.partition(as_text(choices[at])) if choices[at] else (have, "", "")
        if want.startswith(before) and want.endswith(after):
            choices[at] = want[len(before) : len(want) - len(after)]
            return True
    # Or a part of a leaf may be, as in a method's name that is made of a command.
    start = sum(takewhile(bool, map(eq, have, want)))
    return 0 < start < len(have) and replace_text(
        context, parent, choices, have[start:], want[start:]
    )


def _occurrence(context: MutationContext, text: str, needle: str) -> int:
    """Most often the last one, since a parser stops where it has read furthest."""
    if context.random() < 0.5:
        return text.rfind(needle)
    found = text.find(needle, int(context.random() * (len(text) + 1)))
    return found if found >= 0 else text.find(needle)


def _replace_spelled_number(
    context: MutationContext, parent: Parent, choices: list[Choice], have: float, want: float
) -> bool:
    """A number may also be a length, or lie in a text as digits, a character or packed bytes."""
    options: list[tuple[int, int, int, Any]] = []
    is_count = type(have) is int and type(want) is int and 0 <= want <= _LONGEST_STRETCH
    for at in (
        parent.texts if len(parent.texts) < 8 else [context.pick(parent.texts) for _ in range(8)]
    ):
        text = as_text(choices[at])
        if is_count and len(text) == have and (want < 300 or context.random() < 0.2):
            filler = text[-1:] or "0"
            options.append((at, 0, len(text), text[: int(want)].ljust(int(want), filler)))
        for old, new in _spellings(have, want, type(parent.domains[at]) is Binaries):
            if old in text:
                options.append((at, _occurrence(context, text, old), len(old), new))
    if is_count and (want - have) < 2000:
        for span in parent.collections:
            if len(span.cuts) - 1 == have > 0 and context.random() < 1 / (1 + len(options)):
                return _resize(context, parent, choices, span.cuts, int(want))
    if not options:
        return False
    at, start, length, new = context.pick(options)
    text = as_text(choices[at])
    choices[at] = text[:start] + new + text[start + length :]
    return True


def _spellings(have: float, want: float, packed: bool) -> list[tuple[str, str]]:
    if type(have) is float and have.is_integer():
        have = int(have)
    spellings = [(as_text(have), as_text(want))]
    if type(have) is not int or type(want) is not int:
        return spellings
    if 0 <= have < 0x110000 and 0 <= want < (256 if packed else 0x110000):
        spellings.append((chr(have), chr(want)))
    needed = max(have.bit_length(), want.bit_length())
    for size in (2, 4, 8) if packed else ():
        if needed <= 8 * size:
            old, new = (as_text((number % 256**size).to_bytes(size)) for number in (have, want))
            spellings += [(old, new), (old[::-1], new[::-1])]
    return spellings


def _resize(
    context: MutationContext, parent: Parent, choices: list[Choice], cuts: list[int], size: int
) -> bool:
    if len(choices) != len(parent.choices):
        return False
    if size < len(cuts):
        del choices[cuts[size] : cuts[-1]]
        return True
    count = size + 1 - len(cuts)
    if context.random() < 0.4:
        cuts = cuts[: 2 + int(context.random() * (len(cuts) - 1))]
    added = parent.elements(cuts[-2], cuts[-1]) * count
    with suppress(OverflowError):
        added = continuation(context, parent, cuts, count) if context.random() < 0.6 else added
    choices[cuts[-1] : cuts[-1]] = added
    return True


def _shift(
    context: MutationContext,
    parent: Parent,
    choices: list[Choice],
    have: Any,
    want: Any,
    ordered: bool,
) -> bool:
    """No leaf is an operand, but one may be a term or a factor of it."""
    if type(have) not in _NUMBERS or type(want) not in _NUMBERS:
        return False
    if have == want or (ordered and context.random() < 0.6):
        want = _neighbour(context, have, want)
    is_size = type(have) is type(want) is int and abs(want - have) < _LONGEST_GAP
    if not parent.numbers or (is_size and context.random() < (0.2 if have in choices else 0.5)):
        return is_size and _stretch(context, parent, choices, want - have)
    at, roll = context.pick(parent.numbers), context.random()
    number: Any = choices[at]
    try:
        if roll < 0.8:
            choices[at] = number + (want - have)
        elif roll < 0.9:
            choices[at] = number * want / have if type(number) is float else number * want // have
        else:
            choices[at] = number ^ want ^ have
    except (ArithmeticError, TypeError):
        return False
    return True


def _stretch(context: MutationContext, parent: Parent, choices: list[Choice], gap: int) -> bool:
    """An operand may be the size of a part of a text or a collection."""
    gap = abs(gap) if context.random() < 0.5 else gap
    if parent.collections and (not parent.texts or context.random() < 0.6):
        cuts = context.pick(parent.collections).cuts
        return len(cuts) > 1 and _resize(
            context, parent, choices, cuts, max(len(cuts) - 1 + gap, 0)
        )
    if not parent.texts:
        return False
    text = as_text(choices[at := context.pick(parent.texts)])
    place = len(text) if context.random() < 0.5 else int(context.random() * len(text))
    filler = context.pick((text[place - 1 : place] or "0", "\0", context.fresh.character(None)))
    choices[at] = text[: max(place + min(gap, 0), 0)] + filler * gap + text[place:]
    return True


def _embed(
    context: MutationContext,
    parent: Parent,
    choices: list[Choice],
    subject: str,
    needle: str,
    test: Test,
    position: int,
) -> bool:
    """Make the searched text hold what was searched for."""
    if not subject and context.random() < 0.4 and _append_field(context, parent, choices, needle):
        return True
    if test is Test.SUFFIX:
        at = len(subject)
    elif test is Test.CONTAINS:
        at = len(subject) if context.random() < 0.3 else int(context.random() * len(subject))
    else:
        at = position
    roll = context.random()
    end = at if roll < 0.5 else at + len(needle) if roll < 0.75 else len(subject)
    return replace_text(context, parent, choices, subject, subject[:at] + needle + subject[end:])
