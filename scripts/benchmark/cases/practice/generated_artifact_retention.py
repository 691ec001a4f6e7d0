"""A retention policy's compiler leaves out the parentheses round "or", and purges pinned builds."""

from hypothesis import given
from hypothesis import strategies as st

TEMPLATES = {
    "is": "{0} == {1!r}",
    "prefix": "{0}.startswith({1!r})",
    "suffix": "{0}.endswith({1!r})",
    "between": "{1} <= {0} <= {2}",
}
ABANDONED = ("and", ("is", "downloads", 0), ("between", "age", 730, 36_500))
STUB_SYMBOLS = (
    "and",
    ("prefix", "path", "nightly/"),
    ("suffix", "path", ".debug"),
    ("between", "size", 4_100, 4_350),
    ("between", "age", 14, 28),
)
POLICY = ("and", ("is", "pinned", False), ("or", ABANDONED, STUB_SYMBOLS))


def source(node):
    kind, *operands = node
    if kind in TEMPLATES:
        return TEMPLATES[kind].format(*operands)
    return f" {kind} ".join(source(operand) for operand in operands)


def compile_policy(policy):
    namespace = {}
    header = "def purge(path, size, age, downloads, pinned):"
    exec(f"{header}\n    return {source(policy)}\n", namespace)
    return namespace["purge"]


purge = compile_policy(POLICY)
count = st.integers(0, 2**32)


@given(st.text(), count, count, count, st.booleans())
def test_generated_artifact_retention(path, size, age, downloads, pinned):
    assert not (purge(path, size, age, downloads, pinned) and pinned)
