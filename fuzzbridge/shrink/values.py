"""Passes that simplify one leaf, or equal leaves as one."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink import scalars, texts
from fuzzbridge.shrink.checksums import checksum, checksums_of
from fuzzbridge.shrink.layout import grouped, is_free, leaves, numbers, pairs
from fuzzbridge.shrink.order import domain_at
from fuzzbridge.shrink.search import Search, changed

Simplify = Callable[[Any, Any, Callable[[Any], bool]], None]
"""Is given a value, its domain, and a function that tries another value in its place."""

_PAIRED_UP_TO = 6


def zero_leaves(search: Search) -> None:
    """Make leaves their simplest: all at once, then by halves."""
    record = search.best
    simplest = {
        at: domain_at(record, at).simplest for at in leaves(record, bool, int, float, str, bytes)
    }
    done: dict[int, Choice] = {}
    blocks = [[at for at, value in simplest.items() if repr(value) != repr(record.choices[at])]]
    while blocks and len(search.best.choices) == len(record.choices):
        block = blocks.pop()
        if search.change(record, more := done | {at: simplest[at] for at in block}):
            done = more
        elif half := len(block) // 2:
            blocks += block[half:], block[:half]


def zero_settings(search: Search) -> None:
    """Lower the integers that are drawn beside the value, such as a state machine's setting."""
    record = search.best
    integers = (at for at, choice in enumerate(record.choices) if type(choice) is int)
    search.change(record, {at: 0 for at in integers if not is_free(record, at)})


def shorten_texts(search: Search) -> None:
    _simplify(search, texts.shorten_text, str, bytes)


def simplify_characters(search: Search) -> None:
    _simplify(search, texts.fill, str, bytes)
    _simplify(search, texts.shorten_runs, str, bytes)
    _simplify(search, texts.lower_characters, str, bytes)


def polish_texts(search: Search) -> None:
    _simplify(search, texts.delete_pairs, str, bytes)
    _simplify(search, texts.sort_characters, str, bytes)


def lower_numbers(search: Search) -> None:
    _simplify(search, scalars.lower_integer, int)
    _simplify(search, scalars.lower_float, float)


def round_off_numbers(search: Search) -> None:
    _simplify(search, scalars.round_off, int)


def _simplify(search: Search, simplify: Simplify, *kinds: type) -> None:
    def places(record: Record) -> list[list[int]]:
        found = leaves(record, *kinds)
        equal = grouped(found, lambda at: _identity(record.choices[at]))
        some = [
            [*pair] for group in equal if 2 < len(group) <= _PAIRED_UP_TO for pair in pairs(group)
        ]
        return [*equal, *([at] for at in found), *some]

    for record, group in search.each(places):
        value, domain = record.choices[group[0]], domain_at(record, group[0])
        followers = _followers(record, value) if isinstance(value, str | bytes) else [{}]
        simplify(value, domain, partial(_replace, search, record, group, followers))


def _identity(choice: Choice) -> object:
    return choice.hex() if isinstance(choice, float) else (type(choice), choice)


def _replace(
    search: Search,
    record: Record,
    group: list[int],
    followers: list[dict[int, Callable[[Any], int]]],
    value: Choice,
) -> bool:
    return domain_at(record, group[0]).allows(value) and search.first(
        changed(record, dict.fromkeys(group, value) | {at: f(value) for at, f in rules.items()})
        for rules in followers
    )


def _followers(record: Record, text: str | bytes) -> list[dict[int, Callable[[Any], int]]]:
    """Guesses at which numbers are the length or a checksum of the text, boldest first."""
    values = {at: int(record.choices[at]) for at in numbers(record)}
    kinds = checksums_of(text)
    sums: dict[int, Callable[[Any], int]] = {
        at: partial(checksum, kinds[value]) for at, value in values.items() if value in kinds
    }
    lengths = [at for at, value in values.items() if value == len(text)][:2]
    return [*({**sums, at: len} for at in lengths), sums]
