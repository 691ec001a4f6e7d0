"""The names and the format version of a corpus on disk; docs/corpus.md describes them."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Failure
from fuzzbridge.store.files import read_limited, write_atomically

VERSION = 1

FINDINGS = "findings"
INPUTS = "inputs"
PENDING = "pending"
FORMAT_FILE = "fuzzbridge-format"
TARGET_FILE = "target.json"
LEDGER_FILE = "ledger.json"
IGNORE_FILE = ".gitignore"

TARGET_FOLDER = re.compile(r"[a-z0-9_-]+-[0-9a-f]{12}")
INPUT_NAME = re.compile(r"[0-9a-f]{20}")


def folder_name(target_id: str) -> str:
    """Lower-case ASCII, so that no file system folds or normalises two ids into one name."""
    name, _, parameters = target_id.partition("[")
    readable = _slug(name.rpartition("/")[2].replace(".py::", "-"))[-50:]
    slug = f"{readable}-{_slug(parameters)[:20]}".lower().strip("-") or "target"
    digest = hashlib.sha256(target_id.encode("utf-8", "surrogatepass")).hexdigest()
    return f"{slug}-{digest[:12]}"


def input_name(tape: bytes) -> str:
    return hashlib.sha256(tape).hexdigest()[:20]


def finding_names(failure: Failure) -> Iterator[str]:
    stem = f"{_slug(failure.type)[-60:] or 'Failure'}-{_slug(failure.identity)[:12]}"
    yield f"{stem}.json"
    for number in itertools.count(2):
        yield f"{stem}-{number}.json"


def check_format(part: Path) -> None:
    """Refuse a findings or inputs folder that a newer fuzzbridge wrote."""
    path = part / FORMAT_FILE
    if not path.is_file():
        return
    version = read_limited(path, 100).decode("utf-8-sig", "replace").strip()
    if not version.isdecimal():
        raise UsageError(f"{path} is damaged: it should hold the corpus's format, {VERSION}")
    if int(version) > VERSION:
        raise UsageError(
            f"{part} has format {version}, and this fuzzbridge reads up to format {VERSION}:"
            " upgrade fuzzbridge"
        )


def mark_format(part: Path) -> None:
    """Each part says its own version, since one is committed and the other cached."""
    if not (part / FORMAT_FILE).exists():
        write_atomically(part / FORMAT_FILE, b"%d\n" % VERSION)


def mark_inputs(part: Path) -> None:
    if not (part / IGNORE_FILE).exists():
        write_atomically(part / IGNORE_FILE, b"*\n")
    mark_format(part)


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")
