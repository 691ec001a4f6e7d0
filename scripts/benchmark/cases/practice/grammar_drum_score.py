"""A drum machine plays the last-time ending of a repeat at full length inside a triplet."""

import re
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st


def take(words, *choices):
    if not words or words[0] not in choices:
        raise SyntaxError(choices)
    return words.pop(0)


def block(words, depth):
    take(words, "{")
    items = phrase(words, depth + 1)
    take(words, "}")
    return items


def phrase(words, depth=0):
    if depth > 4:
        raise SyntaxError("nested too deeply")
    items = []
    while words and words[0] != "}":
        word = take(words, "kick", "snare", "triplet", "repeat")
        if word == "triplet":
            items.append((Fraction(2, 3), 1, block(words, depth), []))
        elif word == "repeat":
            times, body, ending = int(take(words, "2", "3", "4")), block(words, depth), []
            if words and words[0] == "last":
                take(words, "last")
                ending = block(words, depth)
            items.append((1, times, body, ending))
        else:
            items.append(word)
    return items


def beats(item):
    if isinstance(item, str):
        return 1
    scale, times, body, ending = item
    return scale * (times * sum(map(beats, body)) + sum(map(beats, ending)))


def play(items, length=1):
    for item in items:
        if isinstance(item, str):
            yield item, length
        else:
            scale, times, body, ending = item
            yield from play(body * times, length * scale)
            yield from play(ending)


@given(st.text())
def test_grammar_drum_score(text):
    try:
        score = phrase(re.findall(r"[a-z]+|\S", text))
    except SyntaxError:
        return
    assert sum(length for _, length in play(score)) == sum(map(beats, score))
