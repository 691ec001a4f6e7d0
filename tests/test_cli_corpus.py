"""`coverage`, `corpus prune` and `corpus add`, through the real command line."""

import re
from xml.etree import ElementTree

import pytest

from fuzzbridge.choices import tape
from fuzzbridge.store.corpus import Corpus

LIBRARY = """
    import os, time

    def grade(number):
        if number == 13:
            time.sleep(600)
        if number == 14:
            os._exit(3)
        if number == 15:
            raise ValueError(number)
        if number == 987_654_321:
            return "rare"
        for _ in range(number % 3):
            pass
        return "high" if number > 2000 else "low"
"""
TEST = """
    import library
    @given(st.integers({}))
    def test_grade(number):
        library.grade(number)
"""


def store_of(project, *inputs, name="test_grade"):
    store = Corpus(project.root / "corpus").target(f"test_it.py::{name}")
    for choice in inputs:
        store.add_input(tape.encode([choice]))
    return store


def values_in(store):
    return [choice for saved in store.inputs() for choice in tape.decode(saved)]


def graded(project, *inputs, bounds=""):
    project.write("library.py", LIBRARY)
    project.write_test(TEST.format(bounds))
    return store_of(project, *inputs)


def covered(project):
    status, output = project.command("coverage", "--timeout", "300ms", "--lcov", "out.lcov")
    assert status == 0, output
    return (project.root / "out.lcov").read_text()


def test_coverage_survives_a_hang_and_a_crash_and_names_what_was_never_passed(project):
    graded(project, 2, 13, 14, 15, 3000)
    reports = ("--html", "out/html", "--xml", "out/c.xml", "--lcov", "out/c.lcov")
    status, output = project.command("coverage", "--timeout", "300ms", *reports)
    assert status == 0, output
    assert output.count("hung or crashed") == 2 and "Replayed 3 inputs" in output
    untaken = re.findall(r"library.py:(\d+): never went to line (\d+)", output)
    assert untaken == [("5", "6"), ("7", "8"), ("11", "12")]

    classes = ElementTree.parse(project.root / "out/c.xml").iter("class")
    files = {file.get("filename"): file for file in classes}
    assert set(files) == {"library.py", "test_it.py"}
    hits = {int(line.get("number")): line.get("hits") for line in files["library.py"].iter("line")}
    assert hits[2] == "1" and [line for line in hits if hits[line] == "0"] == [6, 8, 12]
    assert "SF:library.py" in (project.root / "out/c.lcov").read_text()
    assert "library.py" in (project.root / "out/html/index.html").read_text()
    assert not list(project.root.glob(".coverage*"))


def test_coverage_follows_the_configuration_and_takes_findings_and_installed_packages(project):
    project.write("pyproject.toml", "[tool.coverage.run]\nomit = ['test_*']\n")
    project.write("library.py", "def check(text):\n    if text == 'bad':\n        raise KeyError\n")
    project.write_test("""
        import library, yaml
        @given(st.text())
        def test_it(text):
            yaml.safe_dump(text)
            library.check(text)
    """)
    status, output = project.command("coverage")
    assert status == 2 and "no input" in output
    assert project.run(runs=1500).status == 1
    output = project.command("coverage")[1]
    assert re.search(r"library.py .* 100%", output) and "test_it.py " not in output
    output = project.command("coverage", "--source", "yaml")[1]
    assert "emitter.py" in output and "library.py" not in output


@pytest.mark.slow
def test_prune_keeps_coverage_and_whatever_fails_hangs_or_crashes(project):
    store = graded(project, *range(6000), 987_654_321)
    before = covered(project)
    status, output = project.command("corpus", "prune", "--timeout", "300ms")
    assert status == 0, output
    # Only our own counters tell two turns of the loop from one, and the arms of the last line.
    # 12 and 16 are the nearest to the comparisons that fail, and 2000 is the last line's bound.
    kept = sorted(values_in(store))
    assert kept[:9] == [0, 1, 2, 12, 13, 14, 15, 16, 2000] and kept[9] > 2000
    assert (
        kept[-1] == 987_654_321
        and "6,001 -> 13 inputs" in output
        and "2 kept because they hang or crash" in output
    )
    assert covered(project) == before


def test_prune_on_a_short_budget_keeps_what_it_did_not_reach(project):
    project.write_test("""
        import time
        @given(st.integers())
        def test_grade(number):
            time.sleep(600 if number == 13 else 0.05)
    """)
    store = store_of(project, *range(6000))
    status, output = project.command("corpus", "prune", "--time", "3s")
    assert status == 0 and "kept because the time ran out" in output, output
    assert {0, 13, *range(100, 6000)} <= set(values_in(store))


def test_prune_after_an_edit_of_the_strategy_counts_stale_inputs_and_keeps_findings(project):
    store = graded(project, 15, 3000, 3001, 3002, bounds="min_value=15")
    project.run("-x", runs=50)
    findings = store.findings()
    project.write_test(TEST.format("100, 200"))
    stale = sum(not 100 <= value <= 200 for value in values_in(store))
    before = covered(project)
    assert f"{stale} stale" in project.command("corpus", "prune")[1]
    assert all(100 <= value <= 200 for value in values_in(store))
    assert findings and store.findings() == findings
    assert covered(project) == before


@pytest.mark.slow
def test_prune_keeps_an_input_on_which_another_depends(project):
    project.write_test("""
        seen = set()
        @given(st.integers())
        def test_grade(number):
            if number - 100 in seen:
                seen.clear()
            seen.add(number)
    """)
    store_of(project, 1, 2, 3, 4, 103)
    before = covered(project)
    project.command("corpus", "prune")
    assert covered(project) == before


def test_add_takes_files_and_values_and_the_next_run_reports_one_that_fails(project):
    project.write_test("""
        import hashlib
        @given(st.text(max_size=30))
        def test_text(text):
            assert not hashlib.sha256(text.encode()).hexdigest().startswith("9f86d081884c")

        @given(st.integers(0, 9), st.lists(st.booleans()))
        def test_pair(digit, flags):
            pass
    """)
    project.write("samples/deep/a.txt", "test")
    project.write("samples/b.txt", "héllo")
    project.write("samples/long.txt", "x" * 31)
    status, output = project.command("corpus", "add", "test_it.py::test_text", "samples")
    assert status == 2 and "2 added" in output and re.search(r"Refused: .*long\.txt", output)
    assert values_in(store_of(project, name="test_text")) == ["test", "héllo"]

    values = ["digit=7", "flags=[True]", "digit=10", "flags=[]"]
    options = [word for value in values for word in ("--value", value)]
    status, output = project.command("corpus", "add", "test_it.py::test_pair", *options)
    assert status == 2 and "1 added" in output and re.search(r"input 2: digit: .*10", output)
    status, output = project.command("corpus", "add", "test_it.py", "--value", "text=open('x')")
    assert status == 2 and "not a Python literal" in output

    run = project.run("--no-shrink", runs=300)
    assert [found["arguments"] for found in run.findings] == [{"text": "'test'"}], run
    assert run.targets["test_text"]["executions"] >= 300
