"""Whether a saved input still makes the values that it made when it was saved."""

from fuzzbridge.findings.finding import Call, Tree

# Generated functions and generators log what the test asked of them, which a fix may change.
_LOGS = ("returns", "random")


def continues(saved: Call, current: Call, *, cut_short: bool = False) -> bool:
    """A test that no longer fails may go on to further draws and steps, or draw less.

    Only a state machine that was `cut_short` by a failure may leave steps out.
    """
    draws = zip(saved.draws, current.draws, strict=False)
    steps = zip(saved.steps, current.steps, strict=False)
    return (
        _same(saved.arguments, current.arguments)
        and all(_without_logs(old.value) == _without_logs(new.value) for old, new in draws)
        and (cut_short or len(current.steps) >= len(saved.steps))
        and all(old.rule == new.rule and _same(old.arguments, new.arguments) for old, new in steps)
    )


def _same(saved: dict[str, Tree], current: dict[str, Tree]) -> bool:
    return saved.keys() == current.keys() and all(
        _without_logs(saved[name]) == _without_logs(current[name]) for name in saved
    )


def _without_logs(tree: Tree) -> Tree:
    if isinstance(tree, dict):
        return {key: _without_logs(part) for key, part in tree.items() if key not in _LOGS}
    # Types count: 1, 1.0 and True are equal in Python.
    return [_without_logs(part) for part in tree] if isinstance(tree, list) else repr(tree)
