"""Where a saved input no longer makes the values that it made when it was saved."""

from typing import TypeAlias

from fuzzbridge.findings.finding import Call, Tree

Part: TypeAlias = tuple[str | int, ...]
"""The way from a call to something in its values."""

# Generated functions and generators log what the test asked of them, which a fix may change.
# The source of what built a value changes with its formatting.
_LOGS = ("returns", "random", "built")


def other_parts(saved: Call, current: Call, *, cut_short: bool = True) -> dict[Part, Tree]:
    """What is there now. A test that no longer fails may go on to further draws, or draw less.

    Only a state machine that was `cut_short` by a failure may leave steps out.
    """
    parts = _by_name(saved.arguments, current.arguments, ("arguments",))
    for at, (old, new) in enumerate(zip(saved.draws, current.draws, strict=False)):
        parts |= _in_tree(old.value, new.value, ("draws", at))
    for at, (was, now) in enumerate(zip(saved.steps, current.steps, strict=False)):
        if was.rule == now.rule:
            parts |= _by_name(was.arguments, now.arguments, ("steps", at))
        else:
            parts["steps", at] = now.rule
    if not cut_short and len(current.steps) < len(saved.steps):
        parts["steps",] = None
    return parts


def _by_name(saved: dict[str, Tree], current: dict[str, Tree], part: Part) -> dict[Part, Tree]:
    if saved.keys() != current.keys():
        return {part: current}
    parts: dict[Part, Tree] = {}
    for name, tree in saved.items():
        parts |= _in_tree(tree, current[name], (*part, name))
    return parts


def _in_tree(saved: Tree, current: Tree, part: Part) -> dict[Part, Tree]:
    if isinstance(saved, dict | list) and type(saved) is type(current):
        return _by_name(_children(saved), _children(current), part)
    # Types count: 1, 1.0 and True are equal in Python.
    return {} if repr(saved) == repr(current) else {part: current}


def _children(tree: Tree) -> dict[str, Tree]:
    if isinstance(tree, list):
        return {str(at): child for at, child in enumerate(tree)}
    return {key: child for key, child in tree.items() if key not in _LOGS}
