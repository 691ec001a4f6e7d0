"""An alias resolver remembers only its last four names, so it misses a longer loop."""

from collections import deque

from hypothesis import given
from hypothesis import strategies as st

BUDGET = 1000


def resolve(aliases, name):
    recent = deque(maxlen=4)
    for _ in range(BUDGET):
        if name not in aliases:
            return name
        if name in recent:
            return None
        recent.append(name)
        name = aliases[name]
    raise RuntimeError("too many steps")


names = st.text(min_size=3)


@given(st.dictionaries(names, names, max_size=20), names)
def test_relation_alias_loop(aliases, name):
    assert resolve(aliases, name) not in aliases
