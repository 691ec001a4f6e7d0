"""Where the values of two calls differ."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from fuzzbridge.findings.finding import Call, Tree
from fuzzbridge.findings.values.text import render
from fuzzbridge.findings.values.tree import kind_of


class Difference(NamedTuple):
    path: str
    """Such as `rows[0].name`."""
    before: str
    after: str


def difference(one: Call, other: Call) -> Difference | None:
    """The smallest part that holds all of it. None if there is no such part."""
    first, second = dict(_roots(one)), dict(_roots(other))
    # What is drawn later depends on how far the test gets.
    changed = [name for name in first if name in second and first[name] != second[name]]
    rules = [[step.rule for step in call.steps] for call in (one, other)]
    if len(changed) != 1 or rules[0] != rules[1][: len(rules[0])]:
        return None
    path, before, after = changed[0], first[changed[0]], second[changed[0]]
    while kind_of(before) == kind_of(after):
        parts, others = dict(_parts(before)), dict(_parts(after))
        steps = [step for step in parts if parts[step] != others.get(step)]
        if parts.keys() != others.keys() or len(steps) != 1:
            break
        path, before, after = path + steps[0], parts[steps[0]], others[steps[0]]
    return Difference(path, render(before), render(after))


def _roots(call: Call) -> Iterator[tuple[str, Tree]]:
    # A harness's bytes say less than the values that it takes from them.
    is_consumed = any(
        (draw.label or "").startswith(("Consume", "PickValue")) for draw in call.draws
    )
    yield from () if is_consumed else call.arguments.items()
    yield from ((f"draw {number}", draw.value) for number, draw in enumerate(call.draws, 1))
    for number, step in enumerate(call.steps, 1):
        yield from ((f"step {number}'s {name}", tree) for name, tree in step.arguments.items())


def _parts(tree: Tree) -> Iterator[tuple[str, Tree]]:
    match kind_of(tree):
        case "list" | "tuple" as kind:
            members = tree if isinstance(tree, list) else tree[kind]
            yield from ((f"[{at}]", each) for at, each in enumerate(members))
        case "dict":
            yield from ((f"[{render(key)}]", value) for key, value in tree["dict"])
        case "call" | "new":
            named = tree.get("kwargs", {}) | tree.get("attributes", {})
            rest = {key: part for key, part in tree.items() if key not in ("kwargs", "attributes")}
            yield from ((f".{name}", each) for name, each in named.items())
            # A difference in these has no name, and so stops the descent.
            yield json.dumps(rest), None
