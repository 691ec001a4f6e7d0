"""Keeps the user's text from acting on whatever shows it."""

import re

from fuzzbridge.findings.values.text import visible

LOG_COMMAND_BRACKET = re.compile(r"(##\w*)\[")
"""GitHub, Azure and TeamCity obey `##[`, `##vso[` and `##teamcity[` anywhere in a line."""

_LEADING_COLONS = re.compile(r"^( *):(?=:)")


def visible_lines(text: str) -> list[str]:
    return [visible(line) for line in text.split("\n")]


def log_line(text: str) -> str:
    """A line that no CI runner takes for a command. A string literal in it keeps its value."""
    return LOG_COMMAND_BRACKET.sub(r"\1\\x5b", _LEADING_COLONS.sub(r"\1\\x3a", visible(text)))


def elide(text: str, limit: int) -> str:
    """The text, with all but `limit` characters taken from its middle."""
    marker = f" <... {len(text) - limit:,} characters ...> "
    if len(text) <= limit + len(marker):
        return text
    head = limit * 2 // 3
    return text[:head] + marker + text[head - limit :]
