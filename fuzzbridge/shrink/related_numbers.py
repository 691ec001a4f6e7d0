"""Passes that move numbers together, where none can move alone."""

from collections.abc import Sequence
from functools import partial

from fuzzbridge.choices.record import Record
from fuzzbridge.shrink.descent import lower, round_numbers, slide
from fuzzbridge.shrink.layout import numbers, pairs
from fuzzbridge.shrink.order import domain_at
from fuzzbridge.shrink.search import Search, changed

_NEAR = 16
_NEAR_BITS = 8
"""Large numbers are near one another if about this many leading bits agree."""
_PAIRED_UP_TO = 4


def shift_clusters(search: Search) -> None:
    """Bring near numbers towards zero by one offset, so that their differences stay."""
    for record, cluster in search.each(_clusters):
        if int(record.choices[cluster[0]]) < 0:
            search.change(record, {at: -int(record.choices[at]) for at in cluster})
        if search.best is record:
            lower(_least(record, cluster), partial(_shift, search, record, cluster))


def round_off_clusters(search: Search) -> None:
    """Shift near numbers to a round one. This gets there even if most offsets pass."""
    for record, cluster in search.each(_clusters):
        any(_shift(search, record, cluster, to) for to in round_numbers(_least(record, cluster)))


def move_pairs(search: Search) -> None:
    """Lower a number while a later one keeps their sum, their difference or their ratio."""

    def move(record: Record, first: int, second: int, relation: str, size: int) -> bool:
        a, b = int(record.choices[first]), int(record.choices[second])
        origin = domain_at(record, first).simplest
        new = origin + (size if a > origin else -size)
        if relation == "ratio":
            partners = [b * new // a + error for error in (0, 1, -1)] if a and b else []
        else:
            partners = [b + a - new if relation == "sum" else b - a + new]
        # A partner that leaves its range wraps round, as a machine integer would.
        return search.first(changed(record, {first: new, second: other}) for other in partners)

    for record, (first, second) in search.each(lambda record: pairs(numbers(record))):
        size = abs(record.choices[first] - domain_at(record, first).simplest)
        for relation in ("sum", "difference", "ratio"):
            if search.best is record:
                descend = lower if relation == "ratio" and size > _NEAR else slide
                descend(size, partial(move, record, first, second, relation))


def _clusters(record: Record) -> list[list[int]]:
    sizes = {at: size for at in numbers(record) if (size := abs(int(record.choices[at])))}
    runs: list[list[int]] = []
    for at in sorted(sizes, key=sizes.__getitem__):
        if runs and sizes[at] - sizes[runs[-1][-1]] <= max(_NEAR, sizes[at] >> _NEAR_BITS):
            runs[-1].append(at)
        else:
            runs.append([at])
    whole = [sorted(run) for run in runs if run[1:]]
    return whole + [
        [*pair] for run in whole if 2 < len(run) <= _PAIRED_UP_TO for pair in pairs(run)
    ]


def _least(record: Record, cluster: Sequence[int]) -> int:
    return min(abs(int(record.choices[at])) for at in cluster)


def _shift(search: Search, record: Record, cluster: Sequence[int], least: int) -> bool:
    offset = _least(record, cluster) - least
    values = {at: int(record.choices[at]) for at in cluster}
    moved = {at: value - offset if value > 0 else value + offset for at, value in values.items()}
    is_allowed = all(domain_at(record, at).allows(value) for at, value in moved.items())
    return is_allowed and search.change(record, moved)
