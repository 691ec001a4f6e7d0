"""A project's pytest configuration applies, except where it would spoil a search."""

import pytest

ALL_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "", "PYTEST_PLUGINS": ""}
HOSTILE = """
    [tool.pytest.ini_options]
    addopts = '''-n 2 --cov=. --cov-fail-under=100 --cov-report=xml --timeout=0.3 --lf --sw -x
        --junitxml=junit.xml --strict-markers --strict-config -W error::ResourceWarning
        --cache-clear --basetemp=base --doctest-modules --pdb'''
    log_file = "log.txt"
    log_level = "DEBUG"
    python_files = ["check_*.py"]
    pythonpath = ["lib"]
    filterwarnings = ["error", "ignore:harmless"]
    asyncio_default_fixture_loop_scope = "function"
"""
SMALL = """
    import pytest

    @pytest.mark.quick
    @given(st.integers())
    def test_one(n): assert n < 5

    @pytest.mark.quick
    @given(st.integers())
    def test_two(n): pass

    @given(st.integers())
    def test_three(n): pass
"""


def test_hostile_options_change_nothing_and_no_file_is_touched(project):
    project.write("pyproject.toml", HOSTILE)
    project.write("lib/noisy.py", "import logging\nlog = logging.getLogger('noisy')")
    project.write("check_broken.py", "def (")
    project.write_test(
        """
        import gc, logging, os, sys, time, warnings
        from noisy import log

        @given(st.integers())
        def test_warns(n):
            warnings.warn("harmless")
            if n > 40: warnings.warn("grave")

        @given(st.booleans())
        def test_slow(flag): time.sleep(0.4 * flag)
        """,
        "check_it.py",
    )
    kept = [".pytest_cache/v/cache/lastfailed", "junit.xml", "log.txt", ".coverage", "base/file"]
    content = '{"check_it.py::test_slow": true}'
    for name in kept:
        project.write(name, content)
    before = set(project.root.rglob("*"))
    run = project.run("-x", runs=500, env=ALL_PLUGINS)
    assert [(f["type"], f["arguments"]) for f in run.findings] == [("UserWarning", {"n": "41"})], (
        run
    )
    statuses = {name: target["status"] for name, target in run.targets.items()}
    assert statuses == {
        "test_warns": "fuzzed",
        "test_slow": "fuzzed",
        "check_broken.py": "unfuzzed",
    }
    assert "SyntaxError" in run.targets["check_broken.py"]["reason"]
    assert [(project.root / name).read_text() for name in kept] == [content] * len(kept)
    made = {path.relative_to(project.root) for path in set(project.root.rglob("*")) - before}
    tops = {path.parts[0] for path in made if "__pycache__" not in path.parts}
    assert tops <= {"corpus", "result.json", ".hypothesis"}


def test_selection_from_a_subfolder(project):
    project.write("pytest.ini", "[pytest]\nmarkers = quick")
    project.write_test(SMALL, "tests/deep/test_it.py")
    project.write_test(SMALL, "tests/test_elsewhere.py")
    root, project.root = project.root, project.root / "tests/deep"
    run = project.run("-m", "quick", "-k", "not two", runs=200)
    assert [target["id"] for target in run.report["targets"]] == ["tests/deep/test_it.py::test_one"]
    (found,) = run.findings
    assert (project.root / found["file"]).resolve().is_relative_to(root / "corpus")
    assert project.command("replay", found["file"])[0] == 1
    process = project.start("list", "test_it.py::test_two", "../test_elsewhere.py::test_one")
    assert process.communicate()[0].splitlines()[:2] == [
        "tests/deep/test_it.py::test_two",
        "tests/test_elsewhere.py::test_one",
    ]
    assert process.returncode == 0


def test_what_the_subject_prints_and_logs_is_not_shown_or_kept(project):
    project.write_test("""
        import logging, os, sys, warnings, weakref

        class Token: pass
        alive = weakref.WeakSet()

        @given(st.integers())
        def test_noisy(capfd, n):
            alive.add(token := Token())
            print("NOISE" * 200), os.write(2, b"NOISE")
            logging.warning("NOISE %s", token)
            warnings.warn(DeprecationWarning("NOISE", token))
            __import__("time").sleep(0.0005)
            assert len(alive) < 1500 and os.fstat(1).st_size < 1_500_000
    """)
    run = project.run(runs=2000)
    assert run.status == 0 and "NOISE" not in run.output, run


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, ["test_gone.py"], "test_gone.py: no such file"),
        ({"test_x.py": "def test_x(): pass"}, ["test_x.py"], "nothing to fuzz"),
        ({"test_x.py": "def test_x(): pass"}, ["test_x.py::test_y"], "not found"),
        ({"conftest.py": "import no_such_module"}, [], "No module named 'no_such_module'"),
        ({"pytest.ini": "[pytest]\naddopts = --no-such"}, [], "unrecognized arguments: --no-such"),
        ({"test_x.py": "def test_x(): pass"}, ["-k", "a b("], "Wrong expression passed to '-k'"),
        ({"pyproject.toml": "tool.fuzzbridge.tiem = 1"}, [], "unknown key 'tiem'"),
        ({"pytest.ini": "[pytest]\naddopts = -p no_plugin"}, [], "No module named 'no_plugin'"),
        ({}, ["--no-such"], "--no-such"),
    ],
)
def test_wrong_usage_names_its_cause(project, files, arguments, cause):
    for name, text in files.items():
        project.write(name, text)
    status, output = project.command("run", *arguments)
    assert status == 2 and cause in output, output


def test_a_target_has_its_own_timeout_and_may_run_alone(project):
    project.write(
        "pyproject.toml",
        """
        [tool.fuzzbridge.targets]
        "*::test_hangs" = {timeout = "200ms"}
        "*::test_port" = {serial = true}
        """,
    )
    project.write_test("""
        import os, pytest, time

        @given(st.booleans())
        def test_hangs(flag): time.sleep(5 * flag)

        @pytest.fixture
        def port():
            os.mkdir("port")
            yield
            os.rmdir("port")

        @pytest.mark.parametrize("copy", range(3))
        @given(n=st.integers())
        def test_port(port, copy, n): time.sleep(0.002)
    """)
    run = project.run("--jobs", 3, "--no-shrink", "-x", runs=50)
    assert [(f["kind"], f["arguments"]) for f in run.findings] == [("timeout", {"flag": "True"})]
    assert {target["status"] for target in run.targets.values()} == {"fuzzed"}, run
