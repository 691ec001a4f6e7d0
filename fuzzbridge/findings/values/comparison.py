"""Whether a saved input still makes the values that it made when it was saved."""

from fuzzbridge.findings.finding import Call, Tree

# Generated functions and generators log what the test asked of them, which a fix may change.
# The source of what built a value changes with its formatting.
_LOGS = ("returns", "random", "built")


def continues(
    saved: Call, current: Call, *, cut_short: bool = False, again: Call | None = None
) -> bool:
    """A test that no longer fails may go on to further draws and steps, or draw less.

    Only a state machine that was `cut_short` by a failure may leave steps out. What differs when
    the same choices are run `again`, as a random id or the time does, is not compared.
    """
    again = again or current
    draws = zip(saved.draws, current.draws, again.draws, strict=False)
    steps = zip(saved.steps, current.steps, again.steps, strict=False)
    return (
        _same_by_name(saved.arguments, current.arguments, again.arguments)
        and all(_same(*(draw.value for draw in each)) for each in draws)
        and (cut_short or len(current.steps) >= len(saved.steps))
        and all(
            old.rule == new.rule and _same_by_name(old.arguments, new.arguments, other.arguments)
            for old, new, other in steps
        )
    )


def _same_by_name(saved: dict[str, Tree], current: dict[str, Tree], again: dict[str, Tree]) -> bool:
    return saved.keys() == current.keys() and all(
        _same(saved[name], current[name], again.get(name, current[name])) for name in saved
    )


def _same(saved: Tree, current: Tree, again: Tree) -> bool:
    if isinstance(current, dict | list):
        if type(saved) is not type(current):
            return False
        saved, current = _parts(saved), _parts(current)
        return _same_by_name(
            saved, current, _parts(again) if isinstance(again, dict | list) else {}
        )
    # Types count: 1, 1.0 and True are equal in Python.
    return repr(saved) == repr(current) or repr(current) != repr(again)


def _parts(tree: Tree) -> dict[str, Tree]:
    if isinstance(tree, list):
        return {str(at): part for at, part in enumerate(tree)}
    return {key: part for key, part in tree.items() if key not in _LOGS}
