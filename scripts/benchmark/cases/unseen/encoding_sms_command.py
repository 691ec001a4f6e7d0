"""A text-message gateway checks that a transfer has an amount, but not that it has a payee."""

from hypothesis import given
from hypothesis import strategies as st

UCS2 = 0x08


def message(line):
    try:
        unit = bytes.fromhex(line)
        if len(unit) < 2 or unit[0] != UCS2:
            return ""
        return unit[2 : 2 + unit[1]].decode("utf-16-be")
    except ValueError:
        return ""


def handle(line):
    words = message(line).split()
    if words == ["HELP"]:
        return "SEND amount payee"
    if len(words) >= 2 and words[0] == "SEND" and words[1].isdecimal():
        return f"sent {words[1]} to {words[2]}"
    return "not understood"


@given(st.text())
def test_encoding_sms_command(line):
    assert handle(line)
