"""A server checks a branch's name before it normalizes it, so a protected name gets through."""

import unicodedata

from hypothesis import given
from hypothesis import strategies as st

PROTECTED = ("release/", "production/")
FORBIDDEN = frozenset(" ~^:?*[\\")


def storage_key(name):
    return unicodedata.normalize("NFKC", name).lower()


def create_branch(branches, name):
    if name.lower().startswith(PROTECTED):
        return "only maintainers may create this branch"
    key = storage_key(name)
    if not key.isprintable() or not FORBIDDEN.isdisjoint(key):
        return "bad character"
    if not all(key.split("/")):
        return "empty component"
    if key in branches:
        return "already exists"
    branches.add(key)
    return "created"


@given(st.text())
def test_unicode_protected_branch(name):
    branches = {"main"}
    create_branch(branches, name)
    assert not any(branch.startswith(PROTECTED) for branch in branches)
