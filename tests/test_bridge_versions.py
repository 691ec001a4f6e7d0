"""A release of Hypothesis that is too old, or newer than any tested, never gives wrong values."""

import hypothesis
import pytest

from fuzzbridge.bridge.compatibility import agrees

TEST = """
@given(st.tuples(st.integers(), st.booleans()))
def test_pair(pair):
    assert 1234 not in pair
"""
OLDER = """
import sys

import hypothesis

hypothesis.__version__, hypothesis.__version_info__ = "6.155.2", (6, 155, 2)
sys.modules["hypothesis.lowlevel.lowlevel"] = None  # That release has no such module.
"""
NEWER = """
import hypothesis
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.strategies._internal.collections import TupleStrategy

hypothesis.__version__, hypothesis.__version_info__ = "6.999.0", (6, 999, 0)
"""
TUPLES_DRAWN_BACKWARDS = """
def do_draw(self, data):
    return tuple([data.draw(part) for part in self.element_strategies[::-1]][::-1])

TupleStrategy.do_draw = do_draw
"""
CHOICES_KEPT_OTHERWISE = """
real = ConjectureData.draw_boolean

def draw_boolean(self, *arguments, **keywords):
    real(self)
    return real(self, *arguments, **keywords)

ConjectureData.draw_boolean = draw_boolean
"""


@pytest.mark.parametrize("compiled", [True, False])
def test_the_installed_release_agrees(compiled):
    assert agrees(compiled=compiled), hypothesis.__version__


def test_a_newer_release_whose_strategy_differs_draws_through_its_own_code(project):
    project.write("conftest.py", NEWER + TUPLES_DRAWN_BACKWARDS)
    project.write_test(TEST)
    run = project.run("-x")
    found = [(each["arguments"], each["confirmed"]) for each in run.findings]
    assert found == [({"pair": "(1234, False)"}, True)], run


def test_a_newer_release_whose_choices_differ_is_refused(project):
    project.write("conftest.py", NEWER + CHOICES_KEPT_OTHERWISE)
    project.write_test(TEST)
    status, output = project.command("run", "--runs", 100)
    assert status == 2 and "Error: Hypothesis 6.999.0 draws values in a way" in output, output
    assert "Traceback" not in output


@pytest.mark.parametrize(
    "command",
    [
        "run",
        "list",
        "coverage",
        "corpus prune",
        "corpus add test_it.py --value pair=(1,True)",
        "replay crash --target test_it.py --as tape",
        "shrink crash --target test_it.py --as tape",
        "show crash --target test_it.py --as tape",
        "regress crash --target test_it.py --as tape --output test_found.py",
    ],
)
def test_an_old_release_is_refused_before_its_internals_are_imported(project, command):
    project.write_test(TEST)
    project.write("crash", "")
    project.write("old/sitecustomize.py", OLDER)
    refusal = "Error: Hypothesis 6.155.2 is installed, but 6.175 or later is needed\n"
    old = {"PYTHONPATH": str(project.root / "old"), "PYTHONHASHSEED": "0"}
    assert project.command(*command.split(), env=old) == (2, refusal)
