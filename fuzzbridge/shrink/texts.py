"""Ways to simplify one string, of characters or of bytes. Each is bounded on a long one."""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any, AnyStr

from fuzzbridge.choices.domains import Binaries, Texts, character_rank
from fuzzbridge.shrink.descent import lower, shorten, slide
from fuzzbridge.shrink.layout import pairs

_SHORT = 200
"""Up to this length, characters are worth trying one by one."""
_BLOCKS = 500
_RUNS = 16
_BY_RANK = sorted(map(chr, range(128)), key=character_rank)


def shorten_text(text: AnyStr, domain: Texts | Binaries, accept: Callable[[AnyStr], bool]) -> None:
    if not accept(_unit(text, domain) * domain.shortest):
        shorten(text, accept)


def fill(text: AnyStr, domain: Texts | Binaries, accept: Callable[[AnyStr], bool]) -> None:
    """Overwrite with the simplest character whatever is only there for its length."""
    unit, blocks = _unit(text, domain), deque([(0, len(text))])
    for _ in range(_BLOCKS):
        if not blocks:
            return
        start, end = blocks.popleft()
        filled = text[:start] + unit * (end - start) + text[end:]
        if filled == text or accept(filled):
            text = filled
        elif end - start > 1:
            middle = (start + end) // 2
            blocks += (start, middle), (middle, end)


def shorten_runs(text: AnyStr, _: Texts | Binaries, accept: Callable[[AnyStr], bool]) -> None:
    """Cut down the longest runs of one character."""

    def keep(whole: AnyStr, start: int, end: int, size: int) -> bool:
        return accept(whole[: start + size] + whole[end:])

    runs, at = [], 0
    for _character, run in groupby(text):
        runs.append((at, at := at + len(list(run))))
    longest = sorted(runs, key=lambda run: run[0] - run[1])[:_RUNS]
    for start, end in sorted(longest, reverse=True):
        text = text[: start + slide(end - start, partial(keep, text, start, end))] + text[end:]


def lower_characters(text: AnyStr, _: Texts | Binaries, accept: Callable[[AnyStr], bool]) -> None:
    """Lower every copy of a character at once, then single ones."""

    def everywhere(whole: AnyStr, old: AnyStr, new: AnyStr) -> bool:
        return accept(whole.replace(old, new))

    def only(whole: AnyStr, at: int, new: AnyStr) -> bool:
        return accept(whole[:at] + new + whole[at + 1 :])

    for old in characters(text)[: _SHORT if len(text) <= _SHORT else _RUNS]:
        text = text.replace(old, lower_character(old, partial(everywhere, text, old)))
    for at in range(len(text) if len(text) <= _SHORT else 0):
        new = lower_character(text[at : at + 1], partial(only, text, at))
        text = text[:at] + new + text[at + 1 :]


def lower_character(old: AnyStr, accept: Callable[[AnyStr], bool]) -> AnyStr:
    if isinstance(old, bytes):
        return bytes([lower(old[0], lambda code: accept(bytes([code])))])
    # The first of each class, since classes are not neighbours in the order.
    firsts = (c for c in ("0", "A", old.upper()[0], " ", "a", "\x80"))
    old = next((c for c in firsts if character_rank(c) < character_rank(old) and accept(c)), old)
    return _character(lower(character_rank(old), lambda rank: accept(_character(rank))))


def delete_pairs(text: AnyStr, _: Texts | Binaries, accept: Callable[[AnyStr], bool]) -> None:
    """Delete two characters that can only go together, such as brackets."""
    if len(text) <= _SHORT:
        any(accept(text[:a] + text[a + 1 : b] + text[b + 1 :]) for a, b in pairs(range(len(text))))


def sort_characters(text: AnyStr, domain: Any, accept: Callable[[AnyStr], bool]) -> None:
    units = sorted((text[at : at + 1] for at in range(len(text))), key=domain.rank)
    if accept(text[:0].join(units)) or len(text) > _SHORT:
        return
    for end in range(2, len(text) + 1):
        for at in range(end - 2, -1, -1):
            left, right = text[at : at + 1], text[at + 1 : at + 2]
            swapped = text[:at] + right + left + text[at + 2 :]
            if domain.rank(left) <= domain.rank(right) or not accept(swapped):
                break
            text = swapped


def characters(text: AnyStr) -> list[AnyStr]:
    """Each once, in order of appearance."""
    return list(dict.fromkeys(text[at : at + 1] for at in range(len(text))))


def _character(rank: int) -> str:
    return _BY_RANK[rank] if rank < len(_BY_RANK) else chr(rank)


def _unit(text: AnyStr, domain: Any) -> AnyStr:
    if isinstance(text, bytes):
        return b"\0"
    return str(domain.alphabet.simplest) if domain.alphabet.size else ""
