"""A terminal's true-colour sequence is checked for one parameter fewer than it needs."""

import re

from hypothesis import given
from hypothesis import strategies as st

TOKEN = re.compile(
    rb"(?P<mode>\x1b\[\?1049[hl])"
    rb"|\x1b\[(?P<style>[0-9]{1,3}(?:;[0-9]{1,3})*)m"
    rb"|(?P<text>[^\x1b]+)"
)


def colours(output):
    alternate, found = False, []
    for token in TOKEN.finditer(output):
        if token.lastgroup == "mode":
            alternate = token[0].endswith(b"h")
        elif token.lastgroup == "style" and alternate:
            numbers = [int(number) for number in token["style"].split(b";")]
            if numbers[:2] == [38, 2] and len(numbers) >= 4:
                found.append((numbers[2], numbers[3], numbers[4]))
            elif 30 <= numbers[0] <= 37:
                found.append(numbers[0] - 30)
    return found


@given(st.binary())
def test_lexer_terminal_colour(output):
    colours(output)
