"""A simplifier keeps the wrong sign when it subtracts two affine terms with a shared factor."""

import operator

from hypothesis import given
from hypothesis import strategies as st

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def evaluate(tree):
    if isinstance(tree, int):
        return tree
    symbol, left, right = tree
    return OPERATORS[symbol](evaluate(left), evaluate(right))


def simplify(tree):
    if isinstance(tree, int):
        return tree
    tree = tree[0], simplify(tree[1]), simplify(tree[2])
    match tree:
        case ("*", 1, other) | ("+", 0, other):
            return other
        case ("-", ("+", ("*", a, tuple(k)), b), ("+", ("*", c, m), d)) if k == m and a != c:
            return "+", ("*", ("-", a, c), k), ("+", b, d)
    return tree


trees = st.recursive(
    st.integers(-99, 99), lambda tree: st.tuples(st.sampled_from("+-*"), tree, tree), max_leaves=40
)


@given(trees)
def test_tree_affine_rewrite(tree):
    assert evaluate(simplify(tree)) == evaluate(tree)
