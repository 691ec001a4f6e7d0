"""The corpus: each target's findings, coverage inputs and pending inputs."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding
from fuzzbridge.store import files, finding_file, layout
from fuzzbridge.store.ledger import Account, read_ledger, update_ledger
from fuzzbridge.store.reader import Reader


class TargetStore:
    """One target's part of a corpus. Nothing is created until something is stored."""

    def __init__(self, corpus_folder: Path, target_id: str, reader: Reader) -> None:
        self.id = target_id
        name = layout.folder_name(target_id)
        self.findings_folder = corpus_folder / layout.FINDINGS / name
        self.inputs_folder = corpus_folder / layout.INPUTS / name
        self._pending_folder = self.inputs_folder / layout.PENDING
        self._reader = reader
        self._labelled = False

    def inputs(self) -> list[bytes]:
        """Tapes, ordered by length and then by bytes."""
        return self._reader.tapes(self.inputs_folder)

    def add_input(self, tape: bytes) -> None:
        self._add_tape(self.inputs_folder, tape)

    def add_inputs(self, tapes: set[bytes]) -> int:
        """Returns how many of them were not yet stored."""
        new = tapes.difference(self.inputs())
        for tape in new:
            self.add_input(tape)
        return len(new)

    def remove_input(self, tape: bytes) -> None:
        files.remove(self.inputs_folder / layout.input_name(tape))

    def pending(self) -> list[bytes]:
        """Tapes that must run first next time."""
        return self._reader.tapes(self._pending_folder)

    def add_pending(self, tape: bytes) -> None:
        self._add_tape(self._pending_folder, tape)

    def remove_pending(self, tape: bytes) -> None:
        files.remove(self._pending_folder / layout.input_name(tape))

    def findings(self) -> list[tuple[Path, Finding]]:
        own = []
        for path, finding in self._reader.findings(self.findings_folder):
            if finding.target == self.id:
                own.append((path, finding))
            else:
                self._reader.lose(f"{path} belongs to another target, {finding.target}")
        return own

    def add_finding(self, finding: Finding) -> Path:
        """Store it under a fresh name."""
        with files.explained(f"cannot write in {self.findings_folder}"):
            layout.mark_format(self.findings_folder.parent)
        names = layout.finding_names(finding.failure)
        return files.write_new(self.findings_folder, names, finding_file.dumps(finding).encode())

    def update_finding(self, path: Path, finding: Finding) -> None:
        files.write_atomically(path, finding_file.dumps(finding).encode())

    def remove_finding(self, path: Path) -> None:
        files.remove(path)

    def remove_empty_folders(self) -> None:
        for folder in (self.findings_folder, self._pending_folder):
            with suppress(OSError):
                folder.rmdir()
        if files.names_in(self.inputs_folder) == [layout.TARGET_FILE]:
            files.remove(self.inputs_folder / layout.TARGET_FILE)
            self._labelled = False
            with suppress(OSError):
                self.inputs_folder.rmdir()

    def _add_tape(self, folder: Path, tape: bytes) -> None:
        if not (self._labelled and self.inputs_folder.is_dir()):
            with files.explained(f"cannot write in {folder}"):
                self._label_inputs()
        files.write_atomically(folder / layout.input_name(tape), tape, durable=False)

    def _label_inputs(self) -> None:
        layout.mark_inputs(self.inputs_folder.parent)
        if Reader().target_id(self.inputs_folder) is None:
            label = json.dumps({"target": self.id}) + "\n"
            path = self.inputs_folder / layout.TARGET_FILE
            files.write_atomically(path, label.encode(), durable=False)
        self._labelled = True


class Corpus:
    def __init__(self, folder: Path) -> None:
        # Tests may change the working directory.
        self.folder = Path(folder).absolute()
        self._parts = (self.folder / layout.FINDINGS, self.folder / layout.INPUTS)
        self._reader = Reader()
        self.remarks = self._reader.remarks
        """The damaged and foreign files met so far."""
        self.unreadable = self._reader.unreadable
        with files.explained(f"cannot read {self.folder}"):
            for part in self._parts:
                layout.check_format(part)

    def check_writable(self) -> None:
        for part in self._parts:
            files.check_writable(part)
        self.check_permissions()

    def check_permissions(self) -> None:
        """Needs no room on the disk."""
        for part in self._parts:
            for folder in self._reader.target_folders(part):
                if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                    raise UsageError(f"cannot write in {folder}: Permission denied")

    def target(self, target_id: str) -> TargetStore:
        return TargetStore(self.folder, target_id, self._reader)

    def ledger(self) -> dict[str, Account]:
        return read_ledger(self.folder / layout.INPUTS, self._reader)

    def update_ledger(self, accounts: Mapping[str, Account]) -> None:
        if accounts:
            update_ledger(self.folder / layout.INPUTS, accounts)

    def target_ids(self) -> list[str]:
        """Every id under which something is stored, sorted."""
        folders = self._reader.target_folders(self.folder / layout.INPUTS)
        with_inputs = {found for folder in folders if (found := self._reader.target_id(folder))}
        return sorted(with_inputs | {finding.target for _, finding in self.all_findings()})

    def all_findings(self) -> list[tuple[Path, Finding]]:
        folders = self._reader.target_folders(self.folder / layout.FINDINGS)
        return [found for folder in folders for found in self._reader.findings(folder)]
