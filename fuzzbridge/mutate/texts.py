"""Small changes to one string. Bytes are changed as Latin-1 text."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import chain, islice

from fuzzbridge.choices.domains import Alphabet, Integers
from fuzzbridge.mutate import fields
from fuzzbridge.mutate.generation import Generation
from fuzzbridge.mutate.numbers import change_integer

_TOKEN = re.compile("[0-9]+|[A-Za-z_]+")
# Latin-1, the dotless i, the long s, Arabic digits, letter-like signs, ligatures, wide forms.
_BLOCKS_OF_TWINS = (
    *((0xA0, 0xE0), (0x130, 0x134), (0x17F, 0x180), (0x660, 0x66A)),
    *((0x2126, 0x212C), (0xFB00, 0xFB07), (0xFF01, 0xFF5F)),
)
_NATURALS = Integers(0)

Operator = Callable[[Generation, str, int, Alphabet | None], str]
"""Is given the text, a position in it (which may be its end), and its alphabet."""


def _stretch(fresh: Generation, text: str) -> int:
    """The length of a range: usually a few characters."""
    roll = fresh.random()
    return 1 + int(fresh.random() * (4 if roll < 0.7 else 12 if roll < 0.9 else len(text)))


def insert(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    return text[:at] + fresh.piece(alphabet) + text[at:]


def append(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    return text + fresh.piece(alphabet)


def overwrite(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    piece = fresh.piece(alphabet)
    return text[:at] + piece + text[at + len(piece) :]


def replace_range(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    return text[:at] + fresh.piece(alphabet) + text[at + _stretch(fresh, text) :]


def delete(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    return text[:at] + text[at + _stretch(fresh, text) :] if at < len(text) else text[:-1]


def truncate(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    return text[:at]


def copy_range(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    start = int(fresh.random() * len(text))
    return text[:at] + text[start : start + _stretch(fresh, text)] + text[at:]


def repeat_range(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    piece = text[at : at + _stretch(fresh, text)] or fresh.piece(alphabet)
    # Long runs are slow to execute, so they are rare.
    times = int(2 ** (fresh.random() * (4 if fresh.random() < 0.98 else 13)))
    return text[:at] + piece * min(times, 1 + 16384 // (len(piece) + 1)) + text[at:]


def nudge(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    if not text:
        return fresh.character(alphabet)
    at = min(at, len(text) - 1)
    code = ord(text[at])
    code = (
        code ^ 1 << int(fresh.random() * 8) if fresh.random() < 0.5 else code + fresh.pick((1, -1))
    )
    return text[:at] + chr(code % 0x110000) + text[at + 1 :]


def lengthen(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    """Insert, and add as much to the bytes before it that may be lengths that reach so far."""
    piece = fresh.piece(alphabet)
    if alphabet is not None:
        return text[:at] + piece + text[at:]
    start = max(0, at - 64)
    head = [
        chr(ord(c) + len(piece))
        if at <= place + 1 + ord(c) <= len(text) and fresh.random() < 0.8
        else c
        for place, c in enumerate(text[start:at], start)
    ]
    return text[:start] + "".join(head) + piece + text[at:]


def disguise(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    """Another character that means the same once its case or form is normalised."""
    if alphabet is None or at == len(text):
        return nudge(fresh, text, at, alphabet)
    twin = fresh.pick((text[at].swapcase(), *_twins().get(text[at].lower(), ())))
    return text[:at] + twin + text[at + 1 :]


@cache
def _twins() -> dict[str, list[str]]:
    twins: dict[str, list[str]] = {}
    for character in map(chr, chain(*(range(*block) for block in _BLOCKS_OF_TWINS))):
        plain = unicodedata.normalize("NFKD", character).casefold()
        first = str(unicodedata.digit(character, plain[0]))
        twins.setdefault(first, []).append(character)
    return twins


def replace_token(fresh: Generation, text: str, at: int, alphabet: Alphabet | None) -> str:
    """Put in a whole word's or number's place another of the text's own, or a new one."""
    tokens = list(islice(_TOKEN.finditer(text, max(0, at - 100)), 32))
    if not tokens:
        return text + fresh.piece(alphabet)
    token, roll = fresh.pick(tokens), fresh.random()
    if roll < 0.35:
        new = fresh.pick(tokens)[0]
    elif token[0].isdigit() and len(token[0]) < 40:
        new = str(change_integer(fresh, int(token[0]), _NATURALS))
        new = new.zfill(len(token[0])) if roll < 0.6 else new
    else:
        new = fresh.pick(fresh.dictionary.words or [""])
    return text[: token.start()] + new + text[token.end() :]


OPERATORS: tuple[Operator, ...] = (
    *[insert] * 3,
    *[lengthen] * 2,
    *[append] * 3,
    *[overwrite] * 3,
    *[replace_range] * 2,
    *[delete] * 3,
    *[copy_range] * 2,
    *[nudge] * 2,
    *[replace_token] * 2,
    *[fields.insert_tokens] * 3,
    *[fields.add_fields] * 3,
    fields.repeat_field,
    fields.move_field,
    disguise,
    truncate,
    *[repeat_range] * 2,
)
