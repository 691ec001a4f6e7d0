"""A page-range parser trusts isdigit, which also accepts digits that int refuses."""

from hypothesis import given
from hypothesis import strategies as st


def pages(option):
    name, _, value = option.partition("=")
    if name != "--pages":
        return []
    ranges = []
    for item in value.split(","):
        first, dots, last = item.partition("..")
        if not (dots and first.isdecimal() and last.isdigit()) or len(item) > 12:
            return []
        ranges.append(range(int(first), int(last) + 1))
    return ranges


@given(st.text())
def test_unicode_page_digits(option):
    pages(option)
