"""What each harness claims, under plain Hypothesis and without the fuzzing engine."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants
from hypothesis.stateful import run_state_machine_as_test

HARNESSES = Path(__file__).parents[1] / "harnesses"
FAILURES = (AssertionError, ValueError, KeyError, ExceptionGroup)
quick = settings(
    database=None,
    deadline=None,
    max_examples=50,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
patient = settings(quick, max_examples=2000)


@pytest.fixture(scope="module")
def fixed_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixed")
    for path in HARNESSES.glob("*.py"):
        (folder / path.name).write_text(path.read_text().replace("buggy_", "fixed_"))
    return folder


@pytest.fixture
def load(monkeypatch, fixed_folder):
    # Otherwise what a seed draws depends on every module that earlier tests have imported.
    monkeypatch.setattr(providers, "_get_local_constants", Constants)
    providers.CONSTANTS_CACHE.cache.clear()

    def load(name, *, fixed=False):
        folder = fixed_folder if fixed else HARNESSES
        monkeypatch.syspath_prepend(folder)
        try:
            return runpy.run_path(str(folder / f"{name}.py"))
        finally:
            sys.modules.pop("distinct", None)

    return load


def search(test, how, name=None):
    seed(0)(how(test))(**({"name": name} if name else {}))


def shrunk(test, name=None):
    """The failure that Hypothesis ends with, and its report without the white space."""
    with pytest.raises(FAILURES) as raised:
        search(test, patient, name)
    return raised.value, "".join("".join(raised.value.__notes__).split())


def labels(error):
    return [member.fuzzbridge_label for member in getattr(error, "exceptions", [])]


MINIMA = [
    ("sorting", "test_sort", None, "numbers=[0,0],", ["same_multiset"]),
    ("json_keys", "test_integer_keys", None, "mapping={0:None},", []),
    ("quadkey", "test_quadkey", None, "tile=(0,0,0),", []),
    ("amount", "test_map", None, "(cents=-1)->1", []),
    ("tidy_path", "test_tidy", None, "path='///',", []),
    ("largest", "test_largest", None, "numbers=[-1],", []),
    ("durations", "test_seconds", None, "text='00',", []),
    ("build_matrix", "test_name_holds_the_version", None, "'mode':'debug'},stem='a',", []),
    ("weak_sorts", "test_ordered_and_same_multiset", "identity", "[0,-1]", ["ordered_pairs"]),
    ("weak_sorts", "test_ordered_and_same_multiset", "empty", "[0]", ["same_multiset"]),
    ("weak_sorts", "test_ordered_and_same_multiset", "repeat", "[0,1]", ["same_multiset"]),
    ("sine", "test_bound", "doubled", "x=1.0,", []),
    ("sine", "test_bound", "zero", "x=1.0,", []),
    ("sine", "test_bound", "faster", "x=1.0,", []),
    ("means", "test_easy_relations", "floored", "numbers=[0,1],", ["double"]),
    ("means", "test_easy_relations", "first", "numbers=[0,-1],", ["permute"]),
    ("means", "test_joined_lists", "median", "pairs=[(0,0),(0,1)],", []),
    ("means", "test_joined_lists", "midrange", "pairs=[(0,0),(0,1)],", []),
    (
        "distinct_generators",
        "test_float_key_edge",
        None,
        "[(None,9007199254740992),(None,9007199254740993)]",
        [],
    ),
]


@pytest.mark.parametrize(("file", "test", "name", "minimum", "broken"), MINIMA)
def test_the_bug_shrinks_to_its_minimum_and_the_fix_is_clean(
    load, file, test, name, minimum, broken
):
    error, report = shrunk(load(file)[test], name)
    assert minimum in report
    assert labels(error) == broken
    search(load(file, fixed=True)[test], quick, name)


@pytest.mark.parametrize(
    ("file", "test", "name"),
    [
        ("distinct", "test_correct_key", None),
        ("distinct_generators", "test_float_key_narrow", None),
        ("json_keys", "test_string_keys", None),
        ("weak_sorts", "test_weak_properties_pass_wrong_sorts", None),
        *[("sine", "test_symmetries", name) for name in ["doubled", "zero", "faster"]],
        *[("means", "test_easy_relations", name) for name in ["median", "midrange"]],
    ],
)
def test_what_passes_as_it_stands(load, file, test, name):
    search(load(file)[test], quick, name)


def test_each_weak_property_lets_through_exactly_the_sorts_it_lists(load):
    harness = load("weak_sorts")

    def passes(weak_property, sort):
        test = given(st.lists(st.integers()))(lambda numbers: weak_property(sort, numbers))
        try:
            search(test, settings(quick, phases=[Phase.generate]))
        except AssertionError:
            return False
        return True

    assert len(harness["LETS_THROUGH"]) == 4
    for weak_property, listed in harness["LETS_THROUGH"].items():
        assert passes(weak_property, sorted)
        assert [n for n, sort in harness["SORTS"].items() if passes(weak_property, sort)] == listed


@pytest.mark.parametrize(
    ("file", "test", "rows"),
    [
        ("distinct", "test_text_key", [(None, 7), (None, "7")]),
        ("distinct", "test_text_key", [(None, None), (None, "<nil>")]),
        ("distinct", "test_text_key", [("x\0y", "z"), ("x", "y\0z")]),
        ("distinct", "test_float_key", [(None, 2**53), (None, 2**53 + 1)]),
        ("distinct_generators", "test_text_key_narrow", [(None, 7), (None, "7")]),
    ],
)
def test_the_published_collisions(load, file, test, rows):
    with pytest.raises(AssertionError):
        load(file)[test].hypothesis.inner_test(rows)
    load(file, fixed=True)[test].hypothesis.inner_test(rows)


def test_each_partly_repaired_key_keeps_one_cause(load):
    collisions = {
        "number": [(None, 7), (None, "7")],
        "nil": [(None, None), (None, "<nil>")],
        "separator": [("x\0y", "z"), ("x", "y\0z")],
    }
    harness = load("distinct_causes")
    for cause in collisions:
        key = harness[f"buggy_{cause}_key"]
        assert [name for name, (a, b) in collisions.items() if key(a) == key(b)] == [cause]


@pytest.mark.parametrize(
    ("file", "test", "numbers", "least"),
    [
        ("roman_numerals", "test_numerals_agree", range(1, 4001), 9),
        ("factors", "test_factorise", range(2, 10_001), 4),
    ],
)
def test_every_number_of_a_small_range(load, file, test, numbers, least):
    # Failing numbers are scattered here, so Hypothesis's shrinker may stop above the least.
    buggy, fixed = (load(file, fixed=f)[test].hypothesis.inner_test for f in (False, True))
    for number in numbers:
        fixed(number)
    for number in range(numbers.start, least):
        buggy(number)
    with pytest.raises(FAILURES):
        buggy(least)


def test_numerals_disagree_outside_the_precondition(load):
    harness = load("roman_numerals")
    assert harness["by_place_value"](1994) == "MCMXCIV"
    assert "number=-1," in shrunk(harness["test_without_the_precondition"])[1]


def test_the_heap_fails_within_six_operations(load):
    buggy = load("heap_model")["HeapAgainstList"]
    with pytest.raises(AssertionError):
        run_state_machine_as_test(seed(0)(buggy), settings=settings(quick, phases=[Phase.generate]))
    machine = buggy()
    for value in [0, 1, 0, 1]:
        machine.push(value)
    machine.pop()
    with pytest.raises(AssertionError):
        machine.pop()
    fixed = load("heap_model", fixed=True)["HeapAgainstList"]
    run_state_machine_as_test(seed(0)(fixed), settings=settings(quick, max_examples=20))


def test_the_atheris_harness_runs_by_itself(fixed_folder, tmp_path):
    pytest.importorskip("atheris")
    (tmp_path / "input").write_bytes(b"RECS\0")
    buggy, fixed = (
        subprocess.run(
            [sys.executable, folder / "atheris_records.py", "input"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        for folder in (HARNESSES, fixed_folder)
    )
    assert "IndexError" in buggy.stdout + buggy.stderr
    assert (buggy.returncode != 0, fixed.returncode) == (True, 0)
