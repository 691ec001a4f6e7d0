"""CPython 3.11.7. Recipients' names and addresses survive writing and parsing a message.

Report: https://github.com/python/cpython/issues/80222
"""

import string
from email import message_from_bytes, policy
from email.headerregistry import Address
from email.message import EmailMessage

from hypothesis import given
from hypothesis import strategies as st

words = st.text(string.ascii_letters + ".,'-", min_size=1)
names = st.lists(words, max_size=3).map(" ".join)
users = st.text(string.ascii_lowercase, min_size=1, max_size=12)


@given(recipients=st.lists(st.tuples(names, users), min_size=1))
def test_email_display_name(recipients):
    addresses = tuple(Address(name, user, "example.com") for name, user in recipients)
    message = EmailMessage()
    message["To"] = addresses
    assert message_from_bytes(bytes(message), policy=policy.default)["To"].addresses == addresses
