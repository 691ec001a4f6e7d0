"""Passes that replace a whole value by a simpler one."""

from collections.abc import Iterator
from itertools import pairwise

from fuzzbridge.choices.record import Record, Span
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink.layout import filled_spans, grouped, is_branch, is_free, pairs
from fuzzbridge.shrink.order import domain_at
from fuzzbridge.shrink.search import Search, spliced

_BRANCHES = 8
_DESCENDANTS = 24
# What a branch draws is unknown until it runs. The empty string bends to zero or to empty in
# every domain, and False ends a collection.
_FILLINGS: tuple[list[Choice], ...] = ([], [""], [False], [""] * 2, [""] * 3, [""] * 4)


def promote_descendants(search: Search) -> None:
    """Replace a node of a tree by one from inside it."""

    def families(record: Record) -> list[tuple[Span, list[Span]]]:
        found = []
        for group in grouped(filled_spans(record), lambda span: span.label):
            for at, span in enumerate(group):
                if inside := [
                    s for s in group[at + 1 : at + 1 + _DESCENDANTS] if s.end <= span.end
                ]:
                    found.append((span, inside))
        return sorted(found, key=lambda family: family[0].start)

    for record, (span, inside) in search.each(families):
        inside.sort(key=lambda inner: inner.end - inner.start)
        search.first(_put(record, _content(record, inner), span) for inner in inside)


def simplify_all_alike(search: Search) -> None:
    """Simplify every span of one label at once, which spares a long table an attempt per cell."""

    def kinds(record: Record) -> list[list[Span]]:
        groups = grouped(filled_spans(record), lambda span: span.label)
        return [group for group in groups if all(a.end <= b.start for a, b in pairwise(group))]

    for record, group in search.each(kinds):
        search.first(_put(record, content, *group) for content in _simplest(record, group[0]))


def simplify_spans(search: Search) -> None:
    for record, span in search.each(filled_spans):
        search.first(_put(record, content, span) for content in _simplest(record, span))


def simplify_twins(search: Search) -> None:
    """Give one simplest value to spans that have to agree, such as the cells of a column."""

    def twins(record: Record) -> list[list[Span]]:
        spans = filled_spans(record)
        alike = [pair for group in grouped(spans, lambda s: s.label) for pair in pairs(group)]
        return _equal_spans(record) + [[a, b] for a, b in alike if a.end <= b.start]

    for record, group in search.each(twins):
        search.first(_put(record, content, *group) for content in _simplest(record, group[0]))


def switch_twins(search: Search) -> None:
    """Replace equal spans together by another alternative, or by a part of themselves."""
    for record, group in search.each(_equal_spans):
        first = group[0]
        inside = _inside(record, first)
        contents = [_content(record, s) for s in inside if s.label == first.label][:_DESCENDANTS]
        if is_branch(record, first.start):
            contents += _switches(record, first)
        search.first(_put(record, content, *group) for content in contents)


def switch_branches(search: Search) -> None:
    """Take another alternative, with what the old one drew or with the least it can draw."""
    for record, span in search.each(filled_spans):
        if is_branch(record, span.start):
            search.first(_put(record, content, span) for content in _switches(record, span))


def _equal_spans(record: Record) -> list[list[Span]]:
    return grouped(filled_spans(record), lambda span: (span.label, repr(_content(record, span))))


def _switches(record: Record, span: Span) -> Iterator[list[Choice]]:
    branch, *drawn = _content(record, span)
    for other in range(min(domain_at(record, span.start).high + 1, _BRANCHES)):
        is_earlier = other < int(branch)
        for filling in _FILLINGS:
            if len(filling) < len(drawn) + is_earlier:
                yield [other, *filling]
        if is_earlier:
            yield [other, *drawn]
            yield [other, *_zeroed(record, span)[1:]]
    # The first alternative of a recursive strategy is a leaf, and one from inside may do.
    yield from ([0, *_content(record, inner)] for inner in _inside(record, span)[:_DESCENDANTS])


def _inside(record: Record, span: Span) -> list[Span]:
    return [s for s in filled_spans(record) if span.start < s.start and s.end <= span.end]


def _simplest(record: Record, span: Span) -> Iterator[list[Choice]]:
    """Guesses at the simplest value that could stand here."""
    if is_branch(record, span.start):
        yield from ([0, *fill] for fill in _FILLINGS[:4] if len(fill) < span.end - span.start)
    if span.series and span.cuts[1:] and not span.series.fewest:
        yield record.choices[span.start : span.cuts[0]] + record.choices[span.cuts[-1] : span.end]
    yield _zeroed(record, span)


def _zeroed(record: Record, span: Span) -> list[Choice]:
    """The same structure, with every leaf at its simplest."""
    return [
        domain_at(record, at).simplest
        if is_free(record, at) and not is_branch(record, at)
        else record.choices[at]
        for at in range(span.start, span.end)
    ]


def _content(record: Record, span: Span) -> list[Choice]:
    return record.choices[span.start : span.end]


def _put(record: Record, content: list[Choice], *spans: Span) -> list[Choice]:
    return spliced(record.choices, *((span.start, span.end, content) for span in spans))
