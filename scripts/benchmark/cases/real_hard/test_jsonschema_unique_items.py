"""jsonschema==4.17.3. uniqueItems fails exactly when two items are equal as JSON values.

JSON Schema Validation 2020-12, section 6.4.3.
Still fails in 4.26.0.
"""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


def same(a, b):
    if type(a) is not type(b):
        return False
    if isinstance(a, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    return a == b


@given(items=st.lists(values))
def test_jsonschema_unique_items(items):
    expected = not any(same(a, b) for a, b in combinations(items, 2))
    assert Draft202012Validator({"uniqueItems": True}).is_valid(items) == expected
