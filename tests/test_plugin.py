"""The plugin, in a real pytest."""

import os
import re
import subprocess
import sys

import pytest
from project import Project

TESTS = """
    import os, time, unittest, pytest

    @pytest.fixture(scope="module")
    def limit(): return 11

    def is_mended(): return os.path.exists("mended")

    @pytest.mark.parametrize("more", [1])
    @given(n=st.integers())
    def test_fixture(limit, more, n): assert n != 4700 + limit + more or is_mended()

    class Unit(unittest.TestCase):
        def setUp(self): self.limit = 4716

        @given(st.integers())
        def test_method(self, n): assert n != self.limit or is_mended()

    @given(st.integers())
    def test_known(n): assert n != 4717

    @given(st.integers())
    def test_crash(n):
        if n == 4718 and not is_mended(): os.abort()

    @given(st.integers())
    def test_hash_seed(n):
        assert n != 4719 or os.environ.get("PYTHONHASHSEED") != "0" or is_mended()

    def test_plain(): pass
"""


def run_pytest(project, *arguments):
    plugins = "_hypothesis_pytestplugin,fuzzbridge.plugin"
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": plugins}
    environment = {k: v for k, v in os.environ.items() if k not in ("CI", "PYTHONHASHSEED")}
    command = [sys.executable, "-m", "pytest", "-rA", "-v", *arguments]
    done = subprocess.run(
        command, cwd=project.root, env=environment | variables, capture_output=True, text=True
    )
    outcomes = re.findall(
        r"(?m)^(?:test_it.py::)?(\S+) (PASSED|FAILED|XFAIL|ERROR|SKIPPED)", done.stdout
    )
    named = {re.sub("-[0-9a-f]{12}", "", name): outcome for name, outcome in outcomes}
    return done.returncode, named, done.stdout + done.stderr


def test_plain_pytest_replays_each_saved_finding(project):
    # Hypothesis's own examples are few and small, so only the saved findings fail.
    project.write(
        "conftest.py",
        "import hypothesis as h\nh.settings.register_profile('one', max_examples=1)\n"
        "h.settings.load_profile('one')",
    )
    project.write_test(TESTS)
    project.write("harnesses/raw.py", "def TestOneInput(data):\n    assert data != b'ab'\n")
    run = project.run("-x", "--no-shrink", runs=3000)
    project.command("known", run.targets["test_known"]["findings"][0]["file"], "--reason", "later")
    status, outcomes, output = run_pytest(project)
    replays = {name: outcome for name, outcome in outcomes.items() if "finding" in name}
    harness = "harnesses/raw.py::TestOneInput[finding-AssertionError]"
    assert replays == {
        "test_fixture[1-finding-AssertionError]": "FAILED",
        "Unit::test_method[finding-AssertionError]": "FAILED",
        "test_known[finding-AssertionError]": "XFAIL",
        "test_crash[finding-SIGABRT]": "FAILED",
        "test_hash_seed[finding-AssertionError]": "FAILED",
        harness: "FAILED",
    }, output
    assert status == 1 and "test_fixture(n=4712)" in output
    assert {outcomes[name] for name in outcomes.keys() - replays.keys()} == {"PASSED"}

    project.write("mended", "")
    status, outcomes, output = run_pytest(project, "test_it.py", "--fuzz-corpus")
    assert status == 0 and outcomes["test_crash[finding-SIGABRT]"] == "PASSED", output
    assert outcomes["test_fixture[1-corpus]"] == "PASSED" and harness not in outcomes

    project.command("corpus", "add", "test_it.py::test_fixture", "--value", "n=4712")
    (project.root / "mended").unlink()
    _, outcomes, output = run_pytest(
        project, "-k", "fixture", "--fuzz-corpus", "--no-fuzz-findings"
    )
    assert outcomes == {"test_fixture[1]": "PASSED", "test_fixture[1-corpus]": "FAILED"}, output


def test_a_project_without_a_corpus_loads_next_to_nothing(project):
    project.write(
        "test_it.py",
        """
        import sys

        def test_modules():
            heavy = ("hypothesis", "psutil", "fuzzbridge.workers", "fuzzbridge.store.corpus")
            assert "fuzzbridge.plugin" in sys.modules and not sys.modules.keys() & heavy
        """,
    )
    status, _, output = run_pytest(project, "-p", "no:_hypothesis_pytestplugin")
    assert status == 0, output


@pytest.mark.parametrize(
    ("arguments", "status", "outcomes"),
    [
        (["-k", "known or plain", "-x"], 1, {"test_known": "FAILED"}),
        (["test_it.py::test_few"], 0, {"test_few": "PASSED"}),
        (["-k", "plain"], 5, {}),
        (["--fuzz-time", "soon"], 4, {}),
    ],
)
def test_fuzz_searches_the_selected_tests_and_exits_as_pytest_does(
    tmp_path, arguments, status, outcomes
):
    project = Project(tmp_path)
    project.write_test(TESTS + "\n    @given(st.booleans())\n    def test_few(flag): pass\n")
    seen = run_pytest(project, "--fuzz", "--fuzz-time", "60s", "--junitxml=out.xml", *arguments)
    assert seen[:2] == (status, outcomes), seen[2]
    if status == 1:
        assert "test_known(n=4717)" in (project.root / "out.xml").read_text()
