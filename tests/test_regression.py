import dataclasses
import importlib
import os
import shutil
import subprocess
import sys
import traceback
from pathlib import Path
from xml.etree import ElementTree

import pytest
from watched import watch

from fuzzbridge.errors import UsageError
from fuzzbridge.export.regression import example_patch, export
from fuzzbridge.findings.finding import Call, Failure, Finding, Frame
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import load_settings

PROJECT = Path(__file__).parent / "data" / "regress"
VALUES = "harnesses/shop_values.py"
CONTEXT = "checks/test_shop_in_context.py"
WITHOUT_FUZZBRIDGE = (
    "import sys, pytest; sys.modules.update(fuzzbridge=None, atheris=None); "
    "sys.exit(pytest.main(sys.argv[1:]))"
)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Path(shutil.copytree(PROJECT, tmp_path / "shop", ignore=shutil.ignore_patterns("__*")))


@pytest.fixture
def values(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT)
    monkeypatch.syspath_prepend(PROJECT / "harnesses")
    yield importlib.import_module("shop_values")
    del sys.modules["shop"], sys.modules["shop_values"]


def found(name, test, **options):
    calls, error = next(run for seed in range(20) if (run := watch(test, seed=seed, **options))[1])
    assert isinstance(error, KeyError), error
    last = traceback.extract_tb(error.__traceback__)[-1]
    frame = Frame("shop.py", last.lineno, last.name, last.line)
    failure = Failure("exception", "KeyError", "", "0" * 12, f"shop.py:{last.lineno}", (frame,))
    return Finding(f"{VALUES}::{name}", failure, [], calls[-1])


def described(target, kind="exception", type="KeyError", **arguments):
    return Finding(target, Failure(kind, type, "", "0" * 12, ""), [], Call(arguments))


def exported(root, findings, output="tests/test_found.py"):
    outcomes = export(findings, root / output, load_settings(root))
    return [
        outcome.status if outcome.status != "refused" else outcome.detail for outcome in outcomes
    ]


def failures(root, path="tests/test_found.py"):
    """For each test that pytest collects, whether it fails."""
    options = [path, "--junitxml=report.xml", "--runxfail"]
    subprocess.run([sys.executable, "-Pc", WITHOUT_FUZZBRIDGE, *options], cwd=root, check=False)
    return [len(case) > 0 for case in ElementTree.parse(root / "report.xml").iter("testcase")]


def fix(root):
    (root / "shop.py").write_text((root / "shop.py").read_text().replace("= False", "= True"))


def test_plain_tests_fail_on_the_bug_and_pass_on_the_fix(root, values):
    findings = [
        found(name, getattr(values, name))
        for name in ("test_values", "test_shared", "test_draws", "test_pure", "test_seeded")
    ]
    findings += [
        found("TestTills::runTest", values.Tills),
        described(f"{VALUES}::TestMethods::test_method[kg]", n=1),
    ]
    assert exported(root, findings) == ["fails"] * 7
    text = (root / "tests/test_found.py").read_text(encoding="ascii")
    assert "in_subprocess(" not in text
    assert "till=shop.Till(2)," in text
    fix(root)
    assert failures(root) == [False] * 7


def test_tests_that_need_their_context_get_it(root, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_asyncio.plugin,anyio.pytest_plugin")
    findings = [
        described(f"{CONTEXT}::test_fixtures[2]", n=5),
        described(f"{CONTEXT}::TestLegacy::test_set_up", n=5, runner={"given": "runner"}),
        described(f"{CONTEXT}::test_asyncio", n=5),
        described(f"{CONTEXT}::test_anyio", n=5),
    ]
    assert exported(root, findings) == ["fails"] * 4
    fix(root)
    assert failures(root) == [False] * 4


def test_hangs_crashes_and_blow_ups_fail_without_harming_pytest(root):
    target = f"{VALUES}::test_fatal"
    findings = [
        described(target, "timeout", "Timeout", how="hang"),
        described(target, "crash", "SIGABRT", how="abort"),
        described(target, "crash", "Exit", how="exit"),
    ]
    assert exported(root, findings) == ["fails"] * 3
    patient = dataclasses.replace(load_settings(root), timeout=60)
    growing = described(target, "memory", "OutOfMemory", how="grow")
    assert export([growing], root / "tests/test_found.py", patient)[0].status == "fails"


def test_files_that_import_atheris_run_without_it(root):
    findings = [
        described("harnesses/shop_bytes.py::check", data={"bytes": "bad\xff"}),
        described("harnesses/shop_bytes.py::check", "crash", "SIGABRT", data={"bytes": "die"}),
        described("harnesses/shop_both.py::test_tag", tag={"bytes": "x"}),
        described("harnesses/shop_both.py::test_tag", "crash", "SIGABRT", tag={"bytes": "die"}),
    ]
    assert exported(root, findings) == ["fails"] * 4
    fix(root)
    assert failures(root) == [False] * 4


def test_a_failure_that_needs_its_hash_seed_keeps_it(root):
    finding = described(f"{VALUES}::test_hash_order", n=1)
    finding.hash_seed = "77"
    assert exported(root, [finding]) == ["fails"]
    assert failures(root) == [True]


def test_a_second_export_keeps_edits_and_adds_no_duplicate(root, values):
    first, second = (found(name, getattr(values, name)) for name in ("test_seeded", "test_values"))
    fix(root)
    assert exported(root, [first, first]) == ["passes", "present"]
    path = root / "tests/test_found.py"
    edited = path.read_text().replace("def test_seeded_", "# Mine.\ndef test_mine_0")
    path.write_bytes(b"\xef\xbb\xbf" + edited.replace("\n", "\r\n").encode())
    assert exported(root, [first, second]) == ["present", "passes"]
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    rows = iter(path.read_text(encoding="utf-8-sig").split("\n"))
    assert all(row in rows for row in edited.split("\n"))
    assert os.listdir(path.parent) == [path.name]


def test_what_cannot_be_exported_is_refused_with_its_reason(root, values):
    target, marker = f"{VALUES}::test_hash_order", str(root / "ran")
    reasons = exported(
        root,
        [
            found("test_generator", values.test_generator),
            described(f"{VALUES}::test_removed", n=1),
            described(target, n={"call": "os:mkdir", "args": [marker]}),
            described(target, n={"name": "shop:Till(); print"}),
            described(f"{VALUES}::TestMethods::test_method[kg]", type="OSError", n=1),
        ],
    )
    expected = ["no code is known", "is gone", "may not call", "by name", "another way: KeyError"]
    assert all(part in reason for part, reason in zip(expected, reasons, strict=True)), reasons
    assert not Path(marker).exists()
    assert not (root / "tests/test_found.py").exists()


def test_an_output_that_is_not_python_is_left_alone(root):
    (root / "test_broken.py").write_text("def (")
    with pytest.raises(UsageError, match="not valid Python"):
        exported(root, [described(f"{VALUES}::test_hash_order", n=1)], "test_broken.py")
    assert (root / "test_broken.py").read_text() == "def ("


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_patch_applies_and_adds_each_example_once(root, values, newline):
    (root / VALUES).write_text((root / VALUES).read_text(), newline=newline)
    findings = [found(name, getattr(values, name)) for name in ("test_values", "test_draws")]
    diff, outcomes = example_patch(findings, load_settings(root))
    assert [outcome.status for outcome in outcomes] == ["patched", "refused"]
    subprocess.run(["git", "apply", "-"], input=diff, cwd=root, check=True)
    diff, outcomes = example_patch(findings[:1], load_settings(root))
    assert (diff, outcomes[0].status) == (b"", "present")
    assert failures(root, f"{VALUES}::test_values") == [True]
    assert "explicit example" in (root / "report.xml").read_text()


def test_the_command_exports_the_corpus_and_exits_2_for_what_it_cannot(root):
    def regress(*arguments):
        command = [Path(sys.executable).with_name("fuzzbridge"), "regress", *arguments]
        return subprocess.run(command, cwd=root, capture_output=True, text=True)

    for name in ("TestMethods::test_method[kg]", "test_removed"):
        finding = described(f"{VALUES}::{name}", n=1)
        path = Corpus(root / "corpus").target(finding.target).add_finding(finding)
    done = regress("--output", "test_found.py")
    assert done.returncode == 2
    assert "fails in the same way" in done.stdout
    assert "test_removed (KeyError): cannot be exported: its test is gone" in done.stderr
    assert 'unit="kg", n=1)' in (root / "test_found.py").read_text()
    assert "--output" in regress(path).stderr
