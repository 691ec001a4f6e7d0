"""CPython 3.11.7. Message ids are written as they are: RFC 2047 bars encoding them."""

import string
from email.message import EmailMessage

from hypothesis import given
from hypothesis import strategies as st

atoms = st.text(string.ascii_letters + string.digits, min_size=1)
ids = st.builds("<{}@example.com>".format, atoms)


@given(references=st.lists(ids, min_size=1))
def test_email_references(references):
    message = EmailMessage()
    message["References"] = " ".join(references)
    assert message.as_string().split()[1:] == references
