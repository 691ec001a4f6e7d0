"""packaging==25.0. ">V" matches every later version but V's own post-releases (PEP 440)."""

from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import Specifier
from packaging.version import Version

numbers = st.integers(0, 99)
versions = st.builds(
    "{}.{}.{}{}{}".format,
    numbers,
    numbers,
    numbers,
    st.just("") | st.builds("{}{}".format, st.sampled_from(["a", "b", "rc"]), numbers),
    st.just("") | st.builds(".post{}".format, numbers),
)


@given(bound=versions, candidate=versions)
def test_packaging_greater_than(bound, candidate):
    expected = Version(candidate) > Version(bound) and not candidate.startswith(f"{bound}.post")
    assert Specifier(f">{bound}").contains(candidate, prereleases=True) == expected
