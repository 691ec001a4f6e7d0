"""The merge base, checked out in a temporary folder."""

import os
import re
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fuzzbridge.changes.change import Change
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.sources import read_source
from fuzzbridge.store.files import explained

_COMPILED = re.compile(
    r"\.(c|cc|cpp|cxx|h|hh|hpp|m|pyx|pxd|pxi|rs|f|f90|go|zig|cu)$", re.IGNORECASE
)
_PINS = re.compile(
    r"(^|/)(setup\.(py|cfg)|(uv|poetry|pdm|pixi|Pipfile|Cargo)\.lock|pylock[^/]*\.toml"
    r"|[^/]*(requirements|constraints)[^/]*\.txt|requirements/[^/]*\.txt)$"
)
_UNICODE_TABLES = ".hypothesis/unicode_data"
_GENERATES_NOTHING = (".py", ".pyi", ".md", ".rst")


@dataclass(frozen=True)
class Checkout:
    working_tree: Path
    folder: Path
    sources: frozenset[str]
    """The Python files of the working tree, from its top."""
    changed: frozenset[str]
    lends_generated: bool
    """Whether what a build has generated in the working tree must be the same at the base."""

    def name_of(self, path: str | Path) -> str | None:
        """From the working tree's top. None for a path outside it, or in an environment in it."""
        real = Path(os.path.realpath(path))
        if real.is_relative_to(self.working_tree):
            below = real.relative_to(self.working_tree)
            if not any(map(_holds_packages, below.parts)):
                return below.as_posix()
        return None

    def moved(self, path: str | Path) -> Path:
        return Path(path) if (name := self.name_of(path)) is None else self.folder / name

    def moved_word(self, word: str) -> str:
        """For an argument, which may hold an absolute path."""
        return word.replace(f"{self.working_tree}{os.sep}", f"{self.folder}{os.sep}")


def check_out(change: Change, scratch: Path) -> Checkout:
    """Refuses where the base would run with installed code that the change has brought."""
    repository, folder = change.repository, scratch.resolve() / change.repository.folder.name
    for name in change.tracked:
        if _COMPILED.search(name):
            raise UsageError(f"{name} has changed, and the base's compiled code is not built")
        if _changes_dependencies(change, name):
            raise UsageError(f"{name} has changed, and the base's dependencies are not installed")
    with explained("cannot check it out"):
        folder.mkdir(parents=True)
        for name in repository.check_out(change.base, folder):
            if name in change.tracked:
                raise UsageError(f"the submodule {name} has changed")
            (folder / name).rmdir()
            (folder / name).symlink_to(repository.folder / name)
        checkout = Checkout(
            repository.folder.resolve(),
            folder,
            frozenset(
                n for n in (*repository.names("ls-files"), *change.untracked) if n.endswith(".py")
            ),
            frozenset((*change.tracked, *change.untracked)),
            all(name.endswith(_GENERATES_NOTHING) for name in change.tracked),
        )
        (here := checkout.moved(Path.cwd())).mkdir(parents=True, exist_ok=True)
        # Hypothesis would take seconds to make these again.
        if os.path.isdir(_UNICODE_TABLES) and here != Path.cwd():
            shutil.copytree(_UNICODE_TABLES, here / _UNICODE_TABLES, dirs_exist_ok=True)
    return checkout


def _holds_packages(part: str) -> bool:
    return re.fullmatch(r"(site|dist)-packages|python3\.\d+t?", part) is not None


def _changes_dependencies(change: Change, name: str) -> bool:
    if PurePosixPath(name).name != "pyproject.toml":
        return bool(_PINS.search(name)) and not name.startswith(("doc/", "docs/"))
    before = change.repository.content(change.base, name) or ""
    now = os.fsdecode(read_source(str(change.repository.folder / name)) or b"")
    try:
        return _dependencies(before) != _dependencies(now)
    except (ValueError, AttributeError):
        return True


def _dependencies(pyproject: str) -> list[Any]:
    document = tomllib.loads(pyproject.removeprefix("\ufeff"))
    tool = document.get("tool", {})
    tables = (document, document.get("project", {}), tool.get("poetry", {}), tool.get("uv", {}))
    return [
        {
            key: value
            for key, value in table.items()
            if re.search("dependenc|^group$|^sources$", key)
        }
        for table in tables
    ]
