"""The project's root: pytest's rootdir, found without paying for the import of pytest."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzzbridge import limits
from fuzzbridge.findings.ids import TargetId

_CONFIGURATIONS = {
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pyproject.toml": rb"(?m)^[ \t\[]*+tool\.pytest\b",
    "tox.ini": rb"(?m)^\[pytest\]",
    "setup.cfg": rb"(?m)^\[tool:pytest\]",
}
_OTHER_MARKERS = ("setup.cfg", "tox.ini", ".git")
_SETTINGS = rb"(?m)^[ \t\[]*+tool\.fuzzbridge\b"


def project_root(arguments: Sequence[str] = ()) -> Path:
    """`arguments` are those that pytest would get."""
    here = Path.cwd()
    if named := _option(arguments, "--rootdir"):
        return Path(os.path.abspath(os.path.expandvars(named)))
    paths = [Path(os.path.abspath(TargetId.parse(word).path)) for word in _positional(arguments)]
    folders = [p if os.path.isdir(p) else p.parent for p in paths if os.path.exists(p)]
    start = Path(os.path.commonpath(folders)) if folders else here
    if named := _option(arguments, "-c", "--config-file"):
        root = Path(os.path.abspath(named)).parent
    else:
        root = next(_candidates(start), here if start.is_relative_to(here) else start)
    # Findings must never be left behind because the command was given from another place.
    markers = (*_CONFIGURATIONS, "setup.py", *_OTHER_MARKERS)
    nearest = next(_holding(here, *markers), here)
    return nearest if is_in_use(nearest) and not is_in_use(root) else root


def _positional(arguments: Sequence[str]) -> Iterator[str]:
    """Only pytest knows which options take a value, so none is taken to be a path."""
    for before, word in zip(("", *arguments), arguments, strict=False):
        if not (word.startswith("-") or (before.startswith("-") and "=" not in before)):
            yield word


def _candidates(start: Path) -> Iterator[Path]:
    for folder in (start, *start.parents):
        if any(_says(folder / name, pattern) for name, pattern in _CONFIGURATIONS.items()):
            yield folder
    yield from _holding(start, "pyproject.toml")
    yield from _holding(start, "setup.py")
    # From here on pytest would take the current folder, and so have a corpus in each.
    yield from _holding(start, *_OTHER_MARKERS)


def _holding(start: Path, *names: str) -> Iterator[Path]:
    folders = (start, *start.parents)
    return (folder for folder in folders if any(os.path.exists(folder / name) for name in names))


def repository_of(root: Path) -> Path:
    return next(_holding(root, ".git"), root)


def is_in_use(folder: Path) -> bool:
    """Whether it has settings, or a corpus in the usual place."""
    parts = (folder / "corpus" / "findings", folder / "corpus" / "inputs" / "fuzzbridge-format")
    return any(map(os.path.exists, parts)) or _says(folder / "pyproject.toml", _SETTINGS)


def _says(file: Path, pattern: bytes) -> bool:
    try:
        with file.open("rb") as opened:
            content = opened.read(limits.SETTINGS_FILE_BYTES)
        return re.search(pattern, content.removeprefix(codecs.BOM_UTF8)) is not None
    except OSError:
        return False


def _option(arguments: Sequence[str], *names: str) -> str | None:
    for word, following in zip(arguments, (*arguments[1:], ""), strict=False):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None
