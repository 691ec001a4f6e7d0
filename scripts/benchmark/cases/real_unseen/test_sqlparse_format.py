"""sqlparse==0.4.4. format() lays out any text, valid SQL or not, or raises SQLParseError."""

import sqlparse
from hypothesis import given
from hypothesis import strategies as st
from sqlparse.exceptions import SQLParseError


@given(script=st.text())
def test_sqlparse_format(script):
    try:
        sqlparse.format(script, reindent=True)
    except SQLParseError:
        pass
