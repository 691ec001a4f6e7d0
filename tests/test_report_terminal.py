import contextlib
import io
import json
import os
import pty
import shlex
import subprocess
import sys
import threading

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from report_samples import HOSTILE, every_status, found, fuzzed, hostile, run
from rich.console import Console

from fuzzbridge.choices.packed import unpack
from fuzzbridge.findings.finding import Call, Step
from fuzzbridge.findings.results import NO_TURN, TargetResult
from fuzzbridge.findings.values.capture import capture
from fuzzbridge.report import commands, json_file
from fuzzbridge.report.live import frame
from fuzzbridge.report.terminal import Display, print_finding, print_report

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
awkward = st.lists(st.sampled_from([*"\n\r #[]:'\\!$", "::", "##["]) | st.characters()).map("".join)


@contextlib.contextmanager
def displayed(stream, result):
    display = Display(stream)
    display.begin(result)
    yield display
    display.end()


def report(result):
    stream = io.StringIO()
    print_report(stream, result)
    return stream.getvalue()


def screen(result, width, height):
    console = Console(file=io.StringIO(), width=width, height=height)
    console.print(frame(result, width, height), no_wrap=True)
    return console.file.getvalue().splitlines()


def test_the_report_gives_findings_then_targets_then_a_summary():
    text = report(every_status())
    in_order = [
        "NEW: AssertionError at src/rows.py:31 in tests/test_rows.py::test_keys",
        "test_keys(",
        "rows=[(None, 9007199254740992), (None, 9007199254740993)]",
        "note: two rows, one key",
        'File "src/rows.py", line 31, in check',
        "AssertionError: boom",
        "Variant 2 (new)",
        "fuzzbridge show corpus/findings/",
        "fuzzbridge replay corpus/findings/",
        "NEW, FLAKY: AssertionError",
        "STILL FAILING: KeyError",
        "STALE: KeyError",
        "KNOWN: TypeError",
        "#12",
        "FIXED: OSError",
        "It ran no instrumented code.",
        "marked skip",
        "UNFUZZED: tests/test_broken.py",
        "no module named gone",
        "corpus/junk",
        "Failed: 6 findings (2 new, 1 still failing, 1 stale, 1 known, 1 fixed; 1 flaky)",
    ]
    for piece in in_order:
        assert piece in text
        text = text.partition(piece)[2]


def test_a_ci_log_gets_the_command_that_needs_no_file(monkeypatch):
    monkeypatch.setenv("CI", "true")
    text = report(run(fuzzed("t.py::a", found("t.py::a"))))
    assert text.count("fuzzbridge replay") == 1 and "replay --target t.py::a --input " in text


def test_the_end_of_a_large_run_fits_two_screens():
    def long(target, error):
        return found(target, error, value=list(range(900)), message="line\n" * 500)

    same = [fuzzed(f"t.py::a[{n}]", long(f"t.py::a[{n}]", "KeyError")) for n in range(300)]
    for target in same:
        target.findings[0].finding.failure = same[0].findings[0].finding.failure
    others = [fuzzed(f"t.py::b{n}", long(f"t.py::b{n}", f"Error{n}")) for n in range(8)]
    skipped = [TargetResult(f"t.py::c{n}", "skipped", "marked skip") for n in range(300)]
    lines = report(run(*same, *others, *skipped)).splitlines()
    assert len(lines) < 120 and max(map(len, lines)) < 220
    assert sum(line.startswith("NEW") for line in lines) == 9
    assert sum("fuzzbridge replay" in line for line in lines) == 9
    assert "    ... and 296 more targets" in lines and any("fuzzbridge show" in n for n in lines)


def test_only_a_clean_blind_run_gets_a_bound():
    clean = fuzzed("t.py::a", sampled=3000, singletons=2)
    blind, guided = report(run(clean, engine="blind")), report(run(clean))
    assert "below 0.001 (3,000 valid executions)" in blind
    assert "Estimate" not in blind
    assert "Estimate: new coverage after about 1,500 more executions" in guided
    assert "95%" not in guided
    assert "95%" not in report(run(fuzzed("t.py::a", found("t.py::a")), engine="blind"))


def test_a_run_that_fuzzed_nothing_says_so():
    assert "Nothing was fuzzed.\nError:" in report(run(TargetResult("t.py::a", "skipped")))


def test_long_values_lose_their_middle_and_commands_stay_whole():
    bug = found("t.py::a", value="start" + "x" * 50_000 + "end", message="line\n" * 5000)
    bug.finding.choices = list(range(5000))
    stream = io.StringIO()
    print_finding(stream, bug)
    *shown, command = stream.getvalue().splitlines()
    assert len("".join(shown)) < 5000
    assert any("startxx" in line and "xxend" in line for line in shown)
    assert unpack(shlex.split(command)[-1]) == bug.finding.choices


@seeded
@given(awkward)
@example(HOSTILE)
def test_no_text_becomes_a_control_or_a_workflow_command(text):
    result = hostile(text)
    stream = io.StringIO()
    with displayed(stream, result) as display:
        result.seconds += 60
        display.progress()
        display.finding(result.targets[0], result.targets[0].findings[0])
    print_report(stream, result)
    for line in stream.getvalue().split("\n"):
        assert line.isprintable()
        assert not line.lstrip().startswith("::")
        assert "##[" not in line


def test_a_stream_of_ascii_gets_escapes():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    print_finding(stream, found("t.py::a", message="café"))
    assert b"caf\\xe9" in stream.buffer.getvalue()


@seeded
@given(
    awkward.filter(lambda word: "\0" not in word and word.encode(errors="ignore").decode() == word)
)
@example("it's ##[x] \udcff\n1")
def test_the_shell_reads_a_quoted_word_back(word):
    quoted = commands.quote(word)
    assert quoted.isprintable()
    assert "##[" not in quoted
    assert subprocess.check_output(["bash", "-c", f"printf %s {quoted}"]) == os.fsencode(word)


def test_a_file_is_not_taken_for_an_option():
    assert commands.replay_file("-x/a b") == "fuzzbridge replay './-x/a b'"


def logged_during(seconds, step, change=lambda result: None):
    result = run(fuzzed("t.py::a"), seconds=0.0, budget=seconds, jobs=2)
    stream = io.StringIO()
    with displayed(stream, result) as display:
        while result.seconds < seconds:
            result.seconds += step
            change(result)
            display.progress()
    return stream.getvalue().splitlines()


def test_a_log_is_sparse():
    header, *progress = logged_during(60, 0.25)
    assert header == "fuzzbridge: libFuzzer engine, seed 7, 2 jobs, 1 target, budget 1m00s"
    assert len(progress) == 6
    assert 50 < len(logged_during(8 * 3600, 1)) < 150


def test_shrinking_is_logged_sooner_while_it_gains():
    def shrink(result):
        result.targets[0].activity = f"shrinking: {max(10 - int(result.seconds), 6)} choices"

    sizes = [line.rpartition(": ")[2] for line in logged_during(9, 0.25, shrink)[1:]]
    assert sizes == ["8 choices", "6 choices"]


@pytest.mark.parametrize(("width", "height"), [(160, 50), (80, 24), (40, 10), (12, 8)])
def test_the_live_table_fits_and_keeps_what_matters(width, height):
    result = run(*(fuzzed(f"tests/test_日本語.py::test_number_{n}") for n in range(200)))
    result.targets[150].activity = "fuzzing"
    result.targets[199].findings.append(found("t.py::a"))
    lines = screen(result, width, height)
    assert len(lines) < height
    assert lines[0].startswith("55s left")
    assert f"and {200 - (len(lines) - 3)}" in lines[-1]
    if width >= 40:
        assert "number_150" in lines[-3]
        assert "number_199" in lines[-2]
        assert lines[-2].split()[-1] == "1"


def test_the_live_table_calls_only_a_broken_target_unfuzzed():
    resting = TargetResult("t.py::resting", reason=NO_TURN, executions=9, attempts=9)
    waiting = TargetResult("t.py::next", reason=NO_TURN)
    broken = TargetResult("t.py::broken", reason="it could not be set up")
    rows = screen(run(resting, waiting, broken), 120, 20)[2:]
    assert [row.split()[-1] for row in rows] == ["0", "waiting", "unfuzzed"]


def test_a_failure_without_values_says_why_it_has_none():
    entry = found("t.py::a")
    assert "before the test had any values" not in report(run(fuzzed("t.py::a", entry)))
    entry.finding.call = Call()
    assert "before the test had any values" in report(run(fuzzed("t.py::a", entry)))


def test_a_terminal_gets_the_live_table_without_threads_or_redirection(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    result = run(fuzzed("t.py::a[[bold]\x07]", found("t.py::a")))
    before = threading.active_count(), sys.stdout, sys.stderr
    reader, writer = pty.openpty()
    with open(writer, "w", encoding="utf-8") as terminal, open(reader, "rb", buffering=0) as pipe:
        with displayed(terminal, result) as display:
            display.progress()
            display.finding(result.targets[0], result.targets[0].findings[0])
            assert (threading.active_count(), sys.stdout, sys.stderr) == before
        shown = b""
        while b"\x1b[?25h" not in shown:  # The cursor comes back last.
            shown += pipe.read(4096)
    for piece in (b"55s left", b"exec/s", b"1,550", b"6%", b"a[[bold]\\x07]", b"saved as corpus/"):
        assert piece in shown


def test_json_keeps_the_contract():
    document = json.loads(json_file.render(every_status()))
    assert (document["version"], document["seed"], document["exit_status"]) == (1, 7, 1)
    target = document["targets"][1]
    assert (target["status"], target["executions"], target["seconds"]) == ("fuzzed", 3100, 2.0)
    bug = target["findings"][0]
    assert bug == bug | {
        "kind": "exception",
        "type": "AssertionError",
        "location": "src/rows.py:31",
        "status": "new",
        "confirmed": True,
        "first_seen": {"seconds": 0.1, "execution": 244},
        "arguments": {"rows": "[(None, 9007199254740992), (None, 9007199254740993)]"},
        "replay": f"fuzzbridge replay {bug['file']}",
    }
    assert bug["variants"][0]["arguments"] == {"rows": "[('1', None), (1, None)]"}


def test_a_state_machine_is_reported_as_a_program():
    bug = found("t.py::TestLease::runTest")
    bug.finding.call = Call(machine="Lease", steps=[Step("renew", {"days": capture(3)})])
    result = run(fuzzed(bug.finding.target, bug))
    entry = json_file.to_json(result)["targets"][0]["findings"][0]
    assert entry["steps"] == [{"rule": "renew", "arguments": {"days": "3"}, "results": []}]
    for text in (entry["program"], report(result)):
        assert text.index("Lease()") < text.index(".renew(days=3)")


def test_json_is_strict_and_loses_no_text():
    result = hostile()
    result.budget = float("inf")
    document = json.loads(json_file.render(result).encode(), parse_constant=pytest.fail)
    assert document["error"] == json.loads(json.dumps(HOSTILE))
    assert document["targets"][0]["findings"][0]["message"] == document["error"]
