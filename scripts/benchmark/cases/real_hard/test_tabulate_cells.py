"""tabulate==0.9.0. A plain table of words and numbers has one line for each row."""

import string

from hypothesis import given
from hypothesis import strategies as st
from tabulate import tabulate

words = st.text(string.ascii_letters + string.digits + string.punctuation, min_size=1)
cells = st.integers() | st.floats(allow_nan=False) | words


@given(rows=st.lists(st.tuples(cells, cells), min_size=1))
def test_tabulate_cells(rows):
    assert len(tabulate(rows, tablefmt="plain").splitlines()) == len(rows)
