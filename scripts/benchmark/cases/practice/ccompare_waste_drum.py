"""A waste-drum checker takes a quencher from a set whose only one it has already set aside."""

from hypothesis import given
from hypothesis import strategies as st

CLASHES = [
    frozenset({"bleach", "ammonia"}),
    frozenset({"permanganate", "glycerol"}),
    frozenset({"peroxide", "acetone"}),
]
QUENCHERS = frozenset({"thiosulfate", "bisulfite"})
SOLIDS = frozenset({"silica", "celite", "bisulfite"})


def contents(label):
    listing = label.removeprefix("WASTE:")
    if len(listing) == len(label):
        return frozenset()
    return frozenset(map(str.strip, listing.split(",")))


def advice(label):
    names = contents(label)
    if not any(map(names.issuperset, CLASHES)):
        return "collect"
    if names.isdisjoint(QUENCHERS):
        return "isolate"
    liquids = names - SOLIDS
    return "top up with " + min(liquids & QUENCHERS)


@given(st.text())
def test_ccompare_waste_drum(label):
    advice(label)
