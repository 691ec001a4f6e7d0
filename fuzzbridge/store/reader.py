"""Reading a corpus's folders. What is damaged or foreign is named and passed over."""

import json
import os
from pathlib import Path

from fuzzbridge import limits
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding
from fuzzbridge.store import finding_file, layout
from fuzzbridge.store.files import names_in, read_limited

_EXPECTED = {
    layout.FORMAT_FILE,
    layout.IGNORE_FILE,
    layout.TARGET_FILE,
    layout.LEDGER_FILE,
    layout.PENDING,
}


def read_finding(path: Path) -> Finding:
    content = read_limited(path, limits.FINDING_FILE_BYTES)
    try:
        return finding_file.loads(content)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


class Reader:
    def __init__(self) -> None:
        self.remarks: list[str] = []
        self.unreadable: list[str] = []
        """Findings that cannot be read. Each may be the only record of a bug."""
        self._remarked: set[str] = set()

    def pass_over(self, problem: str) -> None:
        if problem not in self._remarked:
            self._remarked.add(problem)
            self.remarks.append(f"Passed over: {problem}")

    def lose(self, problem: str) -> None:
        if (
            error := f"A finding cannot be read, so mend or remove it: {problem}"
        ) not in self.unreadable:
            self.unreadable.append(error)

    def target_folders(self, part: Path) -> list[Path]:
        folders = []
        for path in self._entries(part):
            if layout.TARGET_FOLDER.fullmatch(path.name) and path.is_dir():
                folders.append(path)
            else:
                self.pass_over(f"{path} is not a target's folder")
        return folders

    def target_id(self, folder: Path) -> str | None:
        """The id to which a folder of inputs belongs."""
        path = folder / layout.TARGET_FILE
        if not path.exists() and not self._entries(folder):
            return None
        try:
            target_id = json.loads(read_limited(path, limits.FINDING_FILE_BYTES))["target"]
        except (UsageError, ValueError, TypeError, KeyError, RecursionError):
            target_id = None
        if isinstance(target_id, str) and layout.folder_name(target_id) == folder.name:
            return target_id
        self.pass_over(f"{path} is missing or damaged")
        return None

    def tapes(self, folder: Path) -> list[bytes]:
        tapes = []
        for path in self._entries(folder):
            try:
                tapes.append(_read_tape(path))
            except UsageError as error:
                self._pass_over_unless_gone(path, error)
        return sorted(tapes, key=lambda tape: (len(tape), tape))

    def findings(self, folder: Path) -> list[tuple[Path, Finding]]:
        findings = []
        for path in sorted(self._entries(folder), key=lambda path: path.stem):
            try:
                if path.suffix != ".json":
                    self.pass_over(f"{path} is not a finding")
                else:
                    findings.append((path, read_finding(path)))
            except UsageError as error:
                if os.path.lexists(path):
                    self.lose(str(error))
        return findings

    def _entries(self, folder: Path) -> list[Path]:
        return [folder / name for name in names_in(folder) if name not in _EXPECTED]

    def _pass_over_unless_gone(self, path: Path, error: UsageError) -> None:
        if path.exists():  # Another run may have removed it since the listing.
            self.pass_over(str(error))


def _read_tape(path: Path) -> bytes:
    if not layout.INPUT_NAME.fullmatch(path.name) or not path.is_file():
        raise UsageError(f"{path} is not an input that fuzzbridge stored")
    tape = read_limited(path, limits.INPUT_BYTES)
    if layout.input_name(tape) != path.name:
        raise UsageError(f"{path} is damaged: its content does not match its name")
    return tape
