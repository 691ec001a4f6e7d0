import base64
import contextlib
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.choices.packed import pack, unpack
from fuzzbridge.errors import UsageError

seeded = settings(derandomize=True, database=None, deadline=None)
choice = st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.binary()


def token_of(version, encoded):
    return base64.urlsafe_b64encode(bytes([version]) + zlib.compress(encoded)).decode()


@seeded
@given(st.lists(choice))
def test_a_token_is_one_plain_word_that_gives_its_choices_back(choices):
    token = pack(choices)
    assert token[0].isalpha()
    assert token.replace("-", "").replace("_", "").isalnum()
    assert tape.encode(unpack(token)) == tape.encode(choices)


def test_a_token_that_is_cut_or_extended_is_refused():
    token = pack([1, "two", 3.0])
    for damaged in [*(token[:end] for end in range(len(token))), token + "AAAA", token + "é"]:
        with pytest.raises(UsageError, match="damaged"):
            unpack(damaged)


@seeded
@given(st.data())
def test_a_changed_character_never_gives_other_choices(data):
    token = pack([1, "two", 3.0])
    at = data.draw(st.integers(0, len(token) - 1))
    with contextlib.suppress(UsageError):
        assert unpack(token[:at] + data.draw(st.characters()) + token[at + 1 :]) == [1, "two", 3.0]


def test_the_size_limit_is_exact():
    assert len(unpack(pack([0] * limits.INPUT_BYTES))) == limits.INPUT_BYTES
    with pytest.raises(UsageError, match="more than 65,536 bytes"):
        unpack(pack([0] * (limits.INPUT_BYTES + 1)))


def test_another_format_is_named():
    with pytest.raises(UsageError, match="format 9"):
        unpack(token_of(9, b""))
