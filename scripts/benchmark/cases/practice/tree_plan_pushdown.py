"""A planner pushes a top-N below a union, and drops the offset of a branch that has its own."""

from hypothesis import given
from hypothesis import strategies as st


def execute(plan):
    match plan:
        case ("scan", rows):
            return rows
        case ("filter", child, least):
            return [row for row in execute(child) if row >= least]
        case ("distinct", child):
            return list(dict.fromkeys(execute(child)))
        case ("sort", child, descending):
            return sorted(execute(child), reverse=descending)
        case ("limit", child, offset, count):
            return execute(child)[offset : offset + count]
        case ("union", left, right):
            return execute(left) + execute(right)


def top(plan, descending, wanted):
    match plan:
        case ("limit", ("sort", _, order) as child, _, count) if order == descending:
            return "limit", child, 0, min(count, wanted)
    return "limit", ("sort", plan, descending), 0, wanted


def optimize(plan):
    match plan:
        case ("limit", ("sort", ("union", *branches), descending), offset, count):
            left, right = (top(optimize(side), descending, offset + count) for side in branches)
            return "limit", ("sort", ("union", left, right), descending), offset, count
    return tuple(optimize(part) if isinstance(part, tuple) else part for part in plan)


def operators(child):
    amount = st.integers(0, 10**4)
    return st.one_of(
        st.tuples(st.just("filter"), child, st.integers()),
        st.tuples(st.just("distinct"), child),
        st.tuples(st.just("sort"), child, st.booleans()),
        st.tuples(st.just("limit"), child, amount, amount),
        st.tuples(st.just("union"), child, child),
    )


@given(st.recursive(st.tuples(st.just("scan"), st.lists(st.integers())), operators))
def test_tree_plan_pushdown(plan):
    assert execute(optimize(plan)) == execute(plan)
