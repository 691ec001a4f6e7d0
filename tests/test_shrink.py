"""Our own passes, without Hypothesis's shrinker to make up for them."""

import math
import zlib
from itertools import pairwise
from random import Random

import pytest
from given_state import state_for, state_of
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, rule

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices.record import Record
from fuzzbridge.shrink.shrinker import shrink, sort_key

cells = st.none() | st.integers(-(2**63), 2**63 - 1) | st.text()
tables = st.lists(st.tuples(cells, cells), max_size=20)


def bare(choices):
    return Record(choices, [None] * len(choices))


def shrink_test(state, start, *, structured=True, **options):
    """Returns the shrunk choices and the number of attempts."""
    executor = Executor(state)

    def attempt(choices):
        record, outcome = executor.record(choices)
        if isinstance(outcome, AssertionError):
            return record if structured else bare(choices)

    with executor.active():
        choices = shrink(attempt(start), attempt, **options).choices
        attempts = executor.executions
        assert attempt(choices)
    return choices, attempts


def shrink_value(strategy, fails, start, **options):
    seen = [None]

    def body(value):
        seen[0] = value
        assert not fails(value)

    _, attempts = shrink_test(state_for(strategy, body), start, **options)
    return seen[0], attempts


def listed(*elements):
    return [choice for element in elements for choice in (True, *element)] + [False]


def table(rows):
    def cell(value):
        return [0] if value is None else [1 if isinstance(value, int) else 2, value]

    return listed(*(cell(left) + cell(right) for left, right in rows))


def collides(key):
    return lambda rows: len({tuple(map(key, row)) for row in rows}) < len(set(rows))


as_doubles = collides(lambda cell: float(cell) if isinstance(cell, int) else cell)


def junk(random, size):
    return "".join(chr(random.randrange(32, 127)) for _ in range(size))


def colliding_table(seed):
    random = Random(seed)

    def cell():
        return random.choice([None, random.randrange(-(2**62), 2**62), junk(random, 9)])

    number, other = int(random.choice((1, -1)) * 2 ** random.uniform(57, 62)), cell()
    rows = [(cell(), cell()) for _ in range(random.randrange(18))]
    way = random.choice((1, -1))
    rows += [(number + offset, other)[::way] for offset in random.sample(range(-3, 4), 2)]
    random.shuffle(rows)
    return table(rows)


@pytest.mark.parametrize("seed", range(20))
def test_a_collision_of_doubles_reaches_the_boundary(seed):
    rows, _ = shrink_value(tables, as_doubles, colliding_table(seed))
    assert rows == [(None, 2**53), (None, 2**53 + 1)]


@pytest.mark.parametrize("seed", range(5))
def test_the_quick_mode_settles_the_shape(seed):
    rows, attempts = shrink_value(tables, as_doubles, colliding_table(seed), thorough=False)
    assert [tuple(map(type, row)) for row in rows] == [(type(None), int)] * 2
    assert attempts < 300


@pytest.mark.parametrize("seed", range(5))
def test_choices_shrink_without_domains_or_spans(seed):
    rows, _ = shrink_value(tables, as_doubles, colliding_table(seed), structured=False)
    assert sorted(sorted(row, key=bool) for row in rows) == [[None, 2**53], [None, 2**53 + 1]]


@st.composite
def counted(draw):
    return [draw(st.integers()) for _ in range(draw(st.integers(0, 50)))]


def is_sound_frame(frame):
    length, checksum, payload = frame
    return (length, checksum) == (len(payload), zlib.crc32(payload)) and b"!" in payload[2:]


CASES = {
    "a number and its text": (
        tables,
        collides(str),
        table([(-48213, "junk"), (5, 6), ("-48213", "junk")]),
        [(None, 0), (None, "0")],
    ),
    "a separator": (
        st.tuples(*[st.tuples(st.text(min_size=1), st.text(min_size=1))] * 2),
        lambda rows: rows[0] != rows[1] and "|".join(rows[0]) == "|".join(rows[1]),
        ["left|middle", "right", "left", "middle|right"],
        (("0", "|0"), ("0|", "0")),
    ),
    "equal strings": (
        st.tuples(st.text(), st.text()),
        lambda pair: pair[0] == pair[1] and len(pair[0]) > 1,
        ["same text", "same text"],
        ("00", "00"),
    ),
    "a length and a checksum": (
        st.tuples(st.integers(0), st.integers(0), st.binary()),
        is_sound_frame,
        [13, zlib.crc32(b"hello! world."), b"hello! world."],
        (3, zlib.crc32(b"\0\0!"), b"\0\0!"),
    ),
    "a sum": (
        st.lists(st.integers(1, 100)),
        lambda items: sum(items) == 150,
        listed([30], [45], [35], [40]),
        [50, 100],
    ),
    "a ratio": (
        st.tuples(st.integers(), st.integers()),
        lambda pair: pair[0] >= 1000 and pair[1] == 3 * pair[0],
        [987654321, 3 * 987654321],
        (1000, 3000),
    ),
    "a count drawn first": (counted(), lambda xs: 77 in xs, [5, 1, 2, 3, 77, 4], [77]),
    "every seventh number": (st.integers(), lambda n: n > 99 and n % 7 == 3, [7**30 + 3], 101),
    "brackets": (
        st.text(),
        lambda s: "x" in s and s.count("(") == s.count(")"),
        ["((a(bxc)d))"],
        "x",
    ),
    "a band of floats": (st.floats(), lambda x: 2.3 < x < 2.4, [2.3456789], 2.375),
    "a large float": (st.floats(), lambda x: x + 1 == x, [-math.inf], 2.0**53),
    "not a number": (st.floats(), math.isnan, [-math.nan], math.nan),
    "a retried filter": (st.integers().filter(lambda n: n % 2), bool, [4, 8, 91], 1),
    "a tree": (
        st.recursive(st.integers(), st.lists),
        lambda tree: "42" in repr(tree),
        [2, True, 0, 7, True, 1, True, 5, True, 42, False, False],
        42,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_minimum(name):
    strategy, fails, start, minimum = CASES[name]
    assert repr(shrink_value(strategy, fails, start)[0]) == repr(minimum)


def test_steps_are_deleted_from_between_a_value_and_its_use():
    log = []

    class Machine(RuleBasedStateMachine):
        made = Bundle("made")

        def __init__(self):
            super().__init__()
            log.clear()

        @rule(target=made, number=st.integers())
        def make(self, number):
            log.append(number)
            return number

        @rule(number=made)
        def use(self, number):
            log.append("use")
            assert number != 1234

    makes = [choice for number in (1234, 8, 9) for choice in (False, 1, False, number)]
    shrink_test(state_of(Machine), [False, 200, 1, False, 7, *makes, False, 0, False, 2])
    assert log == [1234, "use"]


def test_fewer_elements_are_tried_in_another_order():
    def fails(numbers):
        return numbers in ([0, 0, 0, 0, 1, 1], [0, 1, 1, 0])

    start = listed([0], [0], [0], [0], [1], [1])
    assert shrink_value(st.lists(st.integers()), fails, start)[0] == [0, 1, 1, 0]


def test_attempts_do_not_grow_with_a_long_string():
    def attempts_for(size):
        def fails(text):
            return len(text) > size and text.startswith("<") and text.endswith(">")

        text, attempts = shrink_value(st.text(), fails, [f"<{junk(Random(0), size * 3 // 2)}>"])
        assert text == f"<{'0' * (size - 1)}>"
        return attempts

    assert attempts_for(40_000) < 1.5 * attempts_for(10_000) < 5000


choice_lists = st.lists(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.binary(max_size=4),
    max_size=6,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(choice_lists, st.integers(1, 9))
def test_gains_descend_and_no_candidate_is_tried_twice(start, rarity):
    tried, gains = [], [bare(start)]

    def attempt(choices):
        tried.append(repr([c.hex() if isinstance(c, float) else c for c in choices]))
        return bare(choices) if choices and zlib.crc32(tried[-1].encode()) % rarity == 0 else None

    assert shrink(gains[0], attempt, on_gain=gains.append) is gains[-1]
    keys = [sort_key(gain) for gain in gains]
    assert all(later < earlier for earlier, later in pairwise(keys))
    comparable = [text for text in tried if "nan" not in text]
    assert len(set(comparable)) == len(comparable)


def test_equal_choices_of_different_types_are_different_candidates():
    def attempt(choices):
        return bare(choices) if any(type(choice) is float for choice in choices) else None

    assert repr(shrink(bare([True, 1, 1.0]), attempt).choices) == "[0.0]"
