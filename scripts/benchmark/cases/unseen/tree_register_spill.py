"""A code generator spills to a single scratch slot, which a nested spill overwrites."""

import operator

from hypothesis import given
from hypothesis import strategies as st

REGISTERS = 4
OPERATIONS = {"+": operator.add, "-": operator.sub, "^": operator.xor}


def emit(tree):
    """Return the stack code for a tree and the number of registers that it wants."""
    if isinstance(tree, int):
        return [tree], 1
    (left, wants_left), (right, wants_right) = emit(tree[1]), emit(tree[2])
    wants = max(wants_left, wants_right) + (wants_left == wants_right)
    finish = [tree[0]]
    if wants_right > wants_left:
        left, right, finish = right, left, ["swap", tree[0]]
    if min(wants_left, wants_right) >= REGISTERS:
        return [*left, "spill", *right, "reload", "swap", *finish], wants
    return [*left, *right, *finish], wants


def execute(code):
    stack, scratch = [], None
    for step in code:
        if step == "spill":
            scratch = stack.pop()
        elif step == "swap":
            stack[-2:] = stack[-1], stack[-2]
        elif step in OPERATIONS:
            stack[-2:] = [OPERATIONS[step](*stack[-2:])]
        else:
            stack.append(scratch if step == "reload" else step)
        assert len(stack) <= REGISTERS
    return stack[0]


def evaluate(tree):
    if isinstance(tree, int):
        return tree
    return OPERATIONS[tree[0]](evaluate(tree[1]), evaluate(tree[2]))


symbols = st.sampled_from(sorted(OPERATIONS))


@given(st.recursive(st.integers(0, 255), lambda operand: st.tuples(symbols, operand, operand)))
def test_tree_register_spill(tree):
    assert execute(emit(tree)[0]) == evaluate(tree)
