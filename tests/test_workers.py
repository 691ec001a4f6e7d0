"""A worker is an ordinary pytest session, and the search stays out of the test's way."""

import socket
import zipfile

import pytest

SOUND = """
    import mmap, os, pathlib, shutil, signal, tempfile, threading, time, unittest, pytest
    from concurrent.futures import ThreadPoolExecutor
    from unittest import mock

    POOL = ThreadPoolExecutor(1)
    POOL.submit(int).result()
    SOURCE = open(__file__)
    FOLDER = pathlib.Path(tempfile.mkdtemp(dir="."))
    threading.Thread(target=threading.Event().wait).start()

    @pytest.fixture(scope="session", autouse=True)
    def text():
        yield SOURCE.read()
        shutil.rmtree(FOLDER)

    @pytest.mark.parametrize("name", "ab")
    @given(n=st.integers())
    def test_what_the_import_made(text, name, n):
        assert POOL.submit(abs, n).result() == abs(n) and text
        (FOLDER / name).touch()

    @pytest.fixture
    def mocked():
        with mock.patch("builtins.open", mock.mock_open(read_data="hello")):
            yield

    @given(n=st.integers())
    def test_open_is_mocked(mocked, n):
        assert open("greeting").read() == "hello"

    @pytest.fixture
    def alarm():
        rung = []
        before = signal.signal(signal.SIGALRM, lambda *_: rung.append(1))
        signal.setitimer(signal.ITIMER_REAL, 100)
        yield rung
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)

    @given(n=st.integers())
    def test_signals_and_timers(alarm, n):
        signal.raise_signal(signal.SIGALRM)
        assert alarm.pop() and 50 < signal.getitimer(signal.ITIMER_REAL)[0] <= 100

    def descend(levels):
        return descend(levels - 1) if levels else 0

    @given(st.integers())
    def test_hypothesis_leaves_2000_frames(n):
        descend(1990)

    @given(st.integers())
    def test_slow_import(n):
        import heavy

    @pytest.fixture
    def mapped():
        with open("index", "wb") as file:
            file.truncate(300 * 2**20)
        with open("index", "rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        any(pages[::4096])
        yield pages
        pages.close()
        os.remove("index")

    @given(n=st.integers())
    def test_mapped_file(mapped, n):
        time.sleep(0.002)

    class Unit(unittest.TestCase):
        rows = []

        def setup_example(self):
            self.rows.append("begin")

        def teardown_example(self, token):
            del self.rows[self.rows.index("begin") :]

        @given(st.integers().map(rows.append))
        def test_draws_are_rolled_back(self, row):
            assert len(self.rows) == 2
"""


@pytest.mark.parametrize("engine", ["portable", "libfuzzer"])
def test_sound_tests_give_no_finding_and_the_command_ends(project, engine):
    if engine == "libfuzzer":
        pytest.importorskip("atheris")
    project.write_test(SOUND)
    project.write("heavy.py", "import time\ntime.sleep(1)")
    run = project.run("--engine", engine, "--timeout", "0.5s", "--memory", "250MiB", runs=100)
    assert (run.status, run.findings) == (0, []), run
    seen = [(t["executions"], t["remarks"]) for t in run.targets.values()]
    assert seen == [(100, [])] * 8, run
    assert not list(project.root.glob("tmp*"))


def test_imports_and_fixtures_are_paid_for_once_a_worker_and_never_by_the_coordinator(project):
    project.write(
        "conftest.py",
        """
        import os, pytest

        def note(event):
            with open("events", "a") as file:
                print(os.environ["PYTEST_XDIST_WORKER"], event, file=file)

        note("import")

        @pytest.fixture(scope="session")
        def wide(request):
            assert request.config.workerinput["workerid"] == os.environ["PYTEST_XDIST_WORKER"]
            note("up")
            yield
            note("down")

        @pytest.fixture(scope="module")
        def narrow(wide):
            note("module")
        """,
    )
    project.write_test("""
        import unittest, pytest

        @pytest.mark.parametrize("copy", range(5))
        @given(n=st.integers())
        def test_it(narrow, copy, n): pass

        @pytest.mark.usefixtures("narrow")
        class Unit(unittest.TestCase):
            @given(st.integers())
            def test_method(self, n): pass
    """)
    run = project.run("--jobs", 2, "--time", "4s", runs=None)
    assert run.status == 0, run
    events = [line.split() for line in (project.root / "events").read_text().splitlines()]
    for worker in ("gw0", "gw1"):
        assert [e for w, e in events if w == worker] == ["import", "up", "module", "down"]
    assert len(events) == 8


def test_code_guides_from_a_running_thread_a_zip_and_under_the_assertion_hook(project):
    check = "def check(n):\n    if 3 * n + 7 == 2_962_962_970:\n        raise ValueError\n"
    project.write("threaded.py", check)
    with zipfile.ZipFile(project.root / "vendor.zip", "w") as archive:
        archive.writestr("zipped.py", check)
    project.write(
        "pytest.ini", "[pytest]\npythonpath = vendor.zip\nenable_assertion_pass_hook = true"
    )
    project.write_test("""
        import threaded, zipped
        from concurrent.futures import ThreadPoolExecutor

        POOL = ThreadPoolExecutor(1)
        POOL.submit(int).result()

        @given(st.integers())
        def test_thread(n): POOL.submit(threaded.check, n).result()

        @given(st.integers())
        def test_zip(n): zipped.check(n)

        @given(st.integers())
        def test_hook(n): assert 3 * n + 7 != 2_962_962_970
    """)
    run = project.run("-x", "--no-shrink", runs=10_000)
    assert [found["arguments"] for found in run.findings] == [{"n": "987654321"}] * 3, run


def test_a_failure_that_only_the_search_causes_makes_it_fall_back(project):
    project.write_test("""
        import sys

        def plain(): pass

        @given(st.integers())
        def test_bytecode(n):
            plain()
            assert not plain.__code__.co_names

        @given(st.integers())
        def test_caller(n):
            assert sys._getframe(1).f_globals["__name__"] == "hypothesis.core"
    """)
    run = project.run(runs=300)
    assert (run.status, run.findings) == (0, []), run
    assert [target["executions"] for target in run.targets.values()] == [300, 300]
    assert "without coverage" in run.targets["test_bytecode"]["remarks"][0]
    assert "random inputs from Hypothesis" in str(run.targets["test_caller"]["remarks"])


def test_the_wreckage_of_a_failure_is_no_second_finding(project):
    project.write_test("""
        import sqlite3

        DATABASE = sqlite3.connect(":memory:", isolation_level=None)

        @given(st.integers(0, 10**6))
        def test_post(amount):
            DATABASE.execute("begin")
            if amount == 1000:
                raise ValueError
            DATABASE.execute("rollback")
    """)
    run = project.run(runs=300)
    assert [found["type"] for found in run.findings] == ["ValueError"], run
    assert run.targets["test_post"]["executions"] >= 300


def test_a_verdict_gets_the_port_that_the_worker_held(project):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    project.write_test(f"""
        import socket, pytest

        @pytest.fixture(scope="session")
        def server():
            with socket.create_server(("127.0.0.1", {port})):
                yield

        @given(n=st.integers())
        def test_it(server, n): assert n != 4711
    """)
    run = project.run("--jobs", 2, "-x", runs=None)
    assert [(f["confirmed"], f["arguments"]) for f in run.findings] == [(True, {"n": "4711"})], run


def test_properties_that_plain_tests_call_are_fuzzed_each_and_none_is_passed_over(project):
    project.write("pytest.ini", "[pytest]\naddopts = -m 'not slow'\nmarkers = slow")
    project.write_test("""
        import hypothesis, pytest
        from hypothesis.stateful import RuleBasedStateMachine, rule

        def test_inner():
            seen = []
            for limit in (None, 7):
                @given(st.integers())
                def inner(n):
                    seen.append(n)
                    assert n != limit
                inner()
            assert len(seen) == 200

        @given(st.integers())
        def shared(n): assert n != 8

        def helper(): shared()

        def test_through_a_helper(): helper()

        @pytest.mark.slow
        @given(st.integers())
        def test_deselected(n): pass

        @hypothesis.reproduce_failure("0.0", b"stale")
        class Counter(RuleBasedStateMachine):
            @rule(n=st.integers(0, 9))
            def add(self, n): assert n != 9

        TestCounter = Counter.TestCase

        @given(hour=st.integers(0, 50).flatmap(lambda low: st.integers(low, 30)))
        def test_strategy(hour): pass
    """)
    run = project.run("-x", runs=500)
    found = {name: [f["arguments"] for f in t["findings"]] for name, t in run.targets.items()}
    assert found == {
        "test_inner": [],
        "test_inner#2": [{"n": "7"}],
        "test_through_a_helper": [{"n": "8"}],
        "TestCounter::runTest": [{"step 1": "state.add(n=9)"}],
        "test_strategy": [{}],
        "test_deselected": [],
    }, run
    assert "deselected" in run.targets["test_deselected"]["reason"]
    assert "generating 'hour'" in run.targets["test_strategy"]["findings"][0]["message"]
    assert project.command("replay", run.targets["test_inner#2"]["findings"][0]["file"])[0] == 1


def test_pytest_exit_in_a_fixture_gives_its_reason(project):
    project.write_test("""
        import pytest

        @pytest.fixture(scope="session")
        def service(): pytest.exit("start the ledger first")

        @given(n=st.integers())
        def test_it(service, n): pass
    """)
    run = project.run()
    assert run.status == 2 and "start the ledger first" in run.targets["test_it"]["reason"], run


@pytest.mark.slow
def test_arguments_after_two_dashes_go_to_pytest_in_every_command(project):
    project.write("pyproject.toml", '[tool.coverage.run]\npatch = ["fork", "subprocess"]')
    project.write(
        "conftest.py", "def pytest_addoption(parser): parser.addoption('--most', required=True)"
    )
    project.write_test("""
        @given(n=st.integers())
        def test_it(pytestconfig, n):
            assert n < int(pytestconfig.getoption("most"))
    """)
    most = ("--", "--most=12")
    [found] = project.run("-x", *most).findings
    assert found["arguments"] == {"n": "12"}
    commands = {
        ("list",): 0,
        ("replay", found["file"]): 1,
        ("shrink", found["file"]): 0,
        ("corpus", "add", "test_it.py", "--value", "n=3"): 0,
        ("corpus", "prune"): 0,
        ("coverage", "--lcov", "out.lcov"): 0,
        ("regress", "--output", "test_found.py"): 0,
    }
    assert {command: project.command(*command, *most)[0] for command in commands} == commands
    assert "DA:5,1" in (project.root / "out.lcov").read_text()
    assert "--most" in project.command("list")[1]


def test_what_a_worker_has_imported_is_not_hidden_from_the_collector(project):
    # Hypothesis's `register_random` looks for referrers, and warns if it sees none.
    looks = """
        import gc, hypothesis
        strays = gc.get_referrers(object())
        assert gc.get_referrers(hypothesis.given) and not strays
        assert any(each is hypothesis.given for each in gc.get_objects())
    """
    project.write("conftest.py", looks)
    project.write_test("@given(st.booleans())\ndef test_it(flag): pass")
    run = project.run()
    assert run.status == 0, run
