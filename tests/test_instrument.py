"""Instrumented code must behave as plain code does."""

import base64
import calendar
import itertools
import sys
import textwrap
import tomllib._parser
import types
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fuzzbridge.instrument import counters, operands, sites
from fuzzbridge.instrument import templates as templates_module
from fuzzbridge.instrument.constants import Constants
from fuzzbridge.instrument.templates import compile_variants, link, load_templates, prepare_cache

seeded = settings(derandomize=True, database=None, max_examples=150, deadline=None)
EVERY_SYNTAX = (Path(__file__).parent / "data" / "every_syntax.txt").read_text()
NEWER_SYNTAX = """
def generic[T: int](n: T, text):
    type Pair[U] = tuple[U, U if n else T]
    class Box[V]:
        def holds(self, item: V):
            return item == n
    return seen((repr(Pair.__value__), Box().holds(1), f"{"a" if n else "b"}"))
_older = exercise
def exercise(n, text):
    return _older(n, text), generic(n, text)
"""


def variants_of(source, package=None):
    """The module as it is, counting branches, and noting operands."""
    modules = []
    for code in compile_variants(source.encode(), "subject.py")[0]:
        module = sys.modules["subject"] = types.ModuleType("subject")
        module.__package__ = package
        exec(link(code, lambda marker: marker - sites.MARKERS.start), vars(module))
        modules.append(module)
    return modules


def comparisons():
    return operands.Trace(Constants(lambda _: None)).comparisons()


def outcome(function, *arguments):
    operands.log.clear()
    try:
        return repr(function(*arguments))
    except Exception as error:
        return type(error).__name__, str(error)


@pytest.fixture(scope="module", params=["", "from __future__ import annotations\n"])
def every_syntax(request):
    newer = NEWER_SYNTAX if sys.version_info >= (3, 12) else ""
    return variants_of(request.param + EVERY_SYNTAX + newer)


@seeded
@given(st.integers(-3, 6), st.text("ab,", max_size=4))
@example(1, "ab")
def test_every_form_of_syntax_keeps_its_results_order_messages_and_positions(every_syntax, n, text):
    plain, counting, tracing = (module.exercise(n, text) for module in every_syntax)
    assert plain == counting == tracing
    assert comparisons()


@pytest.mark.parametrize(
    ("module", "function", "arguments"),
    [
        (base64, "a85decode", st.tuples(st.binary() | st.binary().map(base64.a85encode))),
        (calendar, "month", st.tuples(st.integers(0, 3000), st.integers(0, 13))),
        (textwrap, "wrap", st.tuples(st.text("ab -\n"), st.integers(0, 5))),
        (tomllib._parser, "loads", st.tuples(st.text("a=1.[]\"'{},\n"))),
    ],
    ids=["base64", "calendar", "textwrap", "tomllib"],
)
def test_standard_modules_keep_their_results(module, function, arguments):
    variants = variants_of(Path(module.__file__).read_text(), module.__package__)

    @seeded
    @given(arguments)
    def agree(values):
        assert len({outcome(getattr(variant, function), *values) for variant in variants}) == 1

    agree()


def counts_of(function, *arguments):
    counters.hits[:64] = bytes(64)
    function(*arguments)
    return bytes(counters.hits[:64])


@pytest.mark.parametrize(
    "body",
    [
        "if n: pass",
        "return (lambda: n and 5)()",
        "return n and 5",
        "return 1 if n else 2",
        "return 0 < n < 5",
        "return [x for x in [1] if n]",
        "return sum(x for x in range(n))",
        "while n: n -= 1",
        "try: 1 / n\n    except: pass",
        "match n:\n        case 0: pass\n        case _: pass",
        "if n: return\n    if n > 5: pass",
    ],
)
def test_each_kind_of_branch_shows_in_the_counters(body):
    function = variants_of(f"def f(n):\n    {body}")[1].f
    assert counts_of(function, 0) != counts_of(function, 1)


@seeded
@given(st.lists(st.lists(st.integers(0, 127), min_size=3, max_size=3).map(bytes)))
def test_coverage_calls_new_exactly_a_new_range_of_counts_or_a_new_maximum(executions):
    def bucket(count):
        return sum(count >= start for start in (1, 2, 3, 4, 8, 16, 32, 127))

    coverage, earlier = counters.Coverage(), [bytes(3)]
    for counts in executions:
        expected = False
        for at, count in enumerate(counts):
            before = [past[at] for past in earlier]
            expected |= bucket(count) not in map(bucket, before) or max(before) < min(count, 64)
            expected |= max(before) < 64 <= count
        assert coverage.is_new(counts) == expected
        coverage.absorb(counts)
        earlier.append(counts)


def test_operands_are_paired_for_each_kind_of_site():
    source = """
        import re
        def f(text, table):
            text == "a", 1 < len(text) < 9, text in ("x", "y"), table.get("k"), table["j"]
            text.startswith("p", 1), text.split(";"), re.match("r+", text)
            match text:
                case "m": pass
    """
    operands.log.clear()
    variants_of(textwrap.dedent(source))[2].f("ab", {"j": 0})
    assert {(c.test.name, *c[2:5]) for c in comparisons()} == {
        ("EQUAL", "ab", "a", 0),
        ("LESS", 1, 2, 0),
        ("LESS", 2, 9, 0),
        ("IN", "ab", ("x", "y"), 0),
        ("IN", "k", ("j",), 0),
        ("IN", "j", ("j",), 0),
        ("PREFIX", "ab", "p", 1),
        ("CONTAINS", "ab", ";", 0),
        ("REGEX", "ab", "r+", 0),
        ("EQUAL", "ab", "m", 0),
    }


def test_the_cache_follows_edits_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("FUZZBRIDGE_CACHE", str(tmp_path))
    monkeypatch.setattr(templates_module, "prepare_cache", prepare_cache.__wrapped__)
    for value, damaged in itertools.product((1, 2), (False, True, False)):
        templates = load_templates.__wrapped__(b"def f(): return %d" % value, "one.py").templates
        assert types.FunctionType(templates["f", 1][0], {})() == value
        [entry] = tmp_path.iterdir()
        if damaged:
            entry.write_bytes(entry.read_bytes()[:40])


@pytest.mark.parametrize(
    ("expression", "seen"),
    [
        ("Point(1, 2) < Point(1, 5)", ("LESS", (1, 2), (1, 5))),
        ("datetime.timedelta(3) >= datetime.timedelta(0, 9)", ("GREATER", (3, 0, 0), (0, 9, 0))),
        ("Colour(1) is Colour.BLUE", ("EQUAL", "RED", "BLUE")),
        ("hmac.compare_digest(b'a', b'bc')", ("EQUAL", b"a", b"bc")),
        ("[5, 7].index(7)", ("IN", 7, (5, 7))),
        ("bisect.bisect([10, 20], 15)", ("IN", 15, (10, 20))),
        ("hasattr(Colour.RED.value, 'rea' + str())", None),
        ("1 / len('abc')", ("LESS", 3, 0)),
        ("1 if len('abc') & 6 else 0", ("LESS", 2, 0)),
        ("(lambda x: x == 4)(3)", ("EQUAL", 3, 4)),
    ],
)
def test_comparisons_of_records_and_those_made_in_c_yield_operands(expression, seen):
    source = f"""
        import bisect, dataclasses, datetime, enum, hmac
        Point = dataclasses.make_dataclass("Point", "xy", order=True, slots=True)
        Colour = enum.Enum("Colour", "RED BLUE")
        def f(): return {expression}
    """
    function = variants_of(textwrap.dedent(source))[2].f
    operands.log.clear()
    function()
    [(test, left, right)] = [(c.test.name, c.left, c.right) for c in comparisons()]
    assert (test, left, right) == seen if seen else (left == "rea" and "real" in right)


def test_a_long_loop_keeps_its_first_and_last_operands():
    function = variants_of("def f():\n    for n in range(100_000): n == -1")[2].f
    operands.log.clear()
    function()
    assert sum(map(len, operands.log.values())) < 2000
    trace = operands.Trace(Constants(lambda _: None))
    assert {0, 99_999} <= {each.left for each in trace.comparisons()}
