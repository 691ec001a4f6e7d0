"""Settings, durations, sizes and dictionaries."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge import limits
from fuzzbridge.errors import UsageError
from fuzzbridge.findings import ids
from fuzzbridge.store.dictionary import parse_dictionary, read_dictionary
from fuzzbridge.store.root import project_root
from fuzzbridge.store.settings import load_settings, parse_duration, parse_size


def loaded(root, text):
    (root / "pyproject.toml").write_bytes(text.encode())
    return load_settings(root)


def test_the_root_is_the_nearest_marked_folder(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / "inner/tests").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "inner/tests")
    assert project_root() == tmp_path
    (tmp_path / "inner/tox.ini").touch()
    assert project_root() == tmp_path / "inner"


def test_quantities():
    durations = {"90s": 90, "10m": 600, "8h": 28800, "1.5": 1.5, "500ms": 0.5}
    assert {text: parse_duration(text) for text in durations} == durations
    sizes = {"2GiB": 2**31, "1.5 MiB": 3 * 2**19, "5MB": 5_000_000, "4096": 4096}
    assert {text: parse_size(text) for text in sizes} == sizes


@pytest.mark.parametrize("parse", [parse_duration, parse_size])
def test_bad_quantities_are_refused(parse):
    for text in ("", "0", "-1", "inf", "nan", "3 weeks", "9" * 400):
        with pytest.raises(UsageError, match=re.escape(repr(text))):
            parse(text)


def test_defaults_need_no_file(tmp_path):
    found = load_settings(tmp_path)
    assert (found.time, found.jobs, found.corpus) == (60, None, tmp_path / "corpus")


def test_later_tables_override_and_lists_add_up(tmp_path):
    text = """
        [tool.fuzzbridge]
        timeout = 3
        corpus = "fuzz"
        dictionaries = ["all.dict"]
        [tool.fuzzbridge.targets."t/db.py"]
        serial = true
        timeout = "1m"
        dictionaries = ["sql.dict"]
        [tool.fuzzbridge.targets."*::test_x[a]"]
        timeout = "2m"
    """
    found = loaded(tmp_path, text)
    assert found == loaded(tmp_path, "\ufeff" + text.replace("\n", "\r\n"))
    assert found.corpus == tmp_path / "fuzz"
    names = ("t/other.py::test_y", "t/db.py::test_x[b]", "t/db.py::test_x[a]")
    chosen = [found.for_target(name) for name in names]
    assert [(one.timeout, one.serial) for one in chosen] == [(3, False), (60, True), (120, True)]
    assert chosen[2].dictionaries == (tmp_path / "all.dict", tmp_path / "sql.dict")


def test_patterns_stop_at_the_parts_of_an_id():
    target = "t/a.py::Case::test_x[1?]"
    for pattern in (target, "t", "./t/", "t/a.py", "t/a.py::Case::test_x", "*::test_*", "*[1?]"):
        assert ids.matches(target, pattern), pattern
    for pattern in ("t/a", "t/a.py::Case::test", "*[12]", "t/?.py", "T"):
        assert not ids.matches(target, pattern), pattern


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tool.fuzzbridge.tiem = 1", "unknown key 'tiem'"),
        ("tool.fuzzbridge.jobs = true", "'jobs' in"),
        ("tool.fuzzbridge.seeds = 'one'", "a list of paths"),
        ("tool.fuzzbridge.targets.'a.py'.jobs = 1", "unknown key 'jobs'"),
        ("tool.fuzzbridge.targets.exclude = true", "must be a table"),
        ("[tool", "not valid TOML"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        loaded(tmp_path, text)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.binary(min_size=1), unique=True), st.sampled_from([b"\n", b"\r\n"]))
def test_a_dictionary_holds_any_tokens(tokens, newline):
    lines = [b' kw@1="%s" ' % b"".join(b"\\x%02X" % byte for byte in token) for token in tokens]
    assert parse_dictionary(newline.join([b"\xef\xbb\xbf# comment", b"", *lines])) == tokens


def test_dictionary_escapes_and_errors(tmp_path):
    assert parse_dictionary(rb'"a\\x41\"#"') == [b'a\\x41"#']
    path = tmp_path / "x.dict"
    for bad in (b"bare", b'"', b'"open', rb'"\n"', rb'"\x4"'):
        path.write_bytes(b'"ok"\n' + bad)
        with pytest.raises(UsageError, match=r"x\.dict, line 2"):
            read_dictionary(path)
    path.write_bytes(b"#" * (limits.DICTIONARY_FILE_BYTES + 1))
    with pytest.raises(UsageError, match="limit"):
        read_dictionary(path)
