"""networkx==3.1. With no negative cost, network simplex finds a flow or says there is none.

Report: https://github.com/networkx/networkx/issues/7562
"""

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

nodes = st.integers(0, 7)


@given(
    edges=st.lists(st.tuples(nodes, nodes, st.integers(0, 100), st.none() | st.integers(1, 100))),
    orders=st.lists(st.tuples(nodes, nodes, st.integers(1, 100))),
)
def test_networkx_simplex(edges, orders):
    graph = nx.DiGraph()
    graph.add_nodes_from(range(8), demand=0)
    for u, v, weight, capacity in edges:
        if u != v:
            graph.add_edge(u, v, weight=weight, **({"capacity": capacity} if capacity else {}))
    for source, sink, amount in orders:
        graph.nodes[source]["demand"] -= amount
        graph.nodes[sink]["demand"] += amount
    try:
        cost, flow = nx.network_simplex(graph)
    except nx.NetworkXUnfeasible:
        return
    assert cost == nx.cost_of_flow(graph, flow)
