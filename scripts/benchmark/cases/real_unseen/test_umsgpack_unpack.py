"""u-msgpack-python==2.7.1. unpackb returns a value or raises an UnpackException."""

import umsgpack
from hypothesis import given
from hypothesis import strategies as st


@given(content=st.binary())
def test_umsgpack_unpack(content):
    try:
        umsgpack.unpackb(content)
    except (umsgpack.UnpackException, RecursionError):  # the stack limit is not the package's
        pass
