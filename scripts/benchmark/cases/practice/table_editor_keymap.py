"""One entry deep in an editor's key map names a command that was renamed."""

from hypothesis import given
from hypothesis import strategies as st

CONTROL, ALT = 1, 4
KEYMAP = {
    (CONTROL, 83): "save",
    (CONTROL, 88): {
        (CONTROL, 70): "open",
        (0, 86): {
            (0, 68): "diff",
            (ALT, 66): {
                (0, 76): "list",
                (0, 82): {(0, 73): "rebase", (CONTROL, 65): {(0, 89): "abort", (0, 78): "list"}},
            },
        },
    },
}
COMMANDS = {"save": 1, "open": 2, "diff": 3, "list": 4, "rebase": 5, "abort_rebase": 6}


def dispatch(presses):
    level, actions = KEYMAP, []
    for press in presses:
        level = level.get(press, KEYMAP)
        if isinstance(level, str):
            actions.append(COMMANDS[level])
            level = KEYMAP
    return actions


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 255))))
def test_table_editor_keymap(presses):
    dispatch(presses)
