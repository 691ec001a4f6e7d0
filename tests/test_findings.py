"""What counts as one finding, and what a run says of it."""

import json

import pytest
from project import Project

BUGS = """
import os, unittest, warnings
import pytest
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from fuzzbridge.checks import all_of

@given(st.integers(), st.text())
def test_three_bugs(n, text):
    if n < 0:
        raise ValueError("shallow")
    if n == 48611 and text.startswith("deep"):
        raise KeyError("deep")
    if text == "deeper" and n == 777123:
        raise IndexError("deeper")

@given(st.integers())
def test_half_fail(n):
    assert n % 2

@given(st.integers())
def test_two_sites(n):
    if n == 1234:
        raise ValueError
    if n == 4321:
        raise ValueError

def ping(n): return pong(n)
def pong(n): return ping(n) if n % 2 else str([ping(n)])
def descend(depth, n): return descend(depth - 1, n) if depth else ping(n)

@example(0, 4711)
@example(1, 4711)
@example(300, 4711)
@example(302, 4712)
@given(st.integers(0, 400), st.integers())
def test_recursion(depth, n):
    if n in (4711, 4712):
        descend(depth, n)

def first(): raise KeyError
def second(): raise OSError

@given(st.integers())
def test_group(n):
    errors = []
    for step in (first, second) if n > 10 else ():
        try:
            step()
        except Exception as error:
            errors.append(error)
    if errors:
        raise ExceptionGroup("both", errors)

@given(st.integers())
def test_labels(n):
    all_of(small=lambda: n < 100, positive=lambda: n >= 0)

@given(st.text())
def test_empty_input(text):
    assert text

@given(st.integers())
def test_pytest_outcomes(n):
    if n == 500:
        pytest.fail("said so")
    if n == 600:
        with pytest.raises(ValueError):
            pass
    if n == 700:
        pytest.skip()
    if n == 800:
        raise SystemExit(3)

@example(n=987654321987).xfail()
@given(n=st.integers())
def test_excused(n):
    assert n != 987654321987

@pytest.mark.filterwarnings("error")
@given(st.integers())
def test_warning(n):
    if n == 900:
        warnings.warn("old", DeprecationWarning)

calls = []

@given(st.integers())
def test_flaky(n):
    calls.append(n)
    assert len(calls) != 100

@given(st.none() | st.integers() | st.text(), st.lists(st.integers() | st.floats() | st.text()))
def test_one_cause(other, items):
    assert len(items) < 3

TOKEN = "".join(chr(97 + i * 7 % 26) for i in range(12))

@given(st.text())
def test_computed_token(text):
    assert text != TOKEN

class Lock(RuleBasedStateMachine):
    at = 0
    @rule()
    def reset(self):
        self.at = 0

def add_step(to):
    def step(self):
        if self.at != to - 1:
            raise RuntimeError("the precondition was broken")
        self.at = to
        assert to < 8
    step.__name__ = f"step{to}"
    setattr(Lock, step.__name__, precondition(lambda self: self.at == to - 1)(rule()(step)))

for to in range(1, 9):
    add_step(to)
TestLock = Lock.TestCase
"""


@pytest.fixture(scope="module")
def bugs(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("bugs"))
    project.write_test(BUGS)
    return project, project.run("--time", "150s", runs=2000)


def found(run, name, *keys):
    return sorted(tuple(each[key] for key in keys) for each in run.targets[name]["findings"])


def programs(run, name):
    return [program for (program,) in found(run, name, "program")]


def test_a_run_keeps_going_and_reports_each_bug_once(bugs):
    project, run = bugs
    assert run.status == 1, run
    assert found(run, "test_three_bugs", "type", "program") == [
        ("IndexError", "test_three_bugs(n=777123, text='deeper')"),
        ("KeyError", "test_three_bugs(n=48611, text='deep')"),
        ("ValueError", "test_three_bugs(n=-1, text='')"),
    ]
    assert run.targets["test_half_fail"]["executions"] == 2000
    assert len(list(project.root.glob("corpus/findings/*half_fail*/*"))) == 1
    assert len(list(project.root.glob("corpus/inputs/*half_fail*/*"))) < 10

    # Identity
    assert programs(run, "test_two_sites") == ["test_two_sites(n=1234)", "test_two_sites(n=4321)"]
    assert found(run, "test_recursion", "type") == [("RecursionError",)]
    assert found(run, "test_group", "type", "program") == [
        ("KeyError", "test_group(n=11)"),
        ("OSError", "test_group(n=11)"),
    ]
    assert found(run, "test_labels", "label", "program") == [
        ("positive", "test_labels(n=-1)"),
        ("small", "test_labels(n=100)"),
    ]
    assert [each["program"] for each in run.findings if each["variants"]] == []

    # What Hypothesis counts as a failure
    outcomes = programs(run, "test_pytest_outcomes")
    assert outcomes == [f"test_pytest_outcomes(n={n})" for n in (500, 600, 800)]
    assert found(run, "test_excused") == []
    assert found(run, "test_warning", "type") == [("DeprecationWarning",)]

    # Confirmation
    [counted] = run.targets["test_flaky"]["findings"]
    assert [earlier["times"] for earlier in counted["history"]] == [99]
    assert all(each["confirmed"] for each in run.findings)
    assert programs(run, "test_computed_token") == ["test_computed_token(text='ahovcjqxelsz')"]
    [empty] = run.targets["test_empty_input"]["findings"]
    assert empty["program"] == "test_empty_input(text='')" and empty["replay"] in run.output
    [lock] = run.targets["TestLock::runTest"]["findings"]
    assert [step["rule"] for step in lock["steps"]] == [f"step{n}" for n in range(1, 9)]

    # Moved lines
    files = sorted(project.root.glob("corpus/findings/*/*"))
    project.write_test("\n\n# Two more lines.\n" + BUGS.replace("    if n ==", "\n    if n =="))
    again = project.run(runs=200)
    assert {each["status"] for each in again.findings if each["confirmed"]} == {"failing"}, again
    assert sorted(project.root.glob("corpus/findings/*/*")) == files
    assert found(again, "test_two_sites", "location") != found(run, "test_two_sites", "location")


def test_one_seed_gives_one_run(project):
    project.write_test("""
        import os

        @given(st.lists(st.integers()), st.text())
        def test_it(numbers, text):
            if len(numbers) > 3 and text.startswith("ab"):
                os.abort()
            for number in numbers:
                assert number != 31337
    """)

    def outcome(corpus):
        run = project.run("--corpus", corpus, runs=3000)
        [target] = run.targets.values()
        seen = [(each["first_seen"]["execution"], each["input"]) for each in run.findings]
        names = sorted(path.name for path in (project.root / corpus).rglob("*"))
        return seen, target["executions"], target["coverage"], names

    first = outcome("one")
    assert len(first[0]) == 2
    assert outcome("two") == first


def test_a_failure_that_needs_a_long_string_is_saved_first_and_shrunk_later(project):
    project.write_test("""
        @given(st.text())
        def test_long(text):
            assert len(text) <= 10_000
    """)
    project.write("seeds/long", "a long line, of no great interest\n" * 400)
    unshrunk = project.run("--no-shrink", "--seeds", "seeds", "-x")
    [finding] = unshrunk.findings
    assert (finding["confirmed"], finding["shrunk"]) == (True, False)
    assert "interest" in (project.root / finding["file"]).read_text()

    [finding] = project.run("-x").findings
    assert (finding["status"], finding["shrunk"]) == ("failing", True)
    assert json.loads((project.root / finding["file"]).read_text())["choices"] == ["0" * 10_001]


def test_a_slow_shrink_is_bounded_shows_progress_and_keeps_its_gains(project):
    project.write_test("""
        import time

        @given(st.text())
        def test_long(text):
            time.sleep(0.1)
            assert len(text) <= 10_000
    """)
    project.write("crash", "a long line, of no great interest\n" * 1000)
    options = ["--target", "test_it.py", "--as", "raw", "--time", "2s"]
    status, output = project.command("shrink", "crash", *options)
    assert status == 0 and "shrinking: " in output and "Time ran out" in output, output
    [file] = project.root.glob("corpus/findings/*/*.json")
    saved = json.loads(file.read_text())
    assert not saved["shrunk"] and 10_000 < len(saved["choices"][0]) < 34_000


def test_one_failing_worker_of_two_fails_the_run(project):
    project.write_test("""
        @given(st.integers())
        def test_bad(n):
            assert n != 4711

        @given(st.integers())
        def test_good(n):
            pass
    """)
    run = project.run("--jobs", 2)
    assert run.status == 1 and run.targets["test_good"]["executions"] == 2000


@pytest.mark.parametrize(
    "module, broken",
    [("search.fuzzer", "Fuzzer.run"), ("bridge.watch", "Draw")],
)
def test_a_fault_of_our_own_exits_3_and_is_no_finding(project, module, broken):
    # An attribute that is missing makes fuzzbridge's own code raise.
    project.write("conftest.py", f"import fuzzbridge.{module} as ours\ndel ours.{broken}\n")
    project.write_test("""
        @given(st.data())
        def test_it(data):
            assert data.draw(st.integers()) != 4711
    """)
    run = project.run()
    assert run.status == 3, run
    assert {each["type"] for each in run.findings} <= {"AssertionError"}
