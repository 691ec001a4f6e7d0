from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge.choices import tape

seeded = settings(derandomize=True, database=None, max_examples=300, deadline=None)
any_text = st.text(st.characters(exclude_categories=()))
choices = st.lists(st.booleans() | st.integers() | st.floats() | any_text | st.binary())


def spelled(values):
    return [(type(value), repr(value)) for value in values]


@seeded
@given(choices)
def test_encoding_then_decoding_gives_the_same_choices(values):
    assert spelled(tape.decode(tape.encode(values))) == spelled(values)


@seeded
@given(st.binary(max_size=200))
def test_any_bytes_decode_to_choices_that_encode_stably(data):
    clean = tape.encode(tape.decode(data))
    assert tape.encode(tape.decode(clean)) == clean


def test_the_layout_of_version_1_is_fixed():
    values = [False, True, 0, 248, 249, -1, 1.5, "é\ud800", b"\xff" * 128]
    layout = "0001 07 ff 0501f9 060101 02000000000000f83f 0305c3a9eda080 048001" + "ff" * 128
    assert tape.encode(values) == bytes.fromhex(layout)
