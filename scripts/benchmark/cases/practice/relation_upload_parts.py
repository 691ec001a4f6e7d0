"""An upload server sizes its buffer by the first part, though the last one may be larger."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st


def buffer_size(resumed_at, total, parts):
    if len(parts) < 3 or parts[0][0] != resumed_at:
        return None
    for (offset, length), (following, _) in pairwise(parts):
        if offset + length != following or length > parts[0][1]:
            return None
    if resumed_at + sum(length for _, length in parts) != total:
        return None
    return parts[0][1]


position = st.integers(1000, 2**40)


@given(position, position, st.lists(st.tuples(position, st.integers(512, 2**30))))
def test_relation_upload_parts(resumed_at, total, parts):
    size = buffer_size(resumed_at, total, parts)
    assert size is None or all(length <= size for _, length in parts)
