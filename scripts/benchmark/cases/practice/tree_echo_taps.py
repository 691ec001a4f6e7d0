"""An effects optimiser fuses an echo of an echo into a set of taps, losing taps that coincide."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st


def undelayed(node):
    return (node[1], node[2]) if node[0] == "delay" else (0, node)


def optimise(node):
    if node[0] == "track":
        return node
    if node[0] != "mix":
        return node[0], node[1], optimise(node[2])
    left, right = optimise(node[1]), optimise(node[2])
    (first, source), (second, other) = undelayed(left), undelayed(right)
    if source != other or first == second:
        return "mix", left, right
    if source[0] == "echo":
        taps = {outer + inner for outer in (first, second) for inner in source[1]}
        return "echo", sorted(taps), source[2]
    return "echo", sorted([first, second]), source


def response(node):
    if node[0] == "track":
        return Counter({(node[1], 0): 1})
    if node[0] == "mix":
        return response(node[1]) + response(node[2])
    heard = Counter()
    for (track, at), level in response(node[2]).items():
        if node[0] == "gain":
            heard[track, at] += level * node[1]
        else:
            for tap in node[1] if node[0] == "echo" else [node[1]]:
                heard[track, at + tap] += level
    return heard


graphs = st.recursive(
    st.tuples(st.just("track"), st.integers(0, 255)),
    lambda inputs: st.one_of(
        st.tuples(st.just("gain"), st.integers(1, 16), inputs),
        st.tuples(st.just("delay"), st.integers(1, 96_000), inputs),
        st.tuples(st.just("mix"), inputs, inputs),
    ),
)


@given(graphs)
def test_tree_echo_taps(graph):
    assert response(optimise(graph)) == response(graph)
