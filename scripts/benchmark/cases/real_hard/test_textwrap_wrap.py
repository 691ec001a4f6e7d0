"""CPython 3.11.7. Wrapped lines fit the width and do not end in a space."""

import string
import textwrap

from hypothesis import given
from hypothesis import strategies as st


@given(words=st.lists(st.text(string.ascii_letters, min_size=1)), width=st.integers(40, 120))
def test_textwrap_wrap(words, width):
    for line in textwrap.wrap(" ".join(words), width):
        assert len(line) <= width
        assert line == line.rstrip()
