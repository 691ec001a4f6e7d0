"""ecdsa==0.18.0. from_der returns a key or raises one of the package's own errors."""

from ecdsa import MalformedPointError, SigningKey
from ecdsa.curves import UnknownCurveError
from ecdsa.der import UnexpectedDER
from hypothesis import given
from hypothesis import strategies as st


@given(content=st.binary())
def test_ecdsa_private_key(content):
    try:
        SigningKey.from_der(content)
    except (UnexpectedDER, MalformedPointError, UnknownCurveError):
        pass
