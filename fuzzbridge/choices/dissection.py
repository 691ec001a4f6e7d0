"""A harness's bytes as the typed choices that its FuzzedDataProvider cut from them, and back.

Dissected choices are a `Rest`, and then each value after the `Consumed` that can spell it. They
never leave their process: whatever is run, sent or stored is the bytes that `assemble` gives.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from fuzzbridge.choices.consumed import Bytes, Consumed, Integer, Range, Sized, Unread, consumed_by
from fuzzbridge.choices.record import Record, Series, Span
from fuzzbridge.choices.tape import Choice

MOST_VALUES = 256
_CHEAP_FILLING, _LONGEST_FILLING = 32, 4200
_FEWEST_ROUNDS = 3
_LOOP = Series()


class ProviderCall(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    value: Any
    site: Hashable
    """Where it was called."""


class Rest(NamedTuple):
    """What no call took."""

    data: bytes


def dissect(data: bytes, calls: Sequence[ProviderCall], longest: int) -> Record | None:
    """None if there is no value to change."""
    unread, values, sites = Unread(data), list[Consumed](), list[Hashable]()
    for method, arguments, value, site in calls:
        if len(values) >= MOST_VALUES:
            break
        for consumed in consumed_by(method, arguments, value, unread, longest):
            size = values[-1] if values and isinstance(consumed, Bytes) else None
            if isinstance(size, Integer | Range) and _is_size(size, arguments[0]):
                assert isinstance(consumed, Bytes)
                values[-1] = Sized(size, consumed, longest)
            else:
                values.append(consumed)
                sites.append(site)
    record = Record([Rest(unread.data)], [None])  # type: ignore[list-item]
    filling = 0
    for consumed in values:
        # A value past the end of the input can change only once all before it are filled up.
        is_far = filling > _CHEAP_FILLING
        if filling > min(_LONGEST_FILLING, longest - len(data)):
            break
        record.choices += (consumed, consumed.value)  # type: ignore[arg-type]
        record.domains += (None, consumed.domain)
        filling += consumed.lacks
        if is_far:
            break
    record.spans = _loops(sites[: len(record.choices) // 2])
    return record if values else None


def _is_size(size: Integer | Range, count: int) -> bool:
    return bool(size.value == count and size.domain.role == "number")


def _loops(sites: list[Hashable]) -> list[Span]:
    """The rounds of the first loop, as the elements of a collection."""
    counts = Counter(sites)
    head = next((site for site in sites if counts[site] >= _FEWEST_ROUNDS), None)
    if head is None:
        return []
    starts = [at for at, site in enumerate(sites) if site == head]
    body = set(sites[starts[0] : starts[-1]])
    end = next((at for at in range(starts[-1], len(sites)) if sites[at] not in body), len(sites))
    cuts = [1 + 2 * at for at in (*starts, end)]
    return [Span(hash(head), cuts[0], cuts[-1], series=_LOOP, cuts=cuts)]


def is_dissected(choices: Sequence[Choice]) -> bool:
    return bool(choices) and type(choices[0]) is Rest  # type: ignore[comparison-overlap]


def assemble(choices: list[Any]) -> list[Choice]:
    """The one choice of bytes, from dissected ones as any mutation has left them."""
    if not choices or type(choices[0]) is not Rest:
        return choices
    pairs = [
        (consumed, value)
        for consumed, value in pairwise(choices)
        if isinstance(consumed, Consumed) and not isinstance(value, Consumed)
    ]
    while pairs and pairs[-1][1] is pairs[-1][0].value and not any(pairs[-1][0].spelling):
        pairs.pop()
    # It would run on into a last value that has become shorter.
    rest = choices[0].data if not pairs or pairs[-1][1] is pairs[-1][0].value else b""
    fronts, ends, last = [], [], len(pairs) - (not rest)
    for at, (consumed, value) in enumerate(pairs):
        if value is consumed.value and (at == last or not consumed.lacks):
            front, end = consumed.spelling
        else:
            front, end = consumed.spell(consumed.domain.bend(value), is_last=at == last)
        fronts.append(front)
        ends.append(end)
    return [b"".join((*fronts, rest, *reversed(ends)))]
