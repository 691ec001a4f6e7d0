"""Passes that move simpler values to the front."""

from bisect import bisect_left
from operator import attrgetter

from fuzzbridge.choices.record import Record, Span
from fuzzbridge.shrink.layout import collections, filled_spans, grouped, leaves, pairs
from fuzzbridge.shrink.order import ranks_of
from fuzzbridge.shrink.search import Search, spliced

_Stretch = tuple[int, int]
_start = attrgetter("start")


def sort_elements(search: Search) -> None:
    for record, collection in search.each(collections):
        ranks, elements = ranks_of(record), collection.elements
        keys = [ranks[start:end] for start, end in collection.bounds]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        search.consider(collection.holding(elements[at] for at in order))


def swap_values(search: Search) -> None:
    """Exchange two elements, spans or leaves of one kind, where the later is the simpler."""

    def inversions(record: Record) -> list[tuple[_Stretch, _Stretch]]:
        ranks = ranks_of(record)
        spans = grouped(filled_spans(record), lambda span: span.label)
        singles = grouped(leaves(record, int, float, str, bytes), lambda at: ranks[at][0])
        kinds = [
            *(collection.bounds for collection in collections(record)),
            *([(span.start, span.end) for span in group] for group in spans),
            *([(at, at + 1) for at in group] for group in singles),
        ]
        return [
            (a, b)
            for kind in kinds
            for a, b in pairs(kind)
            if a[1] <= b[0] and ranks[slice(*b)] < ranks[slice(*a)]
        ]

    for record, pair in search.each(inversions):
        _swap(search, record, [pair])


def swap_columns(search: Search) -> None:
    """Exchange two fields in every row at once."""

    def columns(record: Record) -> list[list[tuple[_Stretch, _Stretch]]]:
        found = []
        for rows in grouped(filled_spans(record), lambda span: span.label):
            if all(a.end <= b.start for a, b in pairs(rows)):
                table = [_fields(record, row) for row in rows]
                for left, right in pairs(range(min(map(len, table)))):
                    found.append([(fields[left], fields[right]) for fields in table])
        return found

    for record, swaps in search.each(columns):
        _swap(search, record, swaps)


def _fields(record: Record, row: Span) -> list[_Stretch]:
    """The spans and lone choices that lie directly inside a span."""
    first, last = (bisect_left(record.spans, at, key=_start) for at in (row.start, row.end))
    ends: dict[int, int] = {}
    for span in record.spans[first:last]:
        if 0 < span.end - span.start < row.end - row.start:
            ends.setdefault(span.start, span.end)
    fields, at = [], row.start
    while at < row.end:
        fields.append((at, at := ends.get(at, at + 1)))
    return fields


def _swap(search: Search, record: Record, swaps: list[tuple[_Stretch, _Stretch]]) -> None:
    moves = [move for a, b in swaps for move in ((a, b), (b, a))]
    edits = [(*place, record.choices[slice(*source)]) for place, source in moves]
    search.consider(spliced(record.choices, *edits))
