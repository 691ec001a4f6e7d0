"""jsonpatch==1.32. The patch made from two documents turns the first into the second."""

import jsonpatch
from hypothesis import given
from hypothesis import strategies as st

scalars = st.integers() | st.text()
documents = st.dictionaries(st.text(), scalars | st.lists(scalars, max_size=5), max_size=5)


@given(before=documents, after=documents)
def test_jsonpatch_diff(before, after):
    assert jsonpatch.make_patch(before, after).apply(before) == after
