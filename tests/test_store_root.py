"""The project's root is pytest's own."""

import contextlib

import pytest
from _pytest.config import _prepareconfig
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fuzzbridge.store.root import project_root

MARKERS = {
    ("pytest.toml", "[pytest]\n"),
    ("pytest.ini", ""),
    (".pytest.ini", ""),
    ("pyproject.toml", "[project]\nname = 'a'\n"),
    ("pyproject.toml", "[tool.pytest.ini_options]\nxfail_strict = true\n"),
    ("tox.ini", "[tox]\n"),
    ("tox.ini", "[pytest]\n"),
    ("setup.cfg", "[tool:pytest]\n"),
    ("setup.py", ""),
}
FOLDERS = (".", "a", "a/b", "c")


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    files=st.lists(
        st.tuples(st.sampled_from(FOLDERS), st.sampled_from(sorted(MARKERS))), max_size=3
    ),
    here=st.sampled_from(FOLDERS),
    named=st.lists(st.sampled_from(FOLDERS), max_size=2),
)
def test_it_agrees_with_pytest(tmp_path_factory, monkeypatch, files, here, named):
    top = tmp_path_factory.mktemp("top")
    for folder in FOLDERS:
        (top / folder).mkdir(exist_ok=True)
    # With no marker above, pytest has no rule but the current folder.
    for folder, (name, text) in [(".", ("setup.py", "")), *files]:
        (top / folder / name).write_text(text)
    arguments = [str(top / folder) for folder in named]
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    with contextlib.chdir(top / here):
        config = _prepareconfig(["-s", *arguments])
        config._ensure_unconfigure()
        assert project_root(arguments) == config.rootpath


@pytest.mark.parametrize("stored", ["corpus/findings/fuzzbridge-format", "pyproject.toml"])
def test_a_folder_with_a_corpus_or_settings_stays_the_root(project, stored):
    project.write("pytest.ini", "")
    project.write("package/setup.py", "")
    with contextlib.chdir(project.root / "package"):
        assert project_root() == project.root
        project.write(f"package/{stored}", "[tool.fuzzbridge]")
        assert project_root() == project.root / "package"
