"""dnspython==2.3.0. from_text returns a name or raises a DNSException."""

import dns.exception
import dns.name
from hypothesis import given
from hypothesis import strategies as st


@given(text=st.binary())
def test_dnspython_name(text):
    try:
        dns.name.from_text(text)
    except dns.exception.DNSException:
        pass
