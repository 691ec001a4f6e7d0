"""A coarse description of a call, by which variants of one bug are told apart."""

from fuzzbridge.findings.finding import Call, Tree
from fuzzbridge.findings.values import literals, recipes
from fuzzbridge.findings.values.tree import children, kind_of, trees_of


def shape(call: Call) -> str:
    """The sorted set of leaf types, such as "None, int", then a state machine's set of rules."""
    leaves: set[str] = set()
    pending = trees_of(call)
    while pending:
        tree = pending.pop()
        if leaf := _leaf_type(tree):
            leaves.add(leaf)
        else:
            pending.extend(children(tree))
    types = ", ".join(sorted(leaves))
    if call.machine is None:
        return types
    return f"{types}; rules: {', '.join(sorted({step.rule for step in call.steps}))}"


def _leaf_type(tree: Tree) -> str | None:
    kind = kind_of(tree)
    if kind == "literal":
        return "None" if tree is None else type(literals.decode(tree)).__name__
    if kind == "opaque":
        return str(tree["type"])
    if kind in ("enum", "name") or (
        kind in ("call", "new") and (tree[kind] in recipes.IMMUTABLE or not list(children(tree)))
    ):
        return str(tree[kind]).partition(":")[2]
    return None
