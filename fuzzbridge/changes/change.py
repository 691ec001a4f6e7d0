"""The statements that differ from the merge base, which a run then aims at."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from fuzzbridge.changes.repository import Edit, Repository
from fuzzbridge.changes.statements import Statement, statements_in
from fuzzbridge.findings.sources import Aims, Source, digest_of, read_source, source_of

_MOST_USING_FILES, _MOST_FOLLOWED_NAMES = 20, 50
"""A name that more files hold is too common to tell anything."""


@dataclass
class ChangedFile:
    path: Path
    digest: str
    source: Source
    statements: list[Statement]
    aims: dict[int, Statement] = field(default_factory=dict)
    """By line: what has changed, lies beside a deletion, or uses a changed constant."""
    written: set[int] = field(default_factory=set)
    """Those aims that have changed themselves."""


@dataclass
class Change:
    repository: Repository
    base: str
    tracked: list[str]
    """The names, old and new, of the tracked files that differ."""
    untracked: list[str]
    """New Python files."""
    files: dict[str, ChangedFile] = field(default_factory=dict)

    @property
    def aims(self) -> Aims:
        return {file.digest: frozenset(file.aims) for file in self.files.values() if file.aims}

    def file(self, name: str) -> ChangedFile | None:
        path = self.repository.folder / name
        if name not in self.files and path.is_file() and (source := source_of(str(path))):
            digest = digest_of(read_source(str(path)) or b"")
            self.files[name] = ChangedFile(path, digest, source, list(statements_in(source.tree)))
        return self.files.get(name)


def change_since(reference: str, root: Path) -> Change:
    """What is not yet committed counts too."""
    repository = Repository.around(root)
    base = repository.merge_base(reference)
    differing = list(repository.differing(base))
    new = [name for name in repository.untracked() if _is_own_source(repository.folder / name)]
    change = Change(repository, base, [name for names in differing for name in names], new)
    edits = {n[-1]: repository.edit_of(base, n) for n in differing if n[-1].endswith(".py")}
    exported: set[str] = set()
    for name in (*edits, *new):
        if file := change.file(name):
            whole = Edit(set(range(1, len(file.source.lines) + 1)), set())
            exported |= _aim_at_edit(file, edits.get(name, whole))
    for word in sorted(exported)[:_MOST_FOLLOWED_NAMES]:
        if len(names := repository.mentioning(word)) <= _MOST_USING_FILES:
            for file in filter(None, map(change.file, names)):
                _aim_at_users(file, {word})
    return change


def _is_own_source(path: Path) -> bool:
    is_installed = "site-packages" in path.parts or path.is_relative_to(sys.prefix + "/bin")
    return path.suffix == ".py" and not is_installed


def _aim_at_edit(file: ChangedFile, edit: Edit) -> set[str]:
    """Returns the changed names that other files may use."""
    imported, defined = set[str](), set[str]()
    for statement in file.statements:
        is_written = not edit.written.isdisjoint(statement.lines)
        if is_written or not edit.beside_deletions.isdisjoint(statement.lines):
            if statement.function:
                file.aims[statement.aim] = statement
                file.written.update([statement.aim] * is_written)
            elif statement.binds and not statement.is_import:
                defined |= statement.binds
            else:
                # An import, or a call that may fill a table.
                imported |= statement.binds or statement.uses
    _aim_at_users(file, imported)
    return _aim_at_users(file, defined)


def _aim_at_users(file: ChangedFile, names: set[str]) -> set[str]:
    """What runs on import matters where it is used. Returns the names and those made from them."""
    names = names.copy()
    for statement in file.statements:
        if not (statement.function or names.isdisjoint(statement.uses)):
            names |= statement.binds
    for statement in file.statements:
        if statement.function and not names.isdisjoint(statement.uses):
            file.aims.setdefault(statement.aim, statement)
    return names
