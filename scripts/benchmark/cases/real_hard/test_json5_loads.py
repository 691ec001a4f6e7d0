"""json5==0.9.10. What the json module accepts, json5 reads as the same value."""

import json

import json5
from hypothesis import given
from hypothesis import strategies as st


@given(document=st.text())
def test_json5_loads(document):
    try:
        expected = json.loads(document)
    except ValueError:
        return
    assert json.dumps(json5.loads(document)) == json.dumps(expected)
