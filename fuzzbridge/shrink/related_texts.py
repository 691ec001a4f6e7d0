"""Passes that change a string together with the choices that repeat a part of it."""

from difflib import SequenceMatcher
from functools import partial
from typing import Any

from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.record import Record
from fuzzbridge.shrink.descent import shorten, slide
from fuzzbridge.shrink.layout import grouped, leaves, pairs
from fuzzbridge.shrink.order import domain_at
from fuzzbridge.shrink.scalars import lower_float, lower_integer
from fuzzbridge.shrink.search import Search
from fuzzbridge.shrink.texts import characters, lower_character

_SHORT = 300
_LOWERED_CHARACTERS = 32


def lower_spelled_numbers(search: Search) -> None:
    """Lower a number along with the strings that spell it."""

    def respell(record: Record, at: int, holders: dict[int, Any], value: float) -> bool:
        old, new = as_text(record.choices[at]), as_text(value)
        changes = {
            place: text.replace(old, new)
            if isinstance(text, str)
            else text.replace(old.encode(), new.encode())
            for place, text in holders.items()
        }
        equal = [k for k in leaves(record, type(value)) if record.choices[k] == record.choices[at]]
        return search.change(record, changes | {at: value}) or search.change(
            record, changes | dict.fromkeys(equal, value)
        )

    for record, at in search.each(lambda record: leaves(record, int, float)):
        number = record.choices[at]
        texts = _texts(record, str, bytes)
        if holders := {k: text for k, text in texts.items() if as_text(number) in as_text(text)}:
            simplify: Any = lower_integer if isinstance(number, int) else lower_float
            simplify(number, domain_at(record, at), partial(respell, record, at, holders))


def delete_shared_characters(search: Search) -> None:
    """Delete characters from every string at once."""

    def keep(record: Record, texts: dict[int, Any], kept: list[Any]) -> bool:
        wanted = set(kept)
        changes = {
            at: text[:0].join(c for k in range(len(text)) if (c := text[k : k + 1]) in wanted)
            for at, text in texts.items()
        }
        return search.change(record, changes)

    for record, texts in search.each(_short_texts_by_type):
        shorten(_alphabet(texts), partial(keep, record, texts))


def lower_shared_characters(search: Search) -> None:
    """Lower a character in every string at once."""

    def shared(record: Record) -> list[tuple[dict[int, Any], Any]]:
        groups = _short_texts_by_type(record)
        return [(texts, c) for texts in groups for c in _alphabet(texts)[:_LOWERED_CHARACTERS]]

    def replace(record: Record, texts: dict[int, Any], old: Any, new: Any) -> bool:
        return search.change(record, {at: text.replace(old, new) for at, text in texts.items()})

    for record, (texts, old) in search.each(shared):
        lower_character(old, partial(replace, record, texts, old))


def delete_common_parts(search: Search) -> None:
    """Delete from two strings a stretch that both hold."""

    def matches(record: Record) -> list[tuple[dict[int, int], int]]:
        found = []
        for texts in _short_texts_by_type(record):
            for a, b in pairs(list(texts)):
                blocks = SequenceMatcher(None, texts[a], texts[b], False).get_matching_blocks()
                found += [({a: block.a, b: block.b}, block.size) for block in blocks[:-1]]
                # The end of one may also be the start of the other.
                for head, tail in (a, b), (b, a):
                    if texts[head][0] == texts[tail][-1]:
                        found.append(({head: 0, tail: len(texts[tail]) - 1}, 1))
        return found

    def cut(record: Record, starts: dict[int, int], size: int, head: bool, kept: int) -> bool:
        texts, skip = _texts(record, str, bytes), kept if head else 0
        changes = {
            at: texts[at][: start + skip] + texts[at][start + skip + size - kept :]
            for at, start in starts.items()
        }
        return search.change(record, changes)

    for record, (starts, size) in search.each(matches):
        for head in (True, False):
            if search.best is record:
                slide(size, partial(cut, record, starts, size, head))


def _texts(record: Record, *kinds: type) -> dict[int, Any]:
    return {at: record.choices[at] for at in leaves(record, *kinds)}


def _short_texts_by_type(record: Record) -> list[dict[int, Any]]:
    texts = {at: t for at, t in _texts(record, str, bytes).items() if 0 < len(t) <= _SHORT}
    groups = grouped(texts, lambda at: isinstance(texts[at], str))
    return [{at: texts[at] for at in group} for group in groups]


def _alphabet(texts: dict[int, Any]) -> list[Any]:
    return list(dict.fromkeys(c for text in texts.values() for c in characters(text)))
