"""Bugs that one run of one input does not show: sequences, leaks and intermittent failures."""

import json
from types import SimpleNamespace

import pytest

from fuzzbridge.choices.current_input import Input
from fuzzbridge.triage.history import Retracer
from fuzzbridge.workers.monitor import Limits


def statuses(run):
    return [found["status"] for found in run.findings]


def exported_test_fails(project):
    status = project.pytest("test_regressions.py")[0]
    assert status in (0, 1)
    return status == 1


def test_a_failure_that_needs_earlier_inputs_is_saved_replayed_and_exported_with_them(project):
    cache = """
        seen = {{}}
        def square(n): return seen.setdefault({key}, n * n)
    """
    project.write("cache.py", cache.format(key="n % 1000"))
    project.write_test("""
        from cache import square

        @given(st.integers(0, 5000))
        def test_square(n): assert square(n) == n * n
    """)
    run = project.run("-x")
    (found,) = run.findings
    (earlier,) = found["history"]
    low, high = sorted(int(each["arguments"]["n"]) for each in (earlier, found))
    assert (low, high % 1000, earlier["times"]) == (0, 0, 1), run
    assert found["confirmed"] and found["shrunk"] and run.status == 1
    assert project.command("replay", found["file"])[0] == 1
    assert project.command(*found["replay_input"].split()[2:])[0] == 1
    assert project.command("regress", "--output", "test_regressions.py")[0] == 0
    assert exported_test_fails(project)
    project.write("cache.py", cache.format(key="n"))
    assert not exported_test_fails(project)
    assert statuses(project.run("test_it.py", runs=50)) == ["fixed"]


def test_a_count_of_inputs_is_saved_as_repeats(project):
    project.write_test("""
        handles = []

        @given(st.text())
        def test_open(name):
            handles.append(name)
            assert len(handles) <= 300, "too many open handles"
    """)
    (found,) = project.run("-x").findings
    assert [(each["arguments"], each["times"]) for each in found["history"]] == [
        ({"name": "''"}, 300)
    ]


def test_a_steady_leak_names_an_input_and_the_allocation(project):
    leaky = """
        kept = []
        def handle(n):
            buffer = bytearray(b"x") * 200_000
            if n % 2 and {leaks}: kept.append(buffer)
    """
    project.write("server.py", leaky.format(leaks=True))
    project.write_test("""
        from server import handle

        @given(st.integers(min_value=0))
        def test_handle(n): handle(n)
    """)
    run = project.run("-x", "--memory", "300MiB", runs=50_000)
    (found,) = run.findings
    assert (found["kind"], found["type"]) == ("memory", "MemoryLeak"), run
    assert (found["location"], int(found["arguments"]["n"]) % 2) == ("server.py:4", 1)
    assert project.command("replay", found["file"])[0] == 1
    project.write("server.py", leaky.format(leaks=False))
    assert project.command("replay", found["file"])[0] == 0


def test_an_intermittent_bug_has_a_rate_and_a_lucky_pass_does_not_fix_it(project):
    # The count lies in a file, so that it runs on from process to process.
    racy = """
        import pathlib
        turns = pathlib.Path("turns")

        @given(st.integers(0, 9))
        def test_race(n):
            if n == 7:
                turns.write_text(turns.read_text() + ".")
                assert len(turns.read_text()) % {period} != 1
    """
    project.write("turns", "")
    project.write_test(racy.format(period=4))
    run = project.run()
    (found,) = run.findings
    assert found["rate"] == [5, 20] and "5 times in 20" in run.output, run
    for period, status in [(4, "failing"), (25, "failing"), (10**9, "fixed")]:
        project.write("turns", ".")
        project.write_test(racy.format(period=period))
        assert statuses(project.run(runs=1)) == [status]


def test_a_memory_finding_replays_in_a_process_that_starts_smaller(project):
    project.write("test_other.py", "TABLE = b't' * 70 * 2**20")
    project.write_test("""
        import time

        @given(st.integers(0, 15))
        def test_canvas(layers):
            canvas = b"x" * (layers * 25 * 2**20)
            time.sleep(0.1)
    """)
    (found,) = project.run("-x", "--memory", "280MiB", runs=100).findings
    assert found["type"] == "OutOfMemory" and project.command("replay", found["file"])[0] == 1


def test_a_recursion_finding_replays_from_a_shallower_stack(project):
    project.write("deep.py", "def descend(nest): return nest and descend(nest[0])")
    project.write_test("""
        from deep import descend

        @given(st.integers(0, 10_000))
        def test_descend(n):
            nest = []
            for _ in range(n):
                nest = [nest]
            descend(nest)
    """)
    (found,) = project.run("-x").findings
    # Hypothesis leaves a test 2,000 frames.
    assert found["type"] == "RecursionError" and 2050 < int(found["arguments"]["n"]) < 3000


def test_a_finding_that_did_not_run_to_its_end_is_not_fixed(project):
    template = """
        import pytest

        @given(st.integers(0, 9))
        def test_it(n):
            if n == 7: {}
    """
    project.write_test(template.format("raise KeyError"))
    file = project.run().findings[0]["file"]
    saved = json.loads((project.root / file).read_text())
    for statement, status in [("pytest.skip()", 2), ("pytest.xfail()", 2), ("assume(False)", 1)]:
        project.write_test(template.format(statement))
        run = project.run()
        assert run.status == 1 and statuses(run) in (["failing"], ["stale"]), run
        assert project.command("replay", file)[0] == status
    assert json.loads((project.root / file).read_text()) == saved


@pytest.mark.parametrize("stage", ["input", "test"])
def test_a_history_of_any_length_is_cut_down_to_the_inputs_that_it_needs(stage):
    class Modelled(Retracer):
        def _attempt(self, inputs, limits=None):
            yield from ()
            return SimpleNamespace(inputs=inputs, spoilers=[]) if culprit in inputs else None

    judge = SimpleNamespace(limits=Limits(1.0, 1))
    retracer = Modelled(judge, SimpleNamespace(kind="exception", stage=stage))
    for length in range(2, 40):
        history = [Input("t", [number]) for number in range(length)]
        for culprit in history[:-1]:
            with pytest.raises(StopIteration) as end:
                next(retracer.fewest(history, 60))
            assert end.value.value == ([culprit] + history[-1:] * (stage == "input"), True)
