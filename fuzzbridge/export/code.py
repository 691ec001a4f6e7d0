"""Python expressions, laid out to fit a line where they can."""

import keyword
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

WIDTH = 88
INDENT = "    "


class CannotExport(Exception):
    """The finding cannot be written as a test, and the message says why."""


@dataclass(frozen=True)
class Group:
    opening: str
    parts: list["Code"]
    closing: str
    is_tuple: bool = False

    @cached_property
    def line(self) -> str:
        comma = "," if self.is_tuple and len(self.parts) == 1 else ""
        return f"{self.opening}{', '.join(map(one_line, self.parts))}{comma}{self.closing}"


Code: TypeAlias = str | Group


def one_line(code: Code) -> str:
    return code if isinstance(code, str) else code.line


def prefixed(prefix: str, code: Code) -> Code:
    if isinstance(code, str):
        return prefix + code
    return Group(prefix + code.opening, code.parts, code.closing, code.is_tuple)


def call(function: str, *arguments: Code) -> Group:
    return Group(f"{function}(", list(arguments), ")")


def keywords(arguments: dict[str, Code]) -> list[Code]:
    return [
        prefixed(f"{name}=", code)
        if is_plain_name(name) and name.isascii()
        else Group("**{", [prefixed(f"{quoted(name)}: ", code)], "}")
        for name, code in arguments.items()
    ]


def quoted(text: str | bytes) -> str:
    """A literal in pure ASCII. Text enters generated code through here, or not at all."""
    literal = ascii(text)
    return literal if '"' in literal or "\\'" in literal else literal.replace("'", '"')


def is_plain_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def dotted(name: str) -> str:
    if not all(map(is_plain_name, name.split("."))):
        raise CannotExport(f"{name!a} cannot be imported by name")
    return name


def lines(code: Code, indent: str = "") -> list[str]:
    if isinstance(code, str) or len(indent + code.line) < WIDTH or not code.parts:
        return [indent + one_line(code)]
    rows = [indent + code.opening]
    for part in code.parts:
        rows += lines(part, indent + INDENT)
        rows[-1] += ","
    return [*rows, indent + code.closing]
