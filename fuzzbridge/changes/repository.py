"""Asks git. Nothing here writes to the repository or its working tree."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fuzzbridge.errors import UsageError
from fuzzbridge.store.files import explained

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# The user's configuration must not shape what is parsed.
_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--find-renames")
_SUBMODULE = "160000"


class Edit(NamedTuple):
    """The lines of a file as it is now."""

    written: set[int]
    beside_deletions: set[int]


@dataclass(frozen=True)
class Repository:
    folder: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        return cls(Path(cls(folder).git("rev-parse", "--show-toplevel").removesuffix("\n")))

    def git(self, *arguments: str, **variables: str) -> str:
        with explained("cannot run git"):
            done = subprocess.run(
                ["git", "--literal-pathspecs", *arguments],
                cwd=self.folder,
                env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", **variables},
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        # A search that finds nothing ends with 1, and says nothing.
        if done.returncode and (done.returncode != 1 or done.stderr):
            raise UsageError(f"git {arguments[0]}: {os.fsdecode(done.stderr).strip()[-500:]}")
        return os.fsdecode(done.stdout)

    def names(self, command: str, *arguments: str) -> list[str]:
        return self.git(command, "-z", *arguments).split("\0")[:-1]

    def merge_base(self, reference: str) -> str:
        wanted = f"{reference}^{{commit}}"
        commit = self.git("rev-parse", "--quiet", "--verify", "--end-of-options", wanted).strip()
        if commit and (base := self.git("merge-base", commit, "HEAD").strip()):
            return base
        problem = "shares no history with HEAD" if commit else "is no commit of this repository"
        if self.git("rev-parse", "--is-shallow-repository").strip() == "true":
            problem += ". The clone is shallow: fetch all of it (fetch-depth: 0 in GitHub Actions)"
        raise UsageError(f"{reference!r} {problem}")

    def differing(self, base: str) -> Iterator[tuple[str, ...]]:
        """Each tracked file that differs: its name, or its old name and its new."""
        words = iter(self.git(*_DIFF, "--name-status", "-z", base, "--").split("\0")[:-1])
        for status in words:
            yield (next(words), next(words)) if status[0] in "RC" else (next(words),)

    def untracked(self) -> list[str]:
        return self.names("ls-files", "--others", "--exclude-standard")

    def edit_of(self, base: str, names: tuple[str, ...]) -> Edit:
        options = ("--unified=0", "--inter-hunk-context=0", "--text", "--ignore-space-at-eol")
        edit = Edit(set(), set())
        for first, count in _HUNK.findall(
            self.git(*_DIFF, *options, base, "--", *names, GIT_DIFF_OPTS="")
        ):
            edit.written.update(range(int(first), int(first) + int(count or 1)))
            edit.beside_deletions.update((int(first), int(first) + 1) if count == "0" else ())
        return edit

    def mentioning(self, word: str) -> list[str]:
        """The tracked Python files."""
        found = self.names("grep", "-l", "-w", "-F", "--no-color", "-e", word)
        return [name for name in found if name.endswith(".py")]

    def content(self, commit: str, name: str) -> str | None:
        listed = self.names("ls-tree", commit, "--", name)
        return self.git("cat-file", "blob", f"{commit}:{name}") if listed else None

    def check_out(self, commit: str, folder: Path) -> list[str]:
        """Returns its submodules, which are left as empty folders."""
        index = str(folder.with_name(f"{folder.name}.index"))
        self.git("read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=index)
        self.git("checkout-index", "--all", f"--prefix={folder}{os.sep}", GIT_INDEX_FILE=index)
        entries = self.names("ls-tree", "-r", commit)
        return [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE)]
