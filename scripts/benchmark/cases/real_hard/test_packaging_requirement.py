"""packaging==25.0. Requirement() accepts a string or raises InvalidRequirement."""

from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import InvalidRequirement, Requirement


@given(line=st.text())
def test_packaging_requirement(line):
    try:
        Requirement(line)
    except InvalidRequirement:
        pass
