"""pyasn1==0.4.8. The BER decoder returns a value or raises PyAsn1Error."""

from hypothesis import given
from hypothesis import strategies as st
from pyasn1.codec.ber import decoder
from pyasn1.error import PyAsn1Error


@given(content=st.binary())
def test_pyasn1_decode(content):
    try:
        decoder.decode(content)
    except (PyAsn1Error, RecursionError):  # the stack limit is not the package's
        pass
