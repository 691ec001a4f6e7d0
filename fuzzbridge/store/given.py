"""An input that the user names on the command line: a finding's file, or a foreign one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from fuzzbridge import limits
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.store import files, finding_file

Reading: TypeAlias = Literal["raw", "fuzz-one-input", "tape"]


@dataclass(frozen=True)
class Given:
    name: str
    target: str
    finding: Finding | None = None
    content: bytes = b""
    reading: Reading | None = None
    earlier: Sequence[tuple[str, list[Choice]]] = ()
    """Inputs to run first, each with its target if that is another."""


def read_given(path: Path, root: Path, target: str | None, reading: Reading | None) -> Given:
    content = files.read_limited(path, limits.INPUT_BYTES if reading else limits.FINDING_FILE_BYTES)
    if reading is None:
        try:
            finding = finding_file.loads(content)
        except UsageError as error:
            if target is None:
                raise UsageError(
                    f"{path}: {error}. For a foreign crash file, give --target"
                ) from None
        else:
            return Given(str(path), target_id(target, root) if target else finding.target, finding)
    if target is None:
        raise UsageError("--as needs --target, since a foreign file does not name its test")
    if len(content) > limits.INPUT_BYTES:
        raise UsageError(f"{path} is larger than the limit of {limits.INPUT_BYTES:,} bytes")
    return Given(str(path), target_id(target, root), None, content, reading)


def target_id(typed: str, root: Path) -> str:
    """People type a path from where they stand; ids start at the project's root."""
    file, name = TargetId.parse(typed)
    if os.path.exists(file):
        file = Path(os.path.relpath(file, root)).as_posix()
    return str(TargetId(file, name))
