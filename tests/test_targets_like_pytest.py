"""Each way to fail a test under pytest, with and without the failure. Our verdict is pytest's."""

import textwrap
from xml.etree import ElementTree

import pytest

HEAD = """
import asyncio, threading, unittest, warnings, pytest
from hypothesis import HealthCheck
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

# So few values that Hypothesis tries them all.
digits, seen = st.integers(0, 9), []
lenient = settings(suppress_health_check=list(HealthCheck), database=None, deadline=None)
def is_bad(n): return n == 7 and {broken}
"""
FIXTURE = """
    @pytest.fixture(scope="{}")
    def rows():
        yield (rows := [])
        assert not any(map(is_bad, rows))

    @lenient
    @given(n=digits)
    def test_it(rows, n): rows.append(n)
"""
MACHINE = """
    class Machine(RuleBasedStateMachine):
        last = 0
        @rule(n=digits)
        def put(self, n): self.last = n
        {}
    TestMachine = Machine.TestCase
"""
FORMS = {
    "function_fixture": FIXTURE.format("function"),
    "module_fixture": FIXTURE.format("module"),
    "finalizer": """
        @lenient
        @given(n=digits)
        def test_it(request, n):
            if is_bad(n): request.addfinalizer(lambda: 1 / 0)
    """,
    "tear_down": """
        class TestIt(unittest.TestCase):
            def tearDown(self): assert not any(map(is_bad, seen))
            @given(digits)
            def test_it(self, n): seen.append(n)
    """,
    "class_tear_down": """
        class TestIt(unittest.TestCase):
            @classmethod
            def tearDownClass(cls): assert not any(map(is_bad, seen))
            @given(digits)
            def test_it(self, n): seen.append(n)
    """,
    "thread": """
        @given(digits)
        def test_it(n):
            thread = threading.Thread(target=lambda: 1 / (not is_bad(n)))
            thread.start()
            thread.join()
    """,
    "unraisable": """
        class Handle:
            def __init__(self, n): self.n = n
            def __del__(self): assert not is_bad(self.n)

        @given(digits)
        def test_it(n): Handle(n)
    """,
    "warning": """
        @given(digits)
        def test_it(n):
            if is_bad(n): warnings.warn("old", DeprecationWarning)
    """,
    "returned_value": """
        @given(digits)
        def test_it(n): return is_bad(n) or None
    """,
    "async_rule": MACHINE.format(
        """async def later(self): pass
        @rule()
        def go(self): return self.later() if is_bad(self.last) else None"""
    ),
    "overridden_invariants": MACHINE.format(
        "def check_invariants(self, *arguments): assert not is_bad(self.last)"
    ),
    "machine_tear_down": MACHINE.format("def teardown(self): assert not is_bad(self.last)"),
    "explicit_example": """
        @example(7)
        @given(st.integers(0, 4).map(lambda n: 2 * n))
        def test_it(n): assert not is_bad(n)
    """,
    "example_that_must_fail": """
        @example(70).xfail()
        @given(digits)
        def test_it(n): assert n != 70 or is_bad(7)
    """,
    "invalid_strategy": """
        @given(st.integers(9 if is_bad(7) else 0, 5))
        def test_it(n): pass
    """,
    "invalid_draw": """
        @given(st.data())
        def test_it(data): data.draw(st.integers(9 if is_bad(data.draw(digits)) else 0, 0))
    """,
}


def failing_under_pytest(project):
    project.pytest("--junitxml=pytest.xml", "--hypothesis-seed=0")
    failing = {}
    for case in ElementTree.parse(project.root / "pytest.xml").iter("testcase"):
        module = case.get("classname").partition(".")[0]
        failing[module] = failing.get(module, False) or len(case) > 0
    return failing


@pytest.mark.parametrize("broken", [False, True])
def test_our_verdict_equals_that_of_pytest(project, broken):
    project.write("pytest.ini", "[pytest]\nfilterwarnings = error\n")
    for name, form in FORMS.items():
        project.write_test(HEAD.format(broken=broken) + textwrap.dedent(form), f"test_{name}.py")
    run = project.run("-x", "--time", "150s", runs=200)
    targets = {target["id"].partition(".")[0]: target for target in run.report["targets"]}
    ours = {name: bool(t["findings"]) or t["status"] != "fuzzed" for name, t in targets.items()}
    assert ours == failing_under_pytest(project), run
    assert ours == {f"test_{name}": broken for name in FORMS}
    assert run.status == broken
    if broken:
        late = ("function_fixture", "module_fixture", "finalizer", "class_tear_down", "thread")
        for name in (*late, "tear_down", "unraisable"):
            (found,) = targets[f"test_{name}"]["findings"]
            assert (found["arguments"], found["history"]) == ({"n": "7"}, []), name
