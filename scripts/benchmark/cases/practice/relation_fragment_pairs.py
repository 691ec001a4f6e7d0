"""A spectrum annotator pairs a peak that it has already explained as another's loss of water."""

from hypothesis import given
from hypothesis import strategies as st

PROTON, WATER = 1007, 18_011


def annotate(precursor, peaks):
    seen, unexplained, notes = set(peaks), set(peaks), []
    for light in sorted(seen, reverse=True):
        heavy = precursor + PROTON - light
        if heavy <= light or heavy not in unexplained:
            continue
        unexplained.remove(heavy)
        unexplained.remove(light)
        notes += [(light, "b"), (heavy, "y")]
        for parent in (light, heavy):
            if parent - WATER in unexplained:
                unexplained.remove(parent - WATER)
                notes.append((parent - WATER, "-H2O"))
    return notes + [(peak, "?") for peak in unexplained]


millidaltons = st.integers(50_000, 4_000_000)


@given(millidaltons, st.lists(millidaltons))
def test_relation_fragment_pairs(precursor, peaks):
    assert sorted(peak for peak, _ in annotate(precursor, peaks)) == sorted(set(peaks))
