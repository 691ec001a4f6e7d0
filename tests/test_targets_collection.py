"""Every kind of test that pytest can run, through the real command line."""

from unittest.mock import ANY

import pytest
from project import Project

PLUGINS = {"PYTEST_PLUGINS": "_hypothesis_pytestplugin,pytest_asyncio.plugin,anyio.pytest_plugin"}

CONFTEST = """
    import pathlib, pytest
    from hypothesis import given, strategies as st

    @pytest.fixture
    def limit():
        pathlib.Path("events").open("a").write("up ")
        yield 11
        pathlib.Path("events").open("a").write("down ")

    @pytest.fixture
    def anyio_backend():
        return "asyncio"

    @pytest.fixture
    def checked():
        @given(st.booleans())
        def check(flag): pass
        check()
"""
KINDS = """
    import asyncio, unittest, pytest
    from unittest import mock
    from hypothesis.stateful import *

    @given(st.integers())
    def test_fixture(limit, n): assert n < limit

    @given(st.integers())
    def test_given_in_fixture(checked, n): assert n < 12

    @given(st.integers())
    def test_builtin_fixtures(tmp_path, monkeypatch, capsys, caplog, n):
        print(n, end="")
        assert capsys.readouterr().out == str(n) and tmp_path.is_dir()
        assert n < 13

    @mock.patch("os.getlogin", lambda: 14)
    @given(st.integers())
    def test_patched(n): assert n < __import__("os").getlogin()

    class TestMethods:
        def setup_method(self): self.limit = 15

        @given(st.integers())
        def test_method(self, n): assert n < self.limit

    class Unit(unittest.TestCase):
        def setUp(self): self.limit = 16

        @given(st.integers())
        def test_set_up(self, n): self.assertLess(n, self.limit)

        @given(st.integers())
        def test_sub_test(self, n):
            with self.subTest(n=n): self.assertLess(n, 17)

    class Isolated(unittest.IsolatedAsyncioTestCase):
        async def asyncSetUp(self): self.limit = 18

        @given(st.integers())
        def test_sync(self, n): self.assertLess(n, self.limit)

    @pytest.mark.asyncio
    @given(st.integers())
    async def test_asyncio(n):
        await asyncio.sleep(0)
        assert n < 19

    @pytest.mark.anyio
    @example(20)
    @given(st.integers())
    async def test_anyio(n):
        await asyncio.sleep(0)
        assert n < 20

    @pytest.mark.parametrize("most", [21, 22, 23], ids=["a b", "[c]/::", "\\u65e5\\u672c"])
    @given(n=st.integers())
    def test_ids(most, n): assert n < most

    @given(st.integers())
    def test_\u0438\u043c\u044f(n): assert n < 24

    @given(st.integers())
    def test_subtests(subtests, n):
        with subtests.test(n=n): assert n < 27

    @given(st.data())
    def test_data(data): assert data.draw(st.integers(), label="n") < 25

    @given(st.integers())
    def test_rich(n): assert [n < 26, "same"] == [True, "same"]

    class Base(RuleBasedStateMachine):
        items = Bundle("items")

        @rule(target=items, n=st.integers(0, 9))
        def put(self, n): return n

        @precondition(lambda self: True)
        @rule(n=items)
        def take(self, n): assert n < self.most

    class Assigned(Base): most = 3
    TestAssigned = Assigned.TestCase

    class Bare(Base): most = 4
    Bare.TestCase.settings = settings(stateful_step_count=9)

    class Called(Base): most = 5
    def test_called(tmp_path): run_state_machine_as_test(Called)

    class Doomed(Base): most = 0
    def test_doomed():
        with pytest.raises(AssertionError): run_state_machine_as_test(Doomed)
"""
LEFT_OUT = """
    import unittest, pytest
    from hypothesis import Phase

    @pytest.mark.skipif(True, reason="not today")
    @given(st.integers())
    def test_skip(n): assert False

    @pytest.mark.xfail(reason="bug 7")
    @given(st.integers())
    def test_xfail(n): assert False

    class Old(unittest.TestCase):
        @unittest.skip("too old")
        @given(st.integers())
        def test_skip(self, n): assert False

        @unittest.expectedFailure
        @given(st.integers())
        def test_expected(self, n): assert False

    @pytest.fixture
    def server(): pytest.skip("no server")

    @given(st.integers())
    def test_skipped_by_fixture(server, n): assert False

    @given(st.integers())
    def test_skipped_in_body(n): pytest.importorskip("no_such_module")

    @settings(phases=[Phase.explicit])
    @given(st.integers())
    def test_no_generation(n): assert False

    @given(st.integers())
    def test_excluded(n): assert False

    @given(st.integers())
    def test_never_valid(n): assume(False)

    @given(st.integers())
    def test_no_fixture(missing, n): pass

    @given(st.integers(5, 1))
    def test_bad_strategy(n): pass

    @given(st.integers())
    async def test_no_plugin(n): pass

    @pytest.fixture
    def messy():
        yield
        raise OSError("left a mess")

    @given(st.booleans(), st.sampled_from("abc"))
    def test_few(messy, flag, letter): pass

    @given(st.dictionaries(st.text(min_size=1), st.integers(), min_size=2))
    def test_simplest_is_rejected(mapping): pass

    def test_plain(): assert False
"""


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("kinds"))
    project.write("conftest.py", CONFTEST)
    project.write_test(KINDS)
    return project, project.run("-x", env=PLUGINS)


def test_each_kind_of_test_gives_its_smallest_failure(kinds):
    _, run = kinds
    assert run.status == 1, run
    found = {
        name: [(f["arguments"].get("n"), f["confirmed"]) for f in target["findings"]]
        for name, target in run.targets.items()
    }
    names = [
        "test_fixture",
        "test_given_in_fixture",
        "test_builtin_fixtures",
        "test_patched",
        "TestMethods::test_method",
        "Unit::test_set_up",
        "Unit::test_sub_test",
        "Isolated::test_sync",
        "test_asyncio",
        "test_anyio",
        "test_ids[a b]",
        "test_ids[[c]/::]",
        "test_ids[\\u65e5\\u672c]",
        "test_\u0438\u043c\u044f",
    ]
    assert {name: found.get(name) for name in names} == {
        name: [(str(smallest), True)] for smallest, name in enumerate(names, 11)
    }, run
    assert len({f["file"].rpartition("/")[0] for f in run.findings}) == len(run.findings)
    assert run.targets["test_data"]["findings"][0]["draws"] == [{"label": "n", "value": "25"}]
    assert "At index 0 diff: False != True" in run.targets["test_rich"]["findings"][0]["message"]

    assert found["test_subtests"] == [("27", True)]

    machines = {"TestAssigned::runTest": "3", "Bare::runTest": "4", "test_called": "5"}
    for name, smallest in machines.items():
        put, take = run.targets[name]["findings"][0]["steps"]
        assert (put["arguments"], take["rule"]) == ({"n": smallest}, "take")
    assert run.targets["test_doomed"]["status"] == "skipped"
    others = {"test_doomed", "test_data", "test_rich", "test_subtests"}
    assert set(run.targets) == {*names, *machines, *others}

    project, _ = kinds
    events = (project.root / "events").read_text().split()
    assert 0 < len(events) < 20 and events == ["up", "down"] * (len(events) // 2)

    odd = [run.targets[name]["findings"][0]["file"] for name in (*names[-4:], *machines)]
    status, output = project.command("replay", *odd, env=PLUGINS)
    assert status == 1 and all(f"assert {n} < {n}" in output for n in (3, 4, 5, 22, 23)), output
    bare = run.targets["Bare::runTest"]["findings"][0]["file"]
    status, output = project.command("regress", bare, "--output", "test_found.py", env=PLUGINS)
    assert status == 0 and "fails in the same way" in output, output


def test_what_is_left_out_is_explained(project):
    project.write("pyproject.toml", 'tool.fuzzbridge.targets."*::test_excluded".exclude = true')
    project.write_test(LEFT_OUT)
    project.write("test_broken.py", "import no_such_module")
    project.write("test_exits.py", "raise SystemExit(4)")
    project.write("test_absent.py", "import pytest; pytest.importorskip('no_such_module')")
    run = project.run(runs=300)
    expected = {
        "test_skip": ("skipped", "not today"),
        "test_xfail": ("skipped", "bug 7"),
        "Old::test_skip": ("skipped", "too old"),
        "Old::test_expected": ("skipped", "expectedFailure"),
        "test_skipped_by_fixture": ("skipped", "no server"),
        "test_skipped_in_body": ("skipped", "no_such_module"),
        "test_no_generation": ("skipped", "generate phase"),
        "test_excluded": ("skipped", "excluded"),
        "test_absent.py": ("skipped", "no_such_module"),
        "test_never_valid": ("unfuzzed", "assume"),
        "test_no_fixture": ("unfuzzed", "fixture 'missing' not found"),
        "test_bad_strategy": ("unfuzzed", "max_value=1 < min_value=5"),
        "test_no_plugin": ("unfuzzed", "async"),
        "test_broken.py": ("unfuzzed", "No module named 'no_such_module'"),
        "test_exits.py": ("unfuzzed", "sys.exit(4)"),
        "test_few": ("fuzzed", ""),
        "test_simplest_is_rejected": ("fuzzed", ""),
    }
    assert set(run.targets) == set(expected), run
    for name, (status, cause) in expected.items():
        target = run.targets[name]
        assert target["status"] == status and cause in target["reason"], target
    assert run.targets["test_simplest_is_rejected"]["coverage"] > 0
    few = run.targets["test_few"]
    assert few["exhausted"] and few["executions"] < 300
    assert [(f["message"], f["stage"]) for f in run.findings] == [("left a mess", "test")]
    assert run.status == 1

    status, output = project.command("list")
    lines = output.splitlines()
    assert status == 2 and "test_it.py::test_few" in lines
    assert "left out  test_it.py::test_excluded: excluded in pyproject.toml" in lines
    assert "left out  test_it.py: 1 without @given or a state machine" in lines
    assert "broken    test_exits.py: it called sys.exit(4) while it was imported" in lines
    assert lines[-1] == "8 to fuzz, 8 left out, 2 broken"


def test_the_search_starts_warm(project):
    project.write("pyproject.toml", 'tool.fuzzbridge.targets."*::test_seeded".seeds = ["samples"]')
    project.write("samples/one", "a rare sample")
    project.write_test("""
        import os, pytest, zlib
        from fuzzbridge.covering import covering_array

        def is_rare(value):
            return zlib.crc32(repr(value).encode()) in RARE

        RARE = {zlib.crc32(repr(v).encode()) for v in (918273645 + 1, "a rare " + "sample")}

        @example(918273646)
        @given(st.integers())
        def test_example(n): assert not is_rare(n)

        @example(0).xfail(raises=ZeroDivisionError)
        @given(st.integers(-3, 3))
        def test_excused(n): 1 / n

        @example(-1)
        @given(st.integers(min_value=0))
        def test_foreign_example(n): pass

        @given(st.text())
        def test_seeded(text): assert not is_rare(text)

        @pytest.fixture(params=[1], scope="module")
        def one(request): return request.param

        @given(st.integers())
        def test_database(one, n):
            assert not is_rare(n) and not (os.environ.get("FILL") and n > 918273645)

        ROWS = covering_array(dict.fromkeys("abcd", range(4)))

        @given(st.text(), ROWS.strategy())
        def test_rows(text, row): assert row != ROWS[-1]
    """)
    assert project.pytest("-k", "database", env={"FILL": "1"})[0] == 1
    run = project.run("--no-shrink", runs=30)
    found = {n: [f["arguments"] for f in t["findings"]] for n, t in run.targets.items()}
    assert found == {
        "test_example": [{"n": "918273646"}],
        "test_excused": [],
        "test_foreign_example": [],
        "test_seeded": [{"text": "'a rare sample'"}],
        "test_database[1]": [{"n": "918273646"}],
        "test_rows": [{"text": "''", "row": ANY}],
    }, run
    assert "gave no seed" in run.targets["test_foreign_example"]["remarks"][0]


def test_a_slow_tear_down_is_not_cut_off_by_the_end_of_the_budget(project):
    project.write_test("""
        import pathlib, time, pytest

        @pytest.fixture
        def server():
            yield
            time.sleep(1.5)
            pathlib.Path("stopped").touch()

        @given(st.integers())
        def test_it(server, n):
            pass
    """)
    run = project.run("--time", "2s", runs=None)
    assert run.status == 0, run
    assert (project.root / "stopped").exists()
