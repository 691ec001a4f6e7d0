import collections
import dataclasses
import datetime
import enum
import io
import json
import math
import pathlib
import re
import struct
import sys
import types

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from fuzzbridge import limits
from fuzzbridge.export import code
from fuzzbridge.export.source import Writer
from fuzzbridge.findings.finding import Call, Step
from fuzzbridge.findings.values.capture import capture
from fuzzbridge.findings.values.names import look_up
from fuzzbridge.findings.values.rebuild import CannotRebuild, rebuild
from fuzzbridge.findings.values.shape import shape
from fuzzbridge.findings.values.text import render
from fuzzbridge.findings.values.tree import validate

quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)


class Access(enum.Flag):
    READ = 1
    WRITE = 2


@dataclasses.dataclass
class Box:
    content: object


@dataclasses.dataclass(frozen=True, slots=True)
class Doubled:
    number: int

    def __post_init__(self):
        object.__setattr__(self, "number", self.number * 2)


class Rows(list):
    pass


class Hostile:
    def __getattribute__(self, name):
        raise RuntimeError

    def __repr__(self):
        raise RuntimeError


Pair = collections.namedtuple("Pair", "left right")
SENTINEL = object()

text = st.text(st.characters() | st.sampled_from("\ud800\udbff\"'\\") | st.just("\udc00"))
scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), text, st.binary(), st.complex_numbers()
)
plain = st.recursive(
    scalars | st.binary().map(bytearray),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(scalars, inner),
    max_leaves=8,
)
zones = st.none() | st.timezones() | st.just(datetime.timezone(datetime.timedelta(hours=1), "X"))
rich = st.recursive(
    st.one_of(
        scalars,
        st.decimals(),
        st.fractions(),
        st.datetimes(timezones=zones),
        st.times(timezones=zones),
        st.dates(),
        st.timedeltas(),
        st.uuids(),
        st.ip_addresses(),
        st.slices(5),
        st.from_type(Access),
        st.builds(pathlib.PurePosixPath, text),
        st.frozensets(st.integers(0, 7), max_size=1),
    ),
    lambda inner: st.one_of(
        st.builds(Box, inner), st.builds(Pair, inner, inner), st.lists(inner).map(collections.deque)
    ),
    max_leaves=5,
)


def stored(value):
    tree = json.loads(json.dumps(capture(value), allow_nan=False))
    validate([tree])
    return tree


def through_code(value):
    """The value that the exported source makes."""
    tree = stored(value)
    namespace = {"named": look_up}
    writer = Writer(Call({"x": tree}), lambda name: f"named({name!r})", None)
    last = code.prefixed("made = ", writer.value(tree))
    exec(
        "\n".join(row for each in [*writer.statements, last] for row in code.lines(each)), namespace
    )
    return namespace["made"]


@quick
@given(plain)
def test_plain_values_render_as_their_repr(value):
    assert render(stored(value)) == repr(value)


@quick
@given(plain | rich)
def test_values_come_back_by_rebuilding_and_by_code(value):
    for copy in (rebuild(stored(value)), through_code(value)):
        assert repr(copy) == repr(value)
        assert stored(copy) == stored(value)


@pytest.mark.parametrize(
    "value",
    [Doubled(1), Rows([1]), iter([1]), numpy.zeros(1, dtype=[("a", "?")])],
    ids=lambda value: type(value).__name__,
)
def test_what_no_public_call_makes_is_left_to_the_replaying_test(value):
    with pytest.raises(code.CannotExport):
        through_code(value)


def test_a_constructor_is_not_applied_twice():
    assert rebuild(stored(Doubled(3))).number == 6


@quick
@given(
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0, max_side=2),
    )
)
def test_numpy_arrays_and_scalars_come_back_by_code(array):
    for value in (array, *array.flat):
        copy = through_code(value)
        assert (type(copy), copy.dtype, copy.shape) == (type(value), value.dtype, value.shape)
        assert repr(copy) == repr(value)


def test_nothing_is_lost_from_odd_literals():
    nan = struct.unpack(">d", bytes.fromhex("fff8000000000123"))[0]
    value = [nan, -math.nan, -0.0, "\ud83d" + "\ude00", "\U0001f600", -(10**5000)]
    for copy in (rebuild(stored(value)), through_code(value)):
        assert struct.pack(">3d", *copy[:3]) == struct.pack(">3d", *value[:3])
        assert copy[3:] == value[3:]
    assert render(stored(10**5000)) == hex(10**5000)


def test_plain_values_read_plainly_and_sets_are_sorted():
    assert capture([1, "a", None, 1.5]) == [1, "a", None, 1.5]
    assert render(capture({"b", 10, "a", 9, None})) == "{9, 10, 'a', 'b', None}"


def test_sharing_and_cycles_survive():
    box = Box(None)
    items = [box, box, {}]
    box.content = items[2]["self"] = box
    items.append(items)
    copy = rebuild(stored(items))
    assert copy[0] is copy[1] is copy[0].content is copy[2]["self"]
    assert copy[3] is copy
    box.content = None
    copy = through_code(items)
    assert copy[0] is copy[1] is copy[2]["self"] and copy[3] is copy
    loop = [1]
    loop.append({"k": loop})
    assert render(capture(loop)) == repr(loop)


@pytest.mark.parametrize(
    "value",
    [
        re.compile("a", re.I),
        types.SimpleNamespace(a=[1]),
        collections.defaultdict(list, a=[1]),
        collections.OrderedDict(b=1, a=2),
        ValueError("bad"),
        numpy.add,
        SENTINEL,
        int,
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_objects_come_back_by_code(value):
    copy = through_code(value)
    assert (type(copy), repr(copy)) == (type(value), repr(value))


def test_capturing_consumes_nothing_and_never_raises():
    generator, iterator, stream = (n for n in [1]), iter([1, 2]), io.BytesIO(b"ab")
    next(iterator), stream.read(1)
    assert "0x" not in render(stored([generator, Hostile(), sys.stdin, object()]))
    stored([iterator, stream])
    assert (list(generator), list(iterator), stream.read()) == ([1], [2], b"b")


def test_depth_and_size_are_bounded():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert render(stored(deep)) == "[" * limits.VALUE_DEPTH + "..." + "]" * limits.VALUE_DEPTH
    assert render(stored([[0] * 10**6, 1])) == "[..., 1]"


@pytest.mark.parametrize(
    "tree",
    [
        {"call": "builtins:print", "args": ["ran"]},
        {"call": "builtins:bytearray", "args": [10**6]},
        {"call": f"{__name__}:Doubled", "kwargs": {"number": 1}},
        {"call": f"{__name__}:Box", "kwargs": {"renamed": 1}},
        {"enum": "this:Color", "member": "RED"},
        {"call": "datetime:date", "args": [0, 0, 0]},
        {"name": "builtins:print"},
        {"opaque": "<thing>", "type": "Thing"},
    ],
)
def test_rebuilding_runs_nothing_else(tree, capsys):
    with pytest.raises(CannotRebuild):
        rebuild(tree)
    assert capsys.readouterr().out == ""


def test_shape_is_the_set_of_leaf_types():
    def of(value):
        return shape(Call({"rows": capture(value)}))

    assert of([(1,), ("1",)]) == of([("a", "b"), (5, 6), ()]) == "int, str"
    assert of([None, datetime.date.min, Access.READ]) == "Access, None, date"
    steps = [Step("push", {"n": 1}), Step("pop", {}), Step("push", {"n": 2})]
    assert shape(Call(machine="Heap", steps=steps)) == "int; rules: pop, push"
