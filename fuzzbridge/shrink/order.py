"""Which of two records is the simpler."""

import sys
from typing import Any

from fuzzbridge import limits
from fuzzbridge.choices.domains import (
    Alphabet,
    Binaries,
    Booleans,
    Domain,
    Floats,
    Integers,
    Texts,
    character_rank,
)
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink.checksums import checksums_of

_WIDEST: dict[type, Domain] = {
    bool: Booleans(),
    int: Integers(),
    float: Floats(),
    str: Texts(Alphabet(((0, sys.maxunicode),)), 0, limits.INPUT_BYTES),
    bytes: Binaries(0, limits.INPUT_BYTES),
}
_NATURALS = Integers(low=0)
"""Below an unknown bound, a small negative number may wrap round to a large one."""
_TYPE_ORDER = {kind: place for place, kind in enumerate(_WIDEST)}
_CHARACTER_RANKS = {code: character_rank(chr(code)) for code in range(128)}


def sort_key(record: Record) -> tuple[int, list[Any]]:
    """Fewer choices first, then simpler ones from the left, as in Hypothesis."""
    ranks = ranks_of(record)
    texts = [choice for choice in record.choices if isinstance(choice, str | bytes) and choice]
    # A checksum is as simple as its string is: its own size says nothing.
    if sums := {value for text in texts for value in checksums_of(text)}:
        for at, choice in enumerate(record.choices):
            if type(choice) is int and choice in sums:
                ranks[at] = (_TYPE_ORDER[int], 1)
    return len(ranks), ranks


def ranks_of(record: Record) -> list[Any]:
    return [_rank(choice, domain_at(record, at)) for at, choice in enumerate(record.choices)]


def domain_at(record: Record, at: int) -> Any:
    """The domain of a choice, or a guess from its type where the record gives none."""
    if record.domains and (domain := record.domains[at]):
        return domain
    choice = record.choices[at]
    return _NATURALS if type(choice) is int and choice >= 0 else _WIDEST[type(choice)]


def _rank(choice: Choice, domain: Any) -> tuple[int, Any]:
    # The same order as Texts.rank gives, without a Python call for each character.
    if isinstance(choice, str):
        return _TYPE_ORDER[str], (len(choice), choice.translate(_CHARACTER_RANKS))
    return _TYPE_ORDER[type(choice)], domain.rank(choice)
