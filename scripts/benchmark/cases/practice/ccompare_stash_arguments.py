"""Two options of a stash command each remove the same step from its plan."""

from hypothesis import given
from hypothesis import strategies as st

SWITCHES = frozenset(["--quiet", "--keep-index", "--include-untracked", "--patch"])
SCOPES = {
    ("index", "worktree"): [],
    ("index",): ["reset worktree"],
    ("worktree",): ["save index", "reset index"],
}


def plan(argv):
    if argv[:2] != ["stash", "push"]:
        return None
    steps = ["save index", "save worktree", "reset index", "reset worktree"]
    scope = ("index", "worktree")
    for argument in set(argv[2:]) - SWITCHES:
        if argument.removeprefix("--only=") == argument:
            return None
    for argument in argv[2:]:
        if argument not in SWITCHES:
            scope = tuple(argument.removeprefix("--only=").split(","))
    if scope not in SCOPES:
        return None
    switches = SWITCHES.intersection(argv)
    if switches >= {"--patch", "--include-untracked"}:
        return None
    steps = [step for step in steps if step not in SCOPES[scope]]
    if not switches.isdisjoint(["--keep-index"]):
        steps.remove("reset index")
    return steps


@given(st.lists(st.text()))
def test_ccompare_stash_arguments(argv):
    plan(argv)
