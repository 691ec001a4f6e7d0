"""Passes that take choices out."""

from collections.abc import Iterator
from functools import partial

from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink.descent import shorten
from fuzzbridge.shrink.layout import Collection, collections, grouped, numbers, pairs, role_at
from fuzzbridge.shrink.search import Search, changed, spliced

_LONGEST_RUN = 4
_COUNTERS = 3
_PARTNERS = 8
_MOST_REORDERED = 12


def drop_discards(search: Search) -> None:
    search.consider(search.best.without_discards())


def delete_elements(search: Search) -> None:
    """Delete elements and steps, and lower a length that was drawn before them to match."""

    def keep(collection: Collection, counters: list[int], kept: list[list[Choice]]) -> bool:
        record, gone = collection.record, len(collection.cuts) - 1 - len(kept)
        if not collection.is_fixed and search.consider(collection.holding(kept)):
            return True
        recounted = (changed(record, {at: int(record.choices[at]) - gone}) for at in counters)
        return search.first(collection.holding(kept, around) for around in recounted)

    for _, collection in search.each(collections):
        shorten(collection.elements, partial(keep, collection, _counters(collection)))


def _counters(collection: Collection) -> list[int]:
    record, length = collection.record, len(collection.cuts) - 1
    earlier = [at for at in reversed(numbers(record)) if at < collection.cuts[0]]
    exact = [at for at in earlier if record.choices[at] == length]
    return (exact or (earlier if collection.is_fixed else []))[:_COUNTERS]


def delete_unstructured(search: Search) -> None:
    """Where nothing is known of the structure, any stretch of choices may be spare."""
    if not search.best.spans:
        shorten(search.best.choices, search.consider)


def delete_repeats(search: Search) -> None:
    """Without spans to show equal values, delete a choice wherever the same one follows it."""

    def repeats(record: Record) -> list[list[int]]:
        places = range(0 if record.spans else len(record.choices) - 1)
        return grouped(places, lambda at: repr(record.choices[at : at + 2]))

    for record, group in search.each(repeats):
        search.first(
            spliced(record.choices, *((at + skip, at + skip + 1, []) for at in group))
            for skip in (0, 1)
        )


def delete_counted(search: Search) -> None:
    """Shorten what a loop draws after drawing how often to go round."""

    def keep(record: Record, at: int, end: int, kept: list[list[Choice]]) -> bool:
        body = [choice for element in kept for choice in element]
        return search.consider(spliced(record.choices, (at, end, [len(kept), *body])))

    for record, at in search.each(lambda record: numbers(record)[:_COUNTERS]):
        count = int(record.choices[at])
        for width in range(1, _LONGEST_RUN + 1):
            end = at + 1 + count * width
            if count > 0 and end <= len(record.choices) and search.best is record:
                rounds = [record.choices[k : k + width] for k in range(at + 1, end, width)]
                shorten(rounds, partial(keep, record, at, end))


def delete_runs(search: Search) -> None:
    """Delete a few choices in a row: this drops retries, and joins neighbouring collections."""
    for width in range(_LONGEST_RUN, 0, -1):
        for record, end in search.each(lambda record: range(len(record.choices), 0, -1)):
            if end >= width:
                search.consider(spliced(record.choices, (end - width, end, [])))


def delete_element_pairs(search: Search) -> None:
    """Delete two elements that can only go together, such as a push and its pop."""

    def every_pair(record: Record) -> list[tuple[Collection, tuple[int, int]]]:
        return [(c, pair) for c in collections(record) for pair in pairs(range(len(c.cuts) - 1))]

    for _, (collection, pair) in search.each(every_pair):
        kept = (element for at, element in enumerate(collection.elements) if at not in pair)
        search.consider(collection.holding(kept))


def delete_and_swap(search: Search) -> None:
    """Fewer elements may do in another order, as the pushes that shape a heap or a tree."""

    def short_runs(record: Record) -> list[tuple[Collection, slice]]:
        short = (each for each in collections(record) if len(each.cuts) - 1 <= _MOST_REORDERED)
        return [(c, slice(k, k + n)) for c in short for n in (1, 2) for k in range(len(c.cuts) - n)]

    for _, (collection, run) in search.each(short_runs):
        kept = collection.elements
        del kept[run]
        for one, other in pairs(range(len(kept))):
            swapped = kept.copy()
            swapped[one], swapped[other] = kept[other], kept[one]
            if search.consider(collection.holding(swapped)):
                break


def delete_and_mend(search: Search) -> None:
    """Delete one element, and make up for it in the choices that remain."""

    def every_element(record: Record) -> list[tuple[Collection, int]]:
        return [(each, k) for each in collections(record) for k in range(len(each.cuts) - 1)]

    for record, (collection, place) in search.each(every_element):
        for mending in (*_renumberings(collection, place), *_transfers(collection, place)):
            mended = Record(changed(record, mending), record.domains, record.spans)
            rest = Collection(mended, collection.cuts)
            elements = rest.elements
            del elements[place]
            if mending and search.consider(rest.holding(elements)):
                break


def _renumberings(collection: Collection, place: int) -> Iterator[dict[int, Choice]]:
    """Guesses at which integers counted past the deleted element."""
    record, end = collection.record, collection.cuts[place + 1]
    values = {at: value for at, value in enumerate(record.choices) if type(value) is int}
    # Indexes outside every inner span pick rules, which keep their numbers.
    inner = {at for span in record.spans[1:] for at in range(max(span.start, end), span.end)}
    indexes = [at for at in sorted(inner) if role_at(record, at) == "index" and values[at]]
    length = len(collection.cuts) - 1
    yield {at: values[at] - 1 for at in numbers(record) if place < values[at] < length}
    yield {at: values[at] - 1 for at in indexes if values[at] > place}
    # A bundle counts back from its newest member, so it is references to older ones that move.
    ages = {at: getattr(record.domains[at], "high", 0) - values[at] for at in indexes}
    for newest in sorted(set(ages.values()))[:_PARTNERS]:
        yield {at: values[at] - 1 for at in indexes if ages[at] <= newest}


def _transfers(collection: Collection, place: int) -> Iterator[dict[int, Choice]]:
    """The element's number, added to another or taken from it."""
    record, (start, end) = collection.record, collection.cuts[place : place + 2]
    values = {at: int(record.choices[at]) for at in numbers(record)}
    others = sorted((at for at in values if not start <= at < end), key=lambda at: abs(at - end))
    for amount in [values[at] for at in range(start, end) if values.get(at)][:2]:
        for at in others[:_PARTNERS]:
            yield {at: values[at] + amount}
            yield {at: values[at] - amount}
