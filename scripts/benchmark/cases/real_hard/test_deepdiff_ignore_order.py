"""deepdiff==6.3.0. With order ignored and repeats counted, no diff means the same multisets.

Only order is meant to be ignored. Still fails in 9.3.0.
"""

import sys
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

# This release cannot be imported beside numpy 2, which the speed suite needs.
with mock.patch.dict(sys.modules, numpy=None):
    from deepdiff import DeepDiff

trees = st.recursive(st.none() | st.integers() | st.text(), st.lists)


def canonical(tree):
    return f"[{','.join(sorted(map(canonical, tree)))}]" if isinstance(tree, list) else repr(tree)


@given(before=st.lists(trees), after=st.lists(trees))
def test_deepdiff_ignore_order(before, after):
    changes = DeepDiff(before, after, ignore_order=True, report_repetition=True)
    assert (not changes) == (canonical(before) == canonical(after))
