"""tomlkit==0.11.4. What tomllib accepts, tomlkit reads as the same data."""

import json
import tomllib

import tomlkit
from hypothesis import given
from hypothesis import strategies as st


def canonical(table):
    return json.dumps(table, sort_keys=True, default=lambda moment: moment.isoformat())


@given(document=st.text())
def test_tomlkit_parse(document):
    document = document.replace("\r", "")  # a parser may keep or drop these in strings
    try:
        expected = tomllib.loads(document)
    except tomllib.TOMLDecodeError:
        return
    assert canonical(tomlkit.parse(document).unwrap()) == canonical(expected)
