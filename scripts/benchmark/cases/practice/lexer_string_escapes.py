"""A string lexer takes any six hex digits in a wide escape, even past the last code point."""

from string import hexdigits

from hypothesis import given
from hypothesis import strategies as st

SIMPLE = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}


def literals(source):
    state, text, digits = "code", "", ""
    for character in source:
        if state == "code":
            if character == '"':
                state, text = "string", ""
        elif state == "string":
            if character == '"':
                state = "code"
                yield text
            elif character == "\\":
                state = "escape"
            else:
                text += character
        elif state == "escape" and character in SIMPLE:
            state, text = "string", text + SIMPLE[character]
        elif state == "escape" and character == "u":
            state = "brace"
        elif state == "brace" and character == "{":
            state, digits = "digits", ""
        elif state == "digits" and character in hexdigits and len(digits) < 6:
            digits += character
        elif state == "digits" and character == "}" and digits:
            state, text = "string", text + chr(int(digits, 16))
        else:
            return


@given(st.text())
def test_lexer_string_escapes(source):
    list(literals(source))
