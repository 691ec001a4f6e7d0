"""The grammar of value trees. docs/formats.md describes each node."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fuzzbridge import limits
from fuzzbridge.findings.finding import Call, Tree
from fuzzbridge.findings.values import literals

FUNCTION_KINDS = ("plain", "pure", "coroutine", "generator", "async generator")


def _is_text(part: Any) -> bool:
    return isinstance(part, str)


def _is_count(part: Any) -> bool:
    return type(part) is int and part >= 0


def _is_name(part: Any) -> bool:
    return isinstance(part, str) and part.count(":") == 1


def _is_list(part: Any) -> bool:
    return isinstance(part, list)


def _is_mapping(part: Any) -> bool:
    return isinstance(part, dict)


def _is_pairs(part: Any) -> bool:
    return _is_list(part) and all(_is_list(pair) and len(pair) == 2 for pair in part)


def _is_method_calls(part: Any) -> bool:
    return _is_pairs(part) and all(_is_text(method) for method, _ in part)


def _is_anything(part: Any) -> bool:
    return True


_Parts = dict[str, Callable[[Any], bool]]

# The parts that each kind of node must have. The first one names the kind.
_REQUIRED: dict[str, _Parts] = {
    "list": {"list": _is_list},
    "tuple": {"tuple": _is_list},
    "set": {"set": _is_list},
    "frozenset": {"frozenset": _is_list},
    "dict": {"dict": _is_pairs},
    "name": {"name": _is_name},
    "enum": {"enum": _is_name, "member": _is_text},
    "call": {"call": _is_name},
    "new": {"new": _is_name},
    "opaque": {"opaque": _is_text, "type": _is_text},
    "ref": {"ref": _is_count},
    "variable": {"variable": _is_text},
    "given": {"given": lambda part: part in ("data", "runner")},
    "seed": {"seed": _is_count},
    "pick": {"pick": _is_count, "value": _is_anything},
    "random": {"random": _is_method_calls},
    "function": {"function": lambda part: part in FUNCTION_KINDS, "returns": _is_list},
}
_OBJECT_PARTS: _Parts = {
    "args": _is_list,
    "kwargs": _is_mapping,
    "items": _is_list,
    "pairs": _is_pairs,
    "attributes": _is_mapping,
    "state": _is_anything,
}


def kind_of(tree: Tree) -> str:
    """The node's tag, or "literal"."""
    if literals.is_literal(tree):
        return "literal"
    if isinstance(tree, list):
        return "list"
    return next((part for part in tree if part in _REQUIRED), "")


def elements(tree: Tree) -> list[Tree]:
    """The contents of a list, tuple, set or frozenset node."""
    return tree if isinstance(tree, list) else tree[kind_of(tree)]


def children(tree: Tree) -> Iterator[Tree]:
    if isinstance(tree, list):
        yield from tree
    elif not literals.is_literal(tree):
        for part, content in tree.items():
            if part in ("list", "tuple", "set", "frozenset", "args", "items", "returns"):
                yield from content
            elif part in ("dict", "pairs"):
                yield from (side for pair in content for side in pair)
            elif part in ("kwargs", "attributes"):
                yield from content.values()
            elif part == "random":
                yield from (result for _, result in content)
            elif part in ("state", "value"):
                yield content


def walk(trees: Iterable[Tree]) -> Iterator[Tree]:
    """Every node once. References are not followed."""
    pending = list(trees)
    while pending:
        yield (tree := pending.pop())
        pending.extend(children(tree))


def trees_of(call: Call) -> list[Tree]:
    return [
        *call.arguments.values(),
        *(draw.value for draw in call.draws),
        *(tree for step in call.steps for tree in step.arguments.values()),
    ]


def shared_nodes(trees: Iterable[Tree]) -> dict[int, Tree]:
    """The nodes that references point to, by number."""
    return {node["id"]: node for node in walk(trees) if isinstance(node, dict) and "id" in node}


def validate(trees: list[Tree]) -> None:
    """Raise ValueError unless these are the well-formed trees of one call."""
    numbers: set[int] = set()
    references: set[int] = set()
    pending = [(tree, 0) for tree in trees]
    while pending:
        tree, depth = pending.pop()
        if depth > limits.VALUE_DEPTH:
            raise ValueError(f"a value is nested more than {limits.VALUE_DEPTH} deep")
        if isinstance(tree, dict):
            _validate_node(tree)
            if "ref" in tree:
                references.add(tree["ref"])
            if "id" in tree:
                if tree["id"] in numbers:
                    raise ValueError("two values have the same id")
                numbers.add(tree["id"])
        pending.extend((child, depth + 1) for child in children(tree))
    if not references <= numbers:
        raise ValueError("a value refers to one that is not there")


def _validate_node(node: dict[str, Any]) -> None:
    kind = kind_of(node)
    if kind == "literal" and len(node) == 1:
        literals.decode(node)
        return
    if kind not in _REQUIRED:
        raise ValueError("a value is of no known kind")
    allowed = _REQUIRED[kind] | (_OBJECT_PARTS if kind in ("call", "new") else {})
    if kind == "opaque":
        allowed["built"] = _is_text
    if kind != "ref":
        allowed["id"] = _is_count
    if not _REQUIRED[kind].keys() <= node.keys() <= allowed.keys() or not all(
        allowed[part](content) for part, content in node.items()
    ):
        raise ValueError(f'a "{kind}" value is malformed')
