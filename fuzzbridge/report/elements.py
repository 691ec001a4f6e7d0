"""Builds the page as a tree, so that no text can become markup."""

from xml.etree.ElementTree import Element

from fuzzbridge.findings.values.text import visible


def element(tag: str, /, *content: Element | str, **attributes: object) -> Element:
    """Text comes before children. In attribute names `_` stands for `-`; a last one is dropped."""
    names = (name.rstrip("_").replace("_", "-") for name in attributes)
    node = Element(tag, dict(zip(names, map(str, attributes.values()), strict=True)))
    node.text = visible("".join(part for part in content if isinstance(part, str)))
    node.extend([part for part in content if not isinstance(part, str)])
    return node
