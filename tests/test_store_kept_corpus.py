"""A corpus that has been kept: by an earlier version, by git, or after a kill."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from report_samples import found

from fuzzbridge.errors import UsageError
from fuzzbridge.store import files, layout
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.marks import mark_known

KEYS = "tests/test_rows.py::test_keys"
VERSION_1 = Path(__file__).parent / "data" / "corpus_version_1"


def finding(target=KEYS, choices=(1,), **fields):
    return replace(found(target, **fields).finding, choices=list(choices))


def filled(folder, target=KEYS, inputs=(b"a",), findings=()):
    corpus = Corpus(folder)
    store = corpus.target(target)
    for saved in inputs:
        store.add_input(saved)
    for one in findings:
        store.add_finding(one)
    return corpus


def test_a_corpus_of_format_1_opens_whole_and_still_runs(project):
    shutil.copytree(VERSION_1, project.root, dirs_exist_ok=True)
    corpus = Corpus(project.root / "corpus")
    opened = {
        target: (len(store.inputs()), len(store.pending()), len(store.findings()))
        for target in corpus.target_ids()
        for store in [corpus.target(target)]
    }
    assert opened == {"test_shop.py::test_price": (2, 1, 1), "test_shop.py::test_rows": (8, 0, 1)}
    assert corpus.remarks == []
    run = project.run(runs=100)
    seen = {found["type"]: (found["status"], found["arguments"]) for found in run.findings}
    assert seen == {
        "KeyError": ("failing", {"name": "'zero'", "weight": "0.0"}),
        "ValueError": ("known", {"rows": "[b'\\xff']"}),
    }, run


@pytest.mark.parametrize(("content", "message"), [("2\n", "upgrade"), ("one", "damaged")])
def test_another_format_is_refused(tmp_path, content, message):
    filled(tmp_path)
    (tmp_path / "inputs" / layout.FORMAT_FILE).write_text(content)
    with pytest.raises(UsageError, match=message):
        Corpus(tmp_path)


def test_findings_saved_with_crlf_and_a_bom_read_the_same(tmp_path):
    corpus = filled(tmp_path, findings=[finding()])
    before = corpus.all_findings()
    for path in filter(Path.is_file, (tmp_path / "findings").rglob("*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Corpus(tmp_path).all_findings() == before


def test_only_our_own_abandoned_temporaries_are_removed(tmp_path):
    old, fresh = (tmp_path / f".fuzzbridge-{digit * 16}.tmp" for digit in "01")
    for path in (old, fresh, tmp_path / "mine.tmp"):
        path.touch()
    for path in (old, tmp_path / "mine.tmp"):
        os.utime(path, (0, 0))
    assert files.names_in(tmp_path) == ["mine.tmp"]
    assert fresh.exists() and not old.exists()


def test_a_mark_covers_every_variant_and_a_finding_from_elsewhere_is_copied_in(tmp_path):
    corpus = filled(tmp_path / "own", findings=[finding(), finding(error="KeyError")])
    ((outside, _),) = filled(
        tmp_path / "other", findings=[finding(choices=["a"], value="a")]
    ).all_findings()
    assert len(mark_known(corpus, outside, "why")) == 2
    marks = sorted((one.failure.type, one.known) for _, one in corpus.all_findings())
    assert marks == [("KeyError", None), ("ValueError", "why"), ("ValueError", "why")]
