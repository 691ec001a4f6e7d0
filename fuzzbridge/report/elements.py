"""Builds the page as a tree, so that no text can become markup."""

import hashlib
from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

from fuzzbridge.findings.values.text import visible


def element(tag: str, /, *content: Element | str, **attributes: object) -> Element:
    """Text comes before children. In attribute names `_` stands for `-`; a last one is dropped."""
    names = (name.rstrip("_").replace("_", "-") for name in attributes)
    node = Element(tag, dict(zip(names, map(str, attributes.values()), strict=True)))
    node.text = visible("".join(part for part in content if isinstance(part, str)))
    node.extend([part for part in content if not isinstance(part, str)])
    return node


def badge(text: str, status: str) -> Element:
    return element("span", text, class_=f"badge {status}")


def block(lines: Iterable[str], role: str) -> Element:
    return element("pre", *(element("span", line) for line in lines), class_=role)


def anchor(*names: str) -> str:
    """An id that stays the same from one page of a run to the next."""
    return "id-" + hashlib.sha256(ascii(names).encode()).hexdigest()[:12]


def markup(node: Element) -> str:
    return tostring(node, "unicode", method="html")
