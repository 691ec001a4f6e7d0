"""Proposes a smaller input at random."""

from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext


def smaller(context: MutationContext, record: Record) -> list[Choice] | None:
    """With a run of elements or characters left out. None if there is nothing to leave out."""
    choices = record.without_discards()
    if len(choices) < len(record.choices) and context.random() < 0.7:
        return choices
    choices = record.choices.copy()
    collections = [span.cuts for span in record.spans if len(span.cuts) > 2]
    texts = [at for at, c in enumerate(choices) if isinstance(c, str | bytes) and len(c) > 3]
    if collections and (not texts or context.random() < 0.8):
        cuts = collections[int(context.random() ** 2 * len(collections))]
        start, end = _range(context, len(cuts) - 1)
        del choices[cuts[start] : cuts[end]]
    elif texts:
        at = context.pick(texts)
        text = choices[at]
        start, end = _range(context, len(text))  # type: ignore[arg-type]
        choices[at] = text[:start] + text[end:]  # type: ignore[index,operator]
    else:
        return None
    return choices


def _range(context: MutationContext, size: int) -> tuple[int, int]:
    length, roll = 1 + int(context.random() * size / 2), context.random()
    start = (
        size - length
        if roll < 0.3
        else 0
        if roll < 0.5
        else int(context.random() * (size - length))
    )
    return start, start + length
