"""Findings of real runs are exported, and the exported tests are run before and after the fix."""

import ast
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

DATA = Path(__file__).parent / "data"
VALUES = "harnesses/shop_values.py"
CONTEXT = "checks/test_shop_in_context.py"
PLUGINS = {"PYTEST_PLUGINS": "_hypothesis_pytestplugin,pytest_asyncio.plugin,anyio.pytest_plugin"}
WITHOUT_FUZZBRIDGE = "sys.modules.update(fuzzbridge=None, atheris=None)"


@pytest.fixture
def shop(project):
    ignored = shutil.ignore_patterns("__*")
    shutil.copytree(DATA / "regress", project.root, ignore=ignored, dirs_exist_ok=True)
    return project


def find(project, *targets, env=None):
    run = project.run(*targets, "-x", "--no-shrink", "--time", "170s", env=env)
    assert len(run.findings) == len(run.targets) > 0, run
    return [found["file"] for found in run.findings]


def export(project, *files, output="tests/test_found.py", env=None):
    """For each finding: plain, replays, passes, present, or why it was refused."""
    status, printed = project.command("regress", *files, "--output", output, env=env)
    marks = {"it no longer": "passes", "plain": "plain", "replays": "replays", "already": "present"}
    said = [line.partition("): ")[2] for line in printed.splitlines()]
    kinds = [next((kind for mark, kind in marks.items() if mark in line), line) for line in said]
    assert status == 2 * any(kind not in marks.values() for kind in kinds), printed
    return kinds


def failures(project, *arguments, first="pass", env=None):
    """For each test that pytest collects, whether it fails."""
    code = f"import sys, pytest; {first}; sys.exit(pytest.main(sys.argv[1:]))"
    options = [*(arguments or ["tests/test_found.py"]), "--junitxml=report.xml", "--runxfail"]
    project.python("-BPc", code, *options, env=env)
    cases = ElementTree.parse(project.root / "report.xml").iter("testcase")
    return [len(case) > 0 for case in cases]


def fix(project):
    shutil.rmtree(project.root / "__pycache__", ignore_errors=True)
    project.write("shop.py", (project.root / "shop.py").read_text().replace("= False", "= True"))


def test_plain_tests_need_no_fuzzbridge_and_use_public_names(shop):
    names = ("test_values", "test_shared", "TestMethods", "TestCounter")
    find(shop, *(f"{VALUES}::{name}" for name in names))
    assert export(shop) == ["plain"] * 4
    text = (shop.root / "tests/test_found.py").read_text(encoding="ascii")
    assert "till=shop.Till(2)," in text and "state.is_small()" in text
    assert not re.search(r"^def (?!test_)|^class ", text, re.MULTILINE)
    used = [node.attr for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Attribute)]
    assert "Till" in used and not any(name.startswith("_") for name in used)
    assert failures(shop, first=WITHOUT_FUZZBRIDGE) == [True] * 4
    fix(shop)
    assert failures(shop, first=WITHOUT_FUZZBRIDGE) == [False] * 4


def test_what_plain_values_cannot_say_is_replayed(shop):
    names = ("test_draws", "test_pure", "test_seeded", "TestTills", "test_generator", "test_cycle")
    names += ("test_strategy", "test_side_effect", "test_random_id")
    find(shop, *(f"{VALUES}::{name}" for name in names))
    assert export(shop) == ["replays"] * 9
    text = (shop.root / "tests/test_found.py").read_text(encoding="ascii")
    assert "# test_generator(numbers=(lambda size: (n for n in range(size)))(3))" in text
    shutil.rmtree(shop.root / "corpus")
    assert failures(shop) == [True] * 9
    fix(shop)
    assert failures(shop) == [False] * 9


def test_tests_that_need_their_context_get_it(shop):
    find(shop, CONTEXT, "-k", "not fixtures[1]", env=PLUGINS)
    assert export(shop, env=PLUGINS) == ["replays"] * 4
    assert failures(shop, env=PLUGINS) == [True] * 4
    fix(shop)
    assert failures(shop, env=PLUGINS) == [False] * 4


@pytest.mark.slow
def test_hangs_crashes_and_blow_ups_fail_without_harming_pytest(shop):
    find(shop, f"{VALUES}::test_fatal")
    assert export(shop) == ["replays"] * 4
    assert failures(shop) == [True] * 4
    fix(shop)
    assert failures(shop) == [False] * 4


def test_files_that_import_atheris_are_replayed(shop):
    find(shop, "harnesses/shop_bytes.py", "harnesses/shop_both.py")
    assert export(shop) == ["replays"] * 2
    assert failures(shop) == [True] * 2
    fix(shop)
    assert failures(shop) == [False] * 2


def test_a_failure_that_needs_its_hash_seed_keeps_it(shop):
    for seed in ("77", "0"):
        find(shop, f"{VALUES}::test_hash_order[{seed}]", env={"PYTHONHASHSEED": seed})
    assert export(shop) == ["replays"] * 2
    assert failures(shop) == [True] * 2


def test_a_replay_says_when_the_strategy_no_longer_makes_the_value(shop):
    find(shop, f"{VALUES}::test_hash_order[0]")
    assert export(shop) == ["replays"]
    fix(shop)
    shop.write(VALUES, (shop.root / VALUES).read_text().replace("st.just(11)", "st.just(12)"))
    assert failures(shop) == [True]
    assert "The strategy no longer makes this value" in (shop.root / "report.xml").read_text()
    assert export(shop, output="test_other.py") == [
        "cannot be exported: its strategy no longer makes this value"
    ]


def test_a_second_export_keeps_edits_and_adds_no_duplicate(shop):
    first, second = find(shop, f"{VALUES}::test_values", f"{VALUES}::test_shared")
    assert export(shop, first, first) == ["plain", "present"]
    path = shop.root / "tests/test_found.py"
    edited = path.read_text().replace("def test_values_", "# Mine.\ndef test_mine_0")
    path.write_bytes(b"\xef\xbb\xbf" + edited.replace("\n", "\r\n").encode())
    fix(shop)
    assert export(shop, first, second) == ["present", "passes"]
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    rows = iter(path.read_text(encoding="utf-8-sig").split("\n"))
    assert all(row in rows for row in edited.split("\n"))
    assert [name for name in os.listdir(path.parent) if name != "__pycache__"] == [path.name]
    assert failures(shop) == [False] * 2


def test_a_file_that_version_1_exported_runs_and_is_added_to(project):
    shutil.copytree(DATA / "corpus_version_1", project.root, dirs_exist_ok=True)
    shutil.copy(DATA / "exported_by_version_1.txt", project.root / "test_found.py")
    project.write_test("@given(st.just(1))\ndef test_new(n): assert not n")
    find(project, "test_it.py")
    assert sorted(export(project, output="test_found.py")) == ["plain", "present", "present"]
    assert failures(project, "test_found.py") == [True] * 3


def test_no_name_in_a_findings_file_becomes_code(shop):
    [file] = find(shop, f"{VALUES}::TestMethods")
    document, marker = json.loads((shop.root / file).read_text()), shop.root / "ran"
    document["call"]["arguments"]["n"] = {"call": "os:mkdir", "args": [str(marker)]}
    shop.write(file, json.dumps(document))
    assert export(shop) == ["plain"]
    assert not marker.exists() and "mkdir" not in (shop.root / "tests/test_found.py").read_text()


def test_what_is_gone_is_refused_and_a_broken_output_is_left_alone(shop):
    find(shop, f"{VALUES}::test_values", "harnesses/shop_both.py")
    (shop.root / "harnesses/shop_both.py").unlink()
    assert export(shop) == ["cannot be exported: its test is gone", "plain"]
    shop.write("test_broken.py", "def (")
    status, output = shop.command("regress", "--output", "test_broken.py")
    assert status == 2 and "not valid Python" in output
    assert (shop.root / "test_broken.py").read_text() == "def ("


def test_the_projects_reports_and_logs_are_left_alone(project):
    options = "--cov=. --cov-report=xml --junitxml=junit.xml --log-file=tests.log"
    project.write("pyproject.toml", f'[tool.pytest.ini_options]\naddopts = "{options}"')
    project.write_test("@given(st.just(1))\ndef test_new(n): assert not n")
    kept = [project.write(name, "mine") for name in ("coverage.xml", "junit.xml", "tests.log")]
    plugins = {"PYTEST_PLUGINS": "_hypothesis_pytestplugin,pytest_cov.plugin"}
    find(project, "test_it.py", env=plugins)
    assert export(project, env=plugins) == ["plain"]
    assert [path.read_text() for path in kept] == ["mine"] * 3


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_patch_applies_and_adds_each_example_once(shop, newline):
    (shop.root / VALUES).write_text((shop.root / VALUES).read_text(), newline=newline)
    names = ("test_values", "test_draws", "test_side_effect")
    files = find(shop, *(f"{VALUES}::{name}" for name in names))
    status, output = shop.command("regress", *files, "--patch", "--output", "diff")
    assert (status, output.count("cannot be exported"), output.count("added as")) == (2, 2, 1)
    subprocess.run(["git", "apply", "diff"], cwd=shop.root, check=True)
    status, output = shop.command("regress", files[0], "--patch")
    assert (status, output.count("\n"), "already" in output) == (0, 1, True)
    assert failures(shop, f"{VALUES}::test_values") == [True]
    assert "explicit example" in (shop.root / "report.xml").read_text()
