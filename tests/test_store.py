"""The corpus on disk, and the commands that look after it without running a test."""

import os
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fuzzbridge import limits
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Call, Failure, Finding
from fuzzbridge.store import layout
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.files import write_atomically
from fuzzbridge.store.transfer import merge, move

ID = "tests/a.py::test_x"


def finding(value, target=ID, identity="a" * 12, **fields):
    failure = Failure("exception", "ValueError", "boom", identity, "a.py:1")
    return Finding(target, failure, [value], Call({"x": value}), **fields)


def marks(corpus):
    return {found.choices[0]: found.known for _, found in corpus.all_findings()}


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path / "corpus")


def test_what_is_stored_comes_back(corpus):
    store = corpus.target(ID)
    corpus.check_writable()
    assert (store.inputs(), store.pending(), store.findings()) == ([], [], [])
    assert os.listdir(corpus.folder.parent) == []
    for tape in (b"ab", b"z", b"", b"aa", b"z", b"gone"):
        store.add_input(tape)
    store.remove_input(b"gone")
    store.add_pending(b"slow")
    path = store.add_finding(finding(1))
    store.update_finding(path, finding(0))
    assert (store.inputs(), store.pending()) == ([b"", b"z", b"aa", b"ab"], [b"slow"])
    assert corpus.all_findings() == [(path, finding(0))]
    assert path.name == "ValueError-aaaaaaaaaaaa.json"
    assert (corpus.target_ids(), corpus.remarks) == ([ID], [])
    assert (corpus.folder / "inputs/.gitignore").read_text() == "*\n"


@settings(derandomize=True, database=None, deadline=None)
@example("a b/../[\u65e5\ud800]" * 500)
@given(st.text())
def test_any_id_has_a_safe_folder_of_its_own(text):
    names = {layout.folder_name(text + ending) for ending in ("a", "A", "\u00e9", "e\u0301")}
    assert len(names) == 4
    assert all(layout.TARGET_FOLDER.fullmatch(name) and len(name) < 100 for name in names)


def test_concurrent_findings_never_overwrite_each_other(corpus):
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda n: Corpus(corpus.folder).target(ID).add_finding(finding(n)), range(20))
        )
    assert sorted(marks(corpus)) == list(range(20))


def test_damaged_and_foreign_files_are_named_and_kept(corpus):
    store = corpus.target(ID)
    store.add_input(b"good")
    store.add_input(b"cut")
    odd = [
        store.add_finding(finding(1)),
        store.inputs_folder / layout.input_name(b"cut"),
        store.inputs_folder / "notes.txt",
    ]
    fresh, abandoned = (store.inputs_folder / f".fuzzbridge-{c * 16}.tmp" for c in "01")
    for path in (*odd, fresh, abandoned):
        path.write_bytes(b"{")
    os.utime(abandoned, (0, 0))
    assert (store.findings(), store.inputs(), store.inputs()) == ([], [b"good"], [b"good"])
    for path, remark in zip(odd, corpus.unreadable + corpus.remarks, strict=True):
        assert path.exists() and str(path) in remark
    assert fresh.exists() and not abandoned.exists()


def test_a_write_that_runs_out_of_room_damages_nothing(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, b"old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UsageError, match="File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
        try:
            write_atomically(path, bytes(1000))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["file"], b"old")


def test_an_unusable_corpus_is_refused(corpus):
    corpus.target(ID).add_input(b"x")
    marker = corpus.folder / "inputs" / layout.FORMAT_FILE
    with pytest.raises(UsageError, match="is not a folder"):
        Corpus(marker / "below").check_writable()
    marker.write_bytes(b"2\r\n")
    with pytest.raises(UsageError, match="upgrade fuzzbridge"):
        Corpus(corpus.folder)


def test_merging_artifacts_keeps_marks_and_adds_no_duplicates(corpus, tmp_path):
    corpus.target(ID).add_finding(finding(1, shrunk=True))
    one, two = (Corpus(tmp_path / "artifacts" / name / "corpus").target(ID) for name in "12")
    one.add_finding(finding(2, shrunk=True, known="bug 7"))
    one.add_finding(finding("text", shrunk=True))
    two.add_finding(finding("text", shrunk=True))
    two.add_finding(finding(3, identity="b" * 12))
    one.add_input(b"a")
    two.add_input(b"a")
    two.add_pending(b"p")
    for part in ("findings", "inputs"):
        shutil.move(tmp_path / "artifacts/2/corpus" / part, tmp_path / f"artifacts/{part}-2")
    first, again = (merge(corpus, [tmp_path / "artifacts"]) for _ in range(2))
    assert (first.inputs, first.findings, first.remarks) == (2, 2, [])
    assert (again.inputs, again.findings) == (0, 0)
    assert marks(corpus) == {1: "bug 7", "text": None, 3: None}
    assert (corpus.target(ID).inputs(), corpus.target(ID).pending()) == ([b"a"], [b"p"])
    with pytest.raises(UsageError, match="found no corpus"):
        merge(corpus, [tmp_path / "artifacts/2"])


def test_merging_names_the_variants_past_the_limit(corpus, tmp_path):
    other = Corpus(tmp_path / "other")
    for value in range(limits.VARIANTS + 1):
        other.target(ID).add_finding(finding(value))
    merged = merge(corpus, [other.folder])
    assert (merged.findings, len(merged.remarks)) == (limits.VARIANTS, 1)


def test_moving_takes_parametrized_ids_and_leaves_longer_names(corpus):
    for name in (f"{ID}[a/b]", f"{ID}yz"):
        corpus.target(name).add_input(b"i")
        corpus.target(name).add_pending(b"p")
        corpus.target(name).add_finding(finding(1, name, known="why"))
    assert move(corpus, ID, "b.py::test_new") == [(f"{ID}[a/b]", "b.py::test_new[a/b]")]
    assert corpus.target_ids() == ["b.py::test_new[a/b]", f"{ID}yz"]
    new = corpus.target("b.py::test_new[a/b]")
    assert (new.inputs(), new.pending(), new.findings()[0][1].known) == ([b"i"], [b"p"], "why")
    with pytest.raises(UsageError, match="holds nothing under"):
        move(corpus, ID, "c.py")


def test_the_commands(project):
    corpus, shard = Corpus(project.root / "corpus"), Corpus(project.root / "shard")
    path = corpus.target(ID).add_finding(finding(1))
    shard.target(ID).add_finding(finding("two"))
    shard.target(ID).add_finding(finding(3, identity="b" * 12))
    shard.target(ID).add_input(b"abc")
    assert project.command("corpus", "merge", "shard")[0] == 0
    assert project.command("known", path)[0] == 2
    assert project.command("known", path, "--reason", "bug 7")[0] == 0
    assert marks(corpus) == {1: "bug 7", "two": "bug 7", 3: None}
    assert project.command("corpus", "stats")[1].split()[6:12] == ["1", "3", "0", "2", "1", ID]
    assert project.command("known", path, "--undo")[0] == 0
    assert set(marks(corpus).values()) == {None}
    assert project.command("corpus", "move", "tests", "t") == (0, f"{ID} -> t/a.py::test_x\n")
