"""A schedule lexer lets the hour 24 through to a constructor that refuses it."""

import re
from datetime import time

from hypothesis import given
from hypothesis import strategies as st

TOKENS = [
    ("space", re.compile(r" +")),
    ("every", re.compile(r"every\b")),
    ("at", re.compile(r"at\b")),
    ("clock", re.compile(r"(?:[01][0-9]|2[0-4]):[0-5][0-9]")),
    ("period", re.compile(r"[1-9][0-9]?(?:days|weeks)\b")),
    ("weekday", re.compile(r"(?:mon|tue|wed|thu|fri)\b")),
]
FOLLOWS = {
    "": {"every"},
    "every": {"period", "weekday"},
    "period": {"at"},
    "weekday": {"at"},
    "at": {"clock"},
}


def tokens(text):
    at = 0
    while at < len(text):
        for kind, pattern in TOKENS:
            if found := pattern.match(text, at):
                break
        else:
            return
        at = found.end()
        if kind != "space":
            yield kind, found.group()


def start_time(text):
    previous = ""
    for kind, word in tokens(text):
        if kind not in FOLLOWS[previous]:
            return None
        if kind == "clock":
            return time(int(word[:2]), int(word[3:]))
        previous = kind
    return None


@given(st.text())
def test_lexer_schedule_tokens(text):
    start_time(text)
