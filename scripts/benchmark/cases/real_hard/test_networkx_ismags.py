"""networkx==3.1. With symmetry on, ISMAGS maps a graph onto itself in exactly one way."""

from itertools import islice

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

nodes = st.integers(0, 19)


@given(edges=st.lists(st.tuples(nodes, nodes)))
def test_networkx_ismags(edges):
    graph = nx.Graph((u, v) for u, v in edges if u != v)
    matcher = nx.isomorphism.ISMAGS(graph, graph)
    assert len(list(islice(matcher.isomorphisms_iter(symmetry=True), 2))) == 1
