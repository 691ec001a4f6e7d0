"""Target ids, and the prefixes and patterns that stand for several of them."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

_SEPARATORS = ("/", "::", "[", "#", "~")
_SUFFIXES = re.compile(r"(~\d+)?(#\d+)?$")


class TargetId(NamedTuple):
    """pytest's node id, from the project's root.

    `~2` follows the second of two tests that share a node id, and `#2` stands for the second
    property that one test calls.
    """

    path: str
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        path, _, name = text.partition("::")
        return cls(path, name)

    def __str__(self) -> str:
        return f"{self.path}::{self.name}" if self.name else self.path

    @property
    def node_name(self) -> str:
        """What pytest calls it."""
        return _SUFFIXES.sub("", self.name, count=1)

    @property
    def function(self) -> str:
        return self.node_name.partition("[")[0].rpartition("::")[2]

    def split_call(self) -> tuple["TargetId", int]:
        """Its test, and which of that test's properties it is, from 1."""
        test, mark, number = self.name.rpartition("#")
        return (
            (TargetId(self.path, test), int(number)) if mark and number.isdecimal() else (self, 1)
        )


def is_under(target_id: str, prefix: str) -> bool:
    """Whether `prefix` is the id itself, or its folder, file, class or unparametrized name."""
    return target_id == prefix or target_id.startswith(tuple(prefix + s for s in _SEPARATORS))


def matches(target_id: str, pattern: str) -> bool:
    """Like `is_under`, with `*` standing for any text. Brackets and `?` are literal."""
    pattern = pattern.removeprefix("./").removesuffix("/")
    globs = [pattern, *(f"{pattern}{separator}*" for separator in _SEPARATORS)]
    return any(
        fnmatchcase(target_id, glob.replace("[", "[[]").replace("?", "[?]")) for glob in globs
    )
