"""A mail host refuses reserved names before it normalises them, so a look-alike takes one over."""

import unicodedata

from hypothesis import given
from hypothesis import strategies as st

RESERVED = ("postmaster", "hostmaster", "no-reply")


class Directory:
    def __init__(self):
        self.owners = dict.fromkeys(RESERVED, "system")

    def register(self, address, owner):
        name, at, domain = address.casefold().rpartition("@")
        if not at or domain != "mail.test":
            return False
        if not name or name in RESERVED:
            return False
        self.owners[unicodedata.normalize("NFKC", name)] = owner
        return True


@given(st.text())
def test_unicode_reserved_mailbox(address):
    directory = Directory()
    if directory.register(address, "customer"):
        assert all(directory.owners[name] == "system" for name in RESERVED)
