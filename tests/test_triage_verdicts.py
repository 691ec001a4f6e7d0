"""Inputs that hang, eat memory or kill their process."""

import subprocess
import sys

import psutil
import pytest

FATAL = """
import ctypes, os, re, signal, subprocess, sys, time

@given(st.integers())
def test_swallows(n):
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    while n == 1001:
        try:
            time.sleep(60)
        except BaseException:
            pass

@given(st.integers())
def test_sleeps_in_c(n):
    if n > 1000:
        ctypes.PyDLL(None).sleep(60)

@given(st.text())
def test_regex(text):
    if "needle" in text:
        re.match("(a+)+$", "a" * 60 + "b")

@given(st.integers())
def test_allocates_too_much_at_once(n):
    if n > 1000:
        bytearray(10**18)

@given(st.integers())
def test_exits(n):
    if n > 1000:
        os._exit(0)

@given(st.lists(st.integers()))
def test_segfault(numbers):
    if sum(numbers) > 1000:
        ctypes.string_at(0)

@given(st.data())
def test_aborts_at_once(data):
    if not data.draw(st.lists(st.integers())):
        os.abort()
"""


def verdicts(run, name):
    findings = run.targets[name]["findings"]
    assert all(each["confirmed"] and each["shrunk"] for each in findings), run
    return sorted((each["type"], each["arguments"]) for each in findings)


def test_each_verdict_keeps_its_shrunk_input_and_the_search_goes_on(project):
    project.write_test(FATAL)
    run = project.run("--timeout", "0.4s", "--time", "150s", runs=300)
    assert run.status == 1
    assert {name: verdicts(run, name) for name in run.targets if name != "test_aborts_at_once"} == {
        "test_swallows": [("Timeout", {"n": "1001"})],
        "test_sleeps_in_c": [("Timeout", {"n": "1001"})],
        "test_regex": [("Timeout", {"text": "'needle'"})],
        "test_allocates_too_much_at_once": [("MemoryError", {"n": "1001"})],
        "test_exits": [("Exit", {"n": "1001"})],
        "test_segfault": [("SIGSEGV", {"numbers": "[1001]"})],
    }
    [aborted] = run.targets["test_aborts_at_once"]["findings"]
    assert (aborted["type"], aborted["draws"][0]["value"]) == ("SIGABRT", "[]")
    assert {each["kind"] for each in run.findings} == {"timeout", "memory", "crash"}
    for name, target in run.targets.items():
        assert target["executions"] >= 300
        assert [f["function"] for f in target["findings"][0]["frames"][:1]] == [name]


def test_an_input_that_eats_memory_is_shrunk_and_the_search_goes_on(project):
    """Apart from the hangs, since their short timeout would race with the allocation."""
    project.write_test("""
        @given(st.integers())
        def test_allocates(n):
            kept = []
            while n == 1001:
                kept.append(b"x" * 10**7)
    """)
    run = project.run("--memory", "250MiB", "--time", "150s", runs=300)
    assert verdicts(run, "test_allocates") == [("OutOfMemory", {"n": "1001"})]
    assert run.status == 1 and run.targets["test_allocates"]["executions"] >= 300
    assert [(f["kind"], f["frames"][0]["function"]) for f in run.findings] == [
        ("memory", "test_allocates")
    ]


@pytest.mark.slow
def test_other_bugs_are_found_beside_common_hangs_and_crashes(project):
    project.write_test("""
        import os, time

        def note_death():
            with open("deaths", "a") as file:
                file.write("x")

        @given(st.text())
        def test_empty_hangs(text):
            if not text:
                time.sleep(60)
            assert text != "magic"

        @given(st.integers(), st.text())
        def test_half_crash(n, text):
            if n % 2 == 0:
                note_death()
                os.abort()
            assert text != "magic"

        @given(st.integers(), st.text())
        def test_half_hang(n, text):
            if n % 2:
                note_death()
                time.sleep(60)
            assert text != "magic"

        @example(n=90_000)
        @given(n=st.integers(0, 100_000))
        def test_candidates_die(n):
            if n == 0:
                time.sleep(60)
            if n == 1:
                os.abort()
            assert n < 50_000
    """)
    run = project.run("--timeout", "0.4s", "--time", "150s", runs=2000)
    magic = "'magic'"
    assert verdicts(run, "test_empty_hangs") == [
        ("AssertionError", {"text": magic}),
        ("Timeout", {"text": "''"}),
    ]
    assert verdicts(run, "test_half_crash") == [
        ("AssertionError", {"n": "1", "text": magic}),
        ("SIGABRT", {"n": "0", "text": "''"}),
    ]
    assert verdicts(run, "test_half_hang") == [
        ("AssertionError", {"n": "0", "text": magic}),
        ("Timeout", {"n": "1", "text": "''"}),
    ]
    assert ("AssertionError", {"n": "50000"}) in verdicts(run, "test_candidates_die")
    assert all(target["executions"] >= 2000 for target in run.targets.values())
    assert len((project.root / "deaths").read_text()) < 100


def test_an_input_that_outlasts_the_budget_is_pending_and_runs_first(project):
    test = """
        import os, subprocess, sys

        @given(st.integers())
        def test_it(n):
            with open("seen", "a") as file:
                print(n, file=file)
            if n == 4711 and not os.path.exists("quick"):
                child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"])
                with open("child", "w") as file:
                    print(child.pid, file=file)
                child.wait()
    """
    project.write_test(test)
    # It counts as stuck after 4 s, and the worker's start must fit in the budget too.
    run = project.run("--time", "9s", "--timeout", "60s", runs=None)
    assert (run.status, run.findings) == (2, []), run
    assert "It runs first next time" in run.output
    child = int((project.root / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE

    project.write("quick", "")
    project.write("seen", "")
    assert project.run(runs=50).status == 0
    assert (project.root / "seen").read_text().split()[0] == "4711"
    assert not list(project.root.glob("corpus/inputs/*/pending/*"))


def test_no_false_verdicts_and_no_green_run_without_a_finished_input(project):
    project.write_test("""
        import os, time

        calls = []

        @given(st.integers())
        def test_slow_once(n):
            calls.append(n)
            if len(calls) == 20 and not os.path.exists("slept"):
                open("slept", "w").close()
                time.sleep(60)

        @given(st.integers())
        def test_always_dies(n):
            os.abort()
    """)
    run = project.run("--timeout", "0.4s", runs=25)
    slow = run.targets["test_slow_once"]
    assert slow["findings"] == [] and "did not repeat alone" in str(slow["remarks"])

    [crash] = run.findings
    assert project.command("known", crash["file"], "--reason", "for now")[0] == 0
    run = project.run("-k", "dies", runs=5)
    assert run.status == 2 and "hung or killed" in run.targets["test_always_dies"]["reason"], run

    run = project.run("-k", "slow", "--memory", "10MiB")
    assert (run.status, run.findings) == (2, []) and "more than --memory" in run.output


@pytest.mark.slow
def test_kills_lose_nothing(request):
    script = request.config.rootpath / "scripts" / "kill_test.py"
    options = ["--kills", "3", "--signals", "1", "--latency", "60"]
    done = subprocess.run([sys.executable, script, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 kills" in done.stdout
