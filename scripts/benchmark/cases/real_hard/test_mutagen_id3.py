"""mutagen==1.45.1. A tag loads or raises MutagenError."""

import io

from hypothesis import given
from hypothesis import strategies as st
from mutagen import MutagenError
from mutagen.id3 import ID3


@given(content=st.binary())
def test_mutagen_id3(content):
    try:
        ID3(io.BytesIO(content))
    except MutagenError:
        pass
