"""`fuzzbridge.fuzz`, started as OSS-Fuzz starts it.

FUZZER_BUNDLE=1 runs these on a one-file PyInstaller bundle instead of the script.
FUZZER_SANITIZER=asan (or ubsan) preloads that sanitizer in all of them.
"""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import coverage
import pytest
from project import PRELUDE, Project

from fuzzbridge.choices import tape

atheris = pytest.importorskip("atheris")

BUGS = """
import sys, time, zlib
from hypothesis.stateful import RuleBasedStateMachine, rule

@given(st.lists(st.integers()))
def test_sound(numbers):
    assert not sys.flags.hash_randomization
    for number in numbers:
        assert abs(number) == (number if number > 0 else -number)

@given(st.text(), st.binary(min_size=2), st.integers(0, 2**32 - 1))
def test_packet(verb, body, checksum):
    if verb == "SUBSCRIBE" and zlib.crc32(body) == checksum:
        raise KeyError(verb)

@given(st.binary())
def test_long(data):
    assert len(data) < 2

@given(st.text())
def test_word(word):
    assert zlib.crc32(word.encode()) != zlib.crc32(bytes.fromhex("7a7562726f776b61"))

@given(st.integers().filter(lambda n: 700_000 < n < 700_009))
def test_filtered(n):
    assert n != 700_005

def evaluate(number):
    return {}[number] if number == 1 else 1 // (number - 2)

@given(st.integers(0, 9))
def test_wrapped(number):
    assert number != 3, "=" * 20
    assert number != 4, "=== Uncaught Python exception: ==="
    try:
        evaluate(number)
    except Exception as error:
        raise RuntimeError("failed") from error

@given(st.booleans())
def test_hang(hangs):
    time.sleep(100 * hangs)

class Lock(RuleBasedStateMachine):
    armed = False

    @rule(code=st.integers())
    def enter(self, code):
        if self.armed and code == 271828:
            raise KeyError(code)
        self.armed = code == 314159

TestLock = Lock.TestCase
"""
# The first lines do what OSS-Fuzz prepends in a coverage build.
SCRIPT = """
import atexit, os
if "MEASURE" in os.environ:
    import coverage
    measurement = coverage.Coverage(data_file=".coverage", cover_pylib=True)
    measurement.start()
    atexit.register(lambda: (measurement.stop(), measurement.save()))
import fuzzbridge, test_bugs
name = os.environ["TEST"]
fuzzbridge.fuzz(getattr(test_bugs, name), target=f"test_bugs.py::{name}")
"""
LIMITS = ["-timeout=25", "-rss_limit_mb=2560"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = Project(tmp_path_factory.mktemp("source"))
    tests, script = source.write_test(BUGS, "test_bugs.py"), source.write("fuzzer.py", SCRIPT)
    if not os.environ.get("FUZZER_BUNDLE"):
        return [sys.executable, script]
    options = ["--onefile", "--name", "fuzzer.pkg", "--python-option", "hash_seed=0"]
    # These happen to be installed, and would only slow the build down.
    options += (f"--exclude-module={name}" for name in ("numpy", "distributed", "mypy"))
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", *options, script], cwd=source.root, check=True
    )
    tests.unlink()
    script.unlink()
    return [source.root / "dist/fuzzer.pkg"]


@pytest.fixture
def fuzzer(program, project):
    def run(test, *arguments, sanitizer=None, **variables):
        if sanitizer := sanitizer or os.environ.get("FUZZER_SANITIZER"):
            library = Path(atheris.path(), f"{sanitizer}_with_fuzzer.so")
            variables |= {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "detect_leaks=0"}
        done = subprocess.run(
            [*program, *arguments],
            cwd=project.root,
            env=os.environ | {"PYTHONHASHSEED": "0", "TEST": test} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=240,
        )
        print(done.stdout)
        return done.returncode, done.stdout

    for folder in ("corpus", "out"):
        (project.root / folder).mkdir()
    return run


def save(project, name, *choices):
    (project.root / name).write_bytes(tape.encode(list(choices)))


def artifact(project, log, kind):
    path = project.root / re.search(r"Test unit written to (.+)", log)[1]
    assert path.name == f"{kind}-{hashlib.sha1(path.read_bytes()).hexdigest()}"
    return path


def test_the_build_check_passes(fuzzer):
    status, log = fuzzer("test_sound", "--", *LIMITS, "-seed=1337", "-runs=4")
    assert status == 0 and "Done 4 runs" in log and "no interesting inputs" not in log


def test_a_corpus_is_filled_pruned_and_measured(fuzzer, project):
    corpus, pruned = project.root / "corpus", project.root / "out"
    flags = ["-max_total_time=1", "-print_final_stats=1", "-len_control=0", "-seed=1337"]
    flags += ["-max_len=900", "-use_value_profile=1", "-detect_leaks=0", "-data_flow_trace=out"]
    flags += ["-focus_function=test_sound"]
    status, log = fuzzer("test_sound", "--", *LIMITS, *flags, "corpus", "out")
    assert status == 0 and "stat::number_of_executed_units" in log and not os.listdir(pruned)
    assert fuzzer("test_sound", "-merge=1", "-merge_control_file=state", "out", "corpus")[0] == 0
    assert 1 < len(os.listdir(pruned)) <= len(os.listdir(corpus))
    runs = f"-atheris_runs={len(os.listdir(pruned)) + 1}"
    assert fuzzer("test_sound", "out", runs, MEASURE="1")[0] == 0
    data = coverage.CoverageData(project.root / ".coverage")
    data.read()
    [file] = (file for file in data.measured_files() if file.endswith("test_bugs.py"))
    lines = (PRELUDE + BUGS).splitlines()
    assert any("assert abs(number)" in lines[number - 1] for number in data.lines(file))


def test_a_crash_is_saved_reproduced_shrunk_and_exported(fuzzer, project):
    flags = ["-artifact_prefix=out/", "-seed=1", "-runs=50000"]
    status, log = fuzzer("test_packet", "--", *LIMITS, *flags, "corpus")
    crash = artifact(project, log, "crash")
    assert status == 77 and crash.parent.name == "out"
    stack = log.split("\n=== Uncaught Python exception: ===\n")[1]
    frames = [line for line in stack.splitlines() if line.startswith("  File ")]
    assert re.fullmatch(r'  File ".*test_bugs.py", line \d+, in test_packet', frames[-2])
    assert "raise KeyError(verb)" in stack
    assert fuzzer("test_packet", "-runs=100", crash)[0] == 77
    project.write_test(BUGS, "test_bugs.py")
    shrink, regress = map(shlex.split, re.findall(r"fuzzbridge ((?:shrink|regress) .*)", log))
    status, output = project.command(*shrink)
    assert status == 0 and r"body=b'\x00\x00'" in output, output
    assert project.command(*regress)[0] == 0
    status, output = project.pytest("test_regression.py")
    assert status == 1 and "KeyError: 'SUBSCRIBE'" in output


def test_each_bug_has_a_crash_state_of_its_own(fuzzer, project):
    """ClusterFuzz's is the three innermost functions after the first line that is the banner."""
    states, logs = set(), []
    for number in (1, 2, 3, 4):
        save(project, "crash", number)
        logs.append(fuzzer("test_wrapped", "crash")[1])
        stack = logs[-1].split("\n=== Uncaught Python exception: ===\n", 1)[1]
        stack = re.split("={9}|== ERROR: ", stack)[0]
        states.add(tuple(re.findall(r'(?m)^  File ".*", line \d+, in (.+)$', stack)[-3:]))
    assert len(states) == 4 and all("test_wrapped" in state for state in states)
    assert "Caused by" in logs[1] and "ZeroDivisionError" in logs[1]


@pytest.mark.parametrize("sanitizer", ["asan", "ubsan"])
def test_a_preloaded_libfuzzer_uses_our_mutator(fuzzer, sanitizer):
    status, log = fuzzer("test_packet", "-seed=1", "-runs=50000", sanitizer=sanitizer)
    assert status == 77 and "found LLVMFuzzerCustomMutator" in log and "KeyError" in log


@pytest.mark.parametrize(("test", "shown"), [("Lock", "code=271828"), ("test_filtered", "n=700")])
def test_machines_and_filters_are_searched(fuzzer, test, shown):
    status, log = fuzzer(test, "-seed=1", "-runs=50000")
    assert status == 77 and shown in log


def test_a_dictionary_is_used(fuzzer, project):
    project.write("words.dict", '# A comment.\n\nname="zubrowka"\n')
    status, log = fuzzer("test_word", "-dict=words.dict", "-seed=1", "-runs=50000")
    assert status == 77 and "word='zubrowka'" in log


def test_a_hang_leaves_a_timeout_artifact(fuzzer, project):
    status, log = fuzzer("test_hang", "-timeout=1", "-seed=1", "-runs=1000")
    assert status == 70 and tape.decode(artifact(project, log, "timeout").read_bytes())[0] is True


@pytest.mark.parametrize(("flags", "expected"), [("-fork=1", 77), ("-jobs=1 -workers=1", 1)])
def test_a_crash_in_a_child_process_is_reported(fuzzer, project, flags, expected):
    status, log = fuzzer("test_packet", *flags.split(), "-seed=1", "-max_total_time=60", "corpus")
    assert status == expected and "=== Uncaught Python exception: ===" in log
    assert "SUBSCRIBE" in tape.decode(artifact(project, log, "crash").read_bytes())


def test_a_crash_is_minimized(fuzzer, project):
    save(project, "crash", b"a long input, of which little matters")
    flags = ["-minimize_crash=1", "-exact_artifact_path=small", "-max_total_time=60"]
    assert fuzzer("test_long", *flags, "crash")[0] == 0
    assert tape.decode((project.root / "small").read_bytes()) == [b"\0\0"]


def test_a_crash_is_cleansed(fuzzer, project):
    save(project, "crash", b"ab")
    assert fuzzer("test_long", "-cleanse_crash=1", "-exact_artifact_path=clean", "crash")[0] == 0
    assert b"ab" not in (project.root / "clean").read_bytes()
    assert fuzzer("test_long", "clean")[0] == 77
