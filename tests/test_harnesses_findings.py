"""The whole chain on the shipped harnesses: find, shrink, export, repair."""

import shutil
from pathlib import Path

import pytest

HARNESSES = Path(__file__).parent.parent / "harnesses"
NUMBER, NIL = "[(None, 0), (None, '0')]", "[(None, None), (None, '<nil>')]"
FLOAT = "[(None, 9007199254740992), (None, 9007199254740993)]"
BY_DESIGN = "test_without_the_precondition"
MINIMA = {
    "TestOneInput": "b'RECS\\x00'",
    "test_float_key": FLOAT,
    "test_float_key_edge": FLOAT,
    "test_number_against_string": NUMBER,
    "test_none_against_string": NIL,
    "test_seconds": "'00'",
    "test_factorise": "4",
    "test_integer_keys": "{0: None}",
    "test_largest": "[-1]",
    "test_easy_relations[floored]": "[0, 1]",
    "test_easy_relations[first]": "[0, -1]",
    "test_joined_lists[median]": "[(0, 0), (0, 1)]",
    "test_joined_lists[midrange]": "[(0, 0), (0, 1)]",
    "test_map": "-1",
    "test_name_holds_the_version": "{'system': 'windows', 'version': '3.12', 'mode': 'debug'}",
    "test_quadkey": "(0, 0, 0)",
    "test_numerals_agree": "9",
    BY_DESIGN: "-1",
    "test_bound[doubled]": "1.0",
    "test_bound[zero]": "1.0",
    "test_bound[faster]": "1.0",
    "test_sort": "[0, 0]",
    "test_tidy": "'///'",
    "test_ordered_and_same_multiset[identity]": "[0, -1]",
    "test_ordered_and_same_multiset[empty]": "[0]",
    "test_ordered_and_same_multiset[repeat]": "[0, 1]",
}
HARD = [
    "test_text_key",
    "test_separator_in_string",
    "test_float_key_edge",
]


def first_arguments(target):
    variants = [each for found in target["findings"] for each in (found, *found["variants"])]
    return [next(iter(each["arguments"].values())) for each in variants]


def exported_outcomes(project):
    output = project.pytest("test_regress.py", "-rA", "--tb=no", "-q")[1]
    lines = [line.split()[:2] for line in output.splitlines()]
    return {line[1]: line[0] for line in lines if line[:1] in (["PASSED"], ["FAILED"], ["ERROR"])}


@pytest.mark.slow
def test_each_bug_is_found_shrunk_and_exported_and_each_fix_is_clean(project):
    folder = project.root / "harnesses"
    shutil.copytree(HARNESSES, folder, ignore=shutil.ignore_patterns("own_*", "__pycache__"))
    run = project.run("--time", "150s", runs=2500)
    hard = [t["id"] for name, t in run.targets.items() if name in HARD]
    targets = run.targets | project.run(*hard, "--time", "150s", runs=40_000).targets
    failing = {name for name, target in targets.items() if target["findings"]}
    assert failing == {*MINIMA, *HARD, "test_text_key_narrow", "TestHeap::runTest"}
    assert {name: first_arguments(targets[name])[0] for name in MINIMA} == MINIMA
    # The text key has three causes, and any of them may be found first.
    assert NUMBER in first_arguments(targets["test_text_key_narrow"])
    assert {NUMBER, NIL} <= set(first_arguments(targets["test_text_key"]))
    assert "\\x00" in first_arguments(targets["test_separator_in_string"])[0]
    assert len(targets["TestHeap::runTest"]["findings"][0]["steps"]) <= 6

    status, output = project.command("regress", "--output", "test_regress.py")
    assert status == 0, output
    before = exported_outcomes(project)
    assert len(before) >= len(failing) and set(before.values()) == {"FAILED"}

    for file in folder.glob("*.py"):
        file.write_text(file.read_text().replace("buggy_", "fixed_"))
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    after = exported_outcomes(project)
    assert after == {name: "FAILED" if "precondition" in name else "PASSED" for name in before}
    repaired = project.run("--time", "150s", runs=500)
    assert {target["status"] for target in repaired.targets.values()} == {"fuzzed"}
    for name, target in repaired.targets.items():
        expected = "failing" if name == BY_DESIGN else "fixed"
        assert {each["status"] for each in target["findings"]} <= {expected}, name
