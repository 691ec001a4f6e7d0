"""Changes a text by whole tokens and fields: what a lexer, a `split` or a table's reader sees."""

import re

from fuzzbridge.choices.domains import Alphabet
from fuzzbridge.mutate.generation import Generation

_SEPARATOR = re.compile(r"[\s,;:|/&=.]")
_USUAL = "  \n,"
_MOST_CHARACTERS = 8192


def separator(fresh: Generation, text: str) -> str:
    """One that the text or the program uses, or a usual one."""
    roll, known = fresh.random(), fresh.dictionary.separators
    if roll < 0.45 and (own := _SEPARATOR.search(text, int(fresh.random() * len(text)))):
        return own[0]
    return fresh.pick(known if known and roll < 0.8 else _USUAL)


def word(fresh: Generation, alphabet: Alphabet | None) -> str:
    roll, dictionary = fresh.random(), fresh.dictionary
    if roll < 0.55 and dictionary.tokens:
        return fresh.pick(dictionary.tokens)
    return (
        fresh.pick(dictionary.words) if roll < 0.85 and dictionary.words else fresh.piece(alphabet)
    )


def insert_tokens(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    """Several at once, since a lexer may show nothing new until the last."""
    if not (tokens := fresh.dictionary.tokens):
        return add_fields(fresh, text, at, alphabet)
    added = "".join([fresh.pick(tokens) for _ in range(1 + int(fresh.random() * 6))])
    return text + added if fresh.random() < 0.5 else text[:at] + added + text[at:]


def add_fields(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    between = separator(fresh, text)
    added = between.join([word(fresh, alphabet) for _ in range(1 + int(fresh.random() ** 2 * 5))])
    if fresh.random() < 0.5 and (at := text.find(between, at)) >= 0:
        return text[:at] + between + added + text[at:]
    return text + between * (fresh.random() < 0.7) + added


def repeat_field(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    """Once more or many times more, often with a count that keeps the copies apart."""
    between = separator(fresh, text)
    start, end = text.rfind(between, 0, at), (text + between).find(between, at)
    field = text[start + len(between) if start >= 0 else 0 : end]
    times = int(2 ** (fresh.random() * (2.5 if fresh.random() < 0.9 else 9)))
    counts = range(min(times, 1 + _MOST_CHARACTERS // (4 + len(field))))
    if fresh.random() < 0.5:
        return text[:end] + (between + field) * len(counts) + text[end:]
    cut = len(field) if fresh.random() < 0.5 else int(fresh.random() * len(field))
    copies = [f"{between}{field[:cut]}{count}{field[cut:]}" for count in counts]
    return text[:end] + "".join(copies) + text[end:]


def move_field(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    """Or take it away."""
    fields = text.split(between := separator(fresh, text))
    field = fields.pop(int(fresh.random() * len(fields)))
    if fresh.random() < 0.5 or not fields:
        fields.insert(int(fresh.random() * (len(fields) + 1)), field if fields else "")
    return between.join(fields)
