"""A ward's watch score has no review interval for a patient who is borderline on every sign."""

from hypothesis import given
from hypothesis import strategies as st

REVIEW_MINUTES = [720, 480, 360, 240, 120, 60, 30]


def borderline_signs(pulse, systolic, diastolic, breaths, oxygen, tenths_celsius, weight, urine):
    score = 0
    score += abs(pulse - 105) <= 5
    score += (systolic - diastolic) // 5 == 5
    score += abs((systolic + 2 * diastolic) // 3 - 67) <= 2
    score += (breaths > 20) & (breaths < 25)
    score += oxygen // 2 == 46
    score += abs(tenths_celsius - 382) <= 2
    score += 10 * urine // weight == 5
    return score


def next_review(signs):
    if signs["oxygen"] < 85 or signs["systolic"] < 70:
        return 0
    return REVIEW_MINUTES[borderline_signs(**signs)]


@given(
    st.fixed_dictionaries(
        {
            "pulse": st.integers(0, 300),
            "systolic": st.integers(0, 300),
            "diastolic": st.integers(0, 200),
            "breaths": st.integers(0, 100),
            "oxygen": st.integers(0, 100),
            "tenths_celsius": st.integers(250, 450),
            "weight": st.integers(1, 400),
            "urine": st.integers(0, 2000),
        }
    )
)
def test_conjunction_ward_watch(signs):
    assert next_review(signs) <= 720
