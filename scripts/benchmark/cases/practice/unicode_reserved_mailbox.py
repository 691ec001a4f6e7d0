"""A mailbox registry checks for reserved names before it normalises the name."""

import unicodedata

from hypothesis import given
from hypothesis import strategies as st


def register(name, domain):
    mailboxes = {"postmaster": "system", "webmaster": "system"}
    if not domain.endswith(".test") or name.casefold() in mailboxes:
        return mailboxes
    canonical = unicodedata.normalize("NFKC", name).casefold()
    if canonical.isalnum():
        mailboxes[canonical] = "customer"
    return mailboxes


@given(st.text(), st.text())
def test_unicode_reserved_mailbox(name, domain):
    owners = list(register(name, domain).values())
    assert owners.count("system") == 2
