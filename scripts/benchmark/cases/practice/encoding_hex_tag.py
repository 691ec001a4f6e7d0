"""A tag reader splits each network field at every colon, though a value may contain one."""

from hypothesis import given
from hypothesis import strategies as st

TEXT_RECORD = 0x54


def network(dump):
    try:
        record = bytes.fromhex(dump)
        if len(record) < 3 or record[0] != TEXT_RECORD:
            return None
        text = record[1:].decode("utf-16-be")
    except ValueError:
        return None
    if not text.startswith("WIFI:"):
        return None
    fields = {}
    for field in text[5:].split(";"):
        if field[:2] in ("S:", "P:"):
            name, value = field.split(":")
            fields[name] = value
    return fields


@given(st.text())
def test_encoding_hex_tag(dump):
    network(dump)
