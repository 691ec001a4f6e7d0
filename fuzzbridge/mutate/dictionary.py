"""Values worth trying: the subject's constants, operands that it compared, the user's words."""

import re
from typing import Any

_LONGEST_WORD = 64
_MOST_ENTRIES = 4096


class Dictionary:
    def __init__(self) -> None:
        self.words: list[str] = []
        """Bytes stand here as Latin-1 text."""
        self.tokens: list[str] = []
        """The words that the program has been seen to look for, where others are only messages."""
        self.separators: list[str] = []
        """The tokens at which it has been seen to cut a text."""
        self._tokens: set[Any] = set()
        self.numbers: list[int | float] = []
        self.patterns: list[re.Pattern[Any]] = []
        self._known: set[tuple[type, Any]] = set()

    def learn_token(self, value: str | bytes) -> None:
        if value not in self._tokens and len(self.tokens) < _MOST_ENTRIES:
            self._tokens.add(value)
            if 0 < len(value) <= _LONGEST_WORD:
                self.tokens.append(value.decode("latin-1") if isinstance(value, bytes) else value)

    def learn_separator(self, text: str) -> None:
        if 0 < len(text) < 4 and len(self.separators) < 16 and text not in self.separators:
            self.separators += [text] * (not text.isalnum())

    def holds(self, value: Any) -> bool:
        if isinstance(value, bytes):
            value = value.decode("latin-1")
        return (type(value), value) in self._known

    def learn(self, value: Any) -> None:
        """Add a value that the subject uses, unless it reads as a message or a docstring."""
        if isinstance(value, bytes):
            value = value.decode("latin-1")
        if not isinstance(value, str) or (len(value) <= _LONGEST_WORD and value.count(" ") < 3):
            self.add(value)

    def add(self, value: Any) -> None:
        if isinstance(value, bytes):
            value = value.decode("latin-1")
        entries: list[Any]
        if isinstance(value, str):
            entries = self.words
        else:
            entries = self.patterns if isinstance(value, re.Pattern) else self.numbers
        if value != "" and len(entries) < _MOST_ENTRIES and (type(value), value) not in self._known:
            self._known.add((type(value), value))
            entries.append(value)
