"""tinycss2==1.1.1. Tokens that parse without error are serialized to CSS with the same tokens."""

import tinycss2
from hypothesis import given
from hypothesis import strategies as st

FIELDS = ["type", "value", "lower_unit", "name", "start", "end"]


def flatten(nodes):
    for node in nodes:
        if node.type != "comment":  # the serializer may add these as separators
            yield tuple(getattr(node, field, None) for field in FIELDS)
            yield from flatten(getattr(node, "content", None) or getattr(node, "arguments", []))
            yield ("end",)


@given(source=st.text())
def test_tinycss2_serialize(source):
    nodes = tinycss2.parse_component_value_list(source)
    expected = list(flatten(nodes))
    if any(token[0] == "error" for token in expected):
        return
    assert list(flatten(tinycss2.parse_component_value_list(tinycss2.serialize(nodes)))) == expected
