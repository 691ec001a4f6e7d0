"""hjson==3.1.0. A setting that holds a line of prose survives dumps and loads."""

import string

import hjson
from hypothesis import given
from hypothesis import strategies as st

words = st.text(string.ascii_letters + string.digits + ".,;:!?()'\"-", min_size=1)


@given(key=st.text(string.ascii_lowercase, min_size=1), line=st.lists(words).map(" ".join))
def test_hjson_roundtrip(key, line):
    assert hjson.loads(hjson.dumps({key: line})) == {key: line}
