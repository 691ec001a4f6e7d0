"""A deployment template's lexer keeps one brace count for all its nested interpolations."""

from hypothesis import given
from hypothesis import strategies as st


def tokens(text):
    modes, braces, at = ["text"], 0, 0
    while at < len(text):
        character, width = text[at], 1
        if modes[-1] != "code":
            if text.startswith("$${{", at):
                width = 4
            elif text.startswith("${{", at):
                modes.append("code")
                braces, width = 0, 3
                yield "open", "interpolation"
            elif modes[-1] == "string" and character == "\\":
                width = 2
            elif modes[-1] == "string" and character == '"':
                modes.pop()
                yield "close", "string"
        elif character == '"':
            modes.append("string")
            yield "open", "string"
        elif character == "{":
            braces += 1
            yield "open", "map"
        elif character == "}" and braces:
            braces -= 1
            yield "close", "map"
        elif text.startswith("}}", at):
            modes.pop()
            width = 2
            yield "close", "interpolation"
        elif character.isalnum() or character in " .,:":
            yield "code", character
        else:
            yield "error", character
            return
        at += width


@given(st.text())
def test_lexer_manifest_template(text):
    opened = []
    for kind, value in tokens(text):
        if kind == "open":
            opened.append(value)
        elif kind == "close":
            assert opened.pop() == value
