"""Changes the value that a decoder made of a part of the input, and encodes it again."""

import datetime
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element

from fuzzbridge.choices.domains import (
    Alphabet,
    Binaries,
    Booleans,
    Domain,
    Floats,
    Integers,
    Texts,
    as_text,
)
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.plain import plain
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate import hints
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.decodings import Decoding, attempt
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent

_DOMAINS: dict[type, Domain] = {
    bool: Booleans(),
    int: Integers(),
    float: Floats(),
    str: Texts(Alphabet(((0, 0xD7FF), (0xE000, 0x10FFFF))), 0, 4096),
    bytes: Binaries(0, 4096),
}
_MOMENTS = (datetime.date, datetime.time, datetime.datetime)
_DEEPEST = 3


def distinct(decodings: list[Decoding]) -> tuple[list[Decoding], list[Decoding]]:
    """Without those that change nothing, or that only do the work of one that called them.

    The second list has those of them whose result no other one reads.
    """
    kept: dict[tuple[str, str], tuple[Decoding, str | None]] = {}
    for decoding in decodings:
        raw, value = as_text(decoding.raw), attempt(decoding.decode, decoding.raw)
        spelled = attempt(as_text, value[0]) if value else []
        text = spelled[0] if spelled and type(value[0]) in (str, bytes) else None
        if not raw or text != raw:
            kept.setdefault((raw, str(spelled)), (decoding, text))
    read, every = {raw for raw, _ in kept}, [each for each, _ in kept.values()]
    return every, [each for each, text in kept.values() if text not in read] or every


def recode(
    context: MutationContext, parent: Parent, decoding: Decoding, comparison: Comparison | None
) -> list[Choice] | None:
    def changed(value: Any) -> Any:
        is_tree = type(value) in (dict, list, Element) or value is None
        if context.random() < (0.6 if is_tree else 0.1):
            return _reshaped(context, parent, value, comparison)
        inner = _as_parent(value, parent)
        leaves = inner.choices.copy()
        if not (comparison and hints.follow(context, inner, leaves, comparison)):
            leaves = mutate(context, inner)
        return _with_leaves(value, leaves)

    return _through(context, parent, decoding, changed, _DEEPEST)


def _through(
    context: MutationContext,
    parent: Parent,
    decoding: Decoding,
    change: Callable[[Any], Any],
    depth: int,
) -> list[Choice] | None:
    """What was decoded may itself have come out of another decoder."""
    if not (values := decoding.values()):
        return None
    if not (raws := attempt(lambda value: decoding.encode(change(value)), context.pick(values))):
        return None
    old, new, choices = as_text(decoding.raw), as_text(raws[0]), parent.choices.copy()
    others = [other for other in parent.decodings if other.raw != decoding.raw] if depth else []
    is_held = any(old in as_text(choices[at]) for at in parent.texts)
    is_direct = not others or (is_held if old else context.random() < 0.5)
    if is_direct and hints.replace_text(context, parent, choices, old, new):
        return choices

    def substituted(value: Any) -> Any:
        inner = _as_parent(value, parent)
        leaves = inner.choices.copy()
        if not hints.replace_text(context, inner, leaves, old, new):
            raise LookupError
        return _with_leaves(value, leaves)

    for other in context.fresh.generator.sample(others, min(len(others), 3)):
        if found := _through(context, parent, other, substituted, depth - 1):
            return found
    return None


def _as_parent(value: Any, outer: Parent) -> Parent:
    leaves: list[Choice] = []
    _mapped(value, lambda leaf: leaves.append(leaf) or leaf)  # type: ignore[func-returns-value]
    return Parent(Record(leaves, [_DOMAINS[type(leaf)] for leaf in leaves]), outer.comparisons)


def _with_leaves(value: Any, leaves: list[Choice]) -> Any:
    new = iter(leaves)
    return _mapped(value, lambda old: _DOMAINS[type(old)].bend(next(new)))


def _mapped(value: Any, leaf: Callable[[Any], Any]) -> Any:
    kind = type(value)
    if kind in _DOMAINS:
        return leaf(value)
    if kind is dict:
        return {_mapped(key, leaf): _mapped(each, leaf) for key, each in value.items()}
    if kind in (list, tuple, set):
        return kind(_mapped(each, leaf) for each in value)
    if kind in _MOMENTS:
        return kind(*_mapped(plain(value), leaf))
    if kind is Element:
        element = Element(leaf(value.tag), _mapped(value.attrib, leaf))
        element.text, element[:] = leaf(value.text or ""), _mapped(list(value), leaf)
        return element
    if kind.__name__ == "Decimal":
        return kind(str(leaf(float(value))))
    if kind.__name__ == "UUID":
        return kind(int=leaf(value.int))
    return kind(leaf(int(value))) if hasattr(kind, "__int__") else value


def _reshaped(
    context: MutationContext, parent: Parent, value: Any, comparison: Comparison | None
) -> Any:
    """With one node added, replaced or taken away. `value` is ours to change."""
    root = [value]
    nodes: list[Any] = [root]
    for node in nodes:
        children = node.values() if type(node) is dict else node
        nodes += [child for child in children if type(child) in (dict, list, Element)]
    node, roll = context.pick(nodes), context.random()
    lookups = [each for each in parent.comparisons if each.test is Test.IN]
    words = [each.left for each in lookups if type(each.left) is str and roll > 0.2]
    word = context.pick(words or context.fresh.dictionary.words or [""])
    if type(node) is Element:
        node.set(word, "0") if context.random() < 0.4 else node.append(Element(word))
        return value
    lookups = [comparison] if comparison in lookups and roll < 0.5 else lookups
    # The keys that were asked for, each with a dictionary that it may have been asked of.
    asked = [(n, c.left) for n in nodes if type(n) is dict for c in lookups if tuple(n) == c.right]
    if asked and roll < 0.75:
        node, key = context.pick([(n, key) for n, key in asked if key not in n] or asked)
        node[key] = _sample(context, comparison)
    elif node is not root and (not node or context.random() < 0.4):
        if type(node) is dict:
            node[word] = _sample(context, comparison)
        else:
            node += [context.pick([_sample(context, comparison), *node[-1:]])] * context.pick(
                (1, 1, 4)
            )
    else:
        key = context.pick(list(node) if type(node) is dict else range(len(node)))
        if node is not root and context.random() < 0.2:
            del node[key]
        else:
            node[key] = _sample(context, comparison)
    return root[0]


def _sample(context: MutationContext, comparison: Comparison | None) -> Any:
    fresh = context.fresh
    if comparison and comparison.test is not Test.IN and context.random() < 0.7:
        return comparison.right
    scalar = fresh.choice(_DOMAINS[context.pick((bool, int, int, float, str, str))])
    return context.pick(({}, [], [{}], [scalar], None, scalar, scalar, scalar))
