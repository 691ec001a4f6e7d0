"""Runs that end when they are quiet, or never."""

import signal
import time

from fuzzbridge.campaign.tally import Tally
from fuzzbridge.choices import tape
from fuzzbridge.findings.results import TargetResult
from fuzzbridge.search.plan import Progress
from fuzzbridge.store.corpus import Corpus

TWO_TESTS = """
    @given(st.integers())
    def test_small(n):
        if n == 4711:
            raise KeyError

    @given(st.text())
    def test_text(text):
        assert text.strip() in text
"""


def test_a_quiet_run_ends_by_itself_and_has_no_other_deadline(project):
    project.write_test(TWO_TESTS)
    run = project.run("--until-quiet", "500ms", "--no-shrink", runs=None)
    assert run.status == 1 and run.report["budget"] is None, run
    for target in run.targets.values():
        assert target["status"] == "fuzzed" and target["seconds"] - target["last_gain"] >= 0.5
        assert "It ended when it had shown nothing new for 0.5 s." in target["remarks"]


def test_forever_lasts_until_it_is_interrupted_and_keeps_its_page_current(project):
    project.write_test(TWO_TESTS)
    process = project.start(
        "run", "--time", "forever", "--jobs", 1, "-k", "text", "--html", "p.html"
    )
    page = project.root / "p.html"
    try:
        while not (page.exists() and "test_text(text=" in (text := page.read_text())):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.1)
        assert "<title>fuzzbridge: Running" in text
    finally:
        process.send_signal(signal.SIGINT)
    output = process.communicate(timeout=60)[0]
    assert process.returncode == 130 and "1 target fuzzed" in output, output
    assert "<title>fuzzbridge: Interrupted" in page.read_text()


def test_only_the_budget_may_be_forever(project):
    for option in ("--timeout", "--until-quiet"):
        status, output = project.command("run", option, "forever")
        assert status == 2 and f"{option}: 'forever' is not a positive duration" in output


def test_a_run_removes_its_own_outdone_inputs_and_no_others(tmp_path):
    store, (seed, a, b, c) = (
        Corpus(tmp_path).target("t.py::t"),
        (tape.encode([n]) for n in range(4)),
    )
    store.add_input(seed)
    tally = Tally(TargetResult("t.py::t"), store)
    tally.stored.load()
    tally.begin_slice().take(Progress(inputs=[a, b]))
    one, other = tally.begin_slice(), tally.begin_slice()
    other.take(Progress(inputs=[c]))
    # Two workers have each kept another of two equal inputs.
    one.take(Progress(held=[a]))
    assert set(store.inputs()) == {seed, a, c}
    other.take(Progress(held=[b, c]))
    assert set(store.inputs()) == set(tally.stored.tapes) == {seed, b, c}
