"""Shrinks the values that a harness consumes, which the order of its bytes says little about."""

from collections.abc import Callable
from dataclasses import replace

from fuzzbridge.choices.dissection import assemble, is_dissected
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink.shrinker import shrink


def shrink_values(
    choices: list[Choice],
    dissect: Callable[[list[Choice]], Record | None],
    on_gain: Callable[[list[Choice]], None],
) -> list[Choice]:
    """`dissect` gives the record of bytes that show the bug."""
    best = latest = dissect(choices)
    if best is None or not is_dissected(best.choices):
        return choices

    def attempt(candidate: list[Choice]) -> Record | None:
        nonlocal latest
        assert best is not None
        dissected = best.choices[:1]
        for place, value in zip(candidate[::2], candidate[1::2], strict=False):
            if type(place) is not int or place not in range(len(best.choices) // 2):
                return None
            dissected += (best.choices[1 + 2 * place], value)
        latest = dissect(assemble(dissected))
        return _numbered(latest) if latest and is_dissected(latest.choices) else None

    def accept(_: Record) -> None:
        nonlocal best
        assert latest is not None
        best = latest
        on_gain(assemble(best.choices))

    shrink(_numbered(best), attempt, on_gain=accept)
    return assemble(best.choices)


def _numbered(record: Record) -> Record:
    """With each call's place in the place of the call, since the passes know only plain choices."""
    choices = record.choices[1:]
    choices[::2] = range(len(choices) // 2)
    spans = [
        replace(span, start=span.start - 1, end=span.end - 1, cuts=[cut - 1 for cut in span.cuts])
        for span in record.spans
    ]
    return Record(choices, record.domains[1:], spans)
