"""Reading and writing files so that a kill or a full disk damages nothing."""

import errno
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fuzzbridge.errors import UsageError

_TEMPORARY = re.compile(r"\.fuzzbridge-[0-9a-f]{16}\.tmp")
_ABANDONED_AFTER_SECONDS = 600
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)
_swept: set[Path] = set()


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Readers see the old content or the new. `durable` content also outlives a power cut."""
    with explained(f"cannot write {path}"):
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or /dev/stdout must not be replaced.
            return
        real = path.resolve() if path.is_symlink() else path
        with _temporary(real.parent, data, durable) as temporary:
            temporary.replace(real)


def write_new(folder: Path, names: Iterable[str], data: bytes) -> Path:
    """Write durably under the first name that is free, even when other processes do the same."""
    with explained(f"cannot write in {folder}"), _temporary(folder, data, True) as temporary:
        for name in names:
            if _claim(temporary, folder / name):
                return folder / name
        raise FileExistsError(errno.EEXIST, "the name has been taken meanwhile")


def check_writable(folder: Path) -> None:
    """Try a write where `folder` is, or would be made, and leave nothing behind."""
    with explained(f"cannot write in {folder}"):
        existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not existing.is_dir():
            raise UsageError(f"cannot write in {folder}: {existing} is not a folder")
        with _temporary(existing, b"\0", False):
            pass


def read_limited(path: Path, limit: int) -> bytes:
    with explained(f"cannot read {path}"), path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit:,} bytes")
    return content


def remove(path: Path) -> None:
    with explained(f"cannot remove {path}"):
        path.unlink(missing_ok=True)


def names_in(folder: Path) -> list[str]:
    """The sorted names in a folder, without our temporaries. Abandoned ones are removed."""
    _swept.add(folder)
    with explained(f"cannot read {folder}"):
        names = os.listdir(folder) if folder.is_dir() else []
    temporaries = set(filter(_TEMPORARY.fullmatch, names))
    for name in temporaries:
        with suppress(OSError):
            if time.time() - (folder / name).stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                (folder / name).unlink()
    return sorted(set(names) - temporaries)


@contextmanager
def explained(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{what}: {error.strerror or error}") from error


@contextmanager
def _temporary(folder: Path, data: bytes, durable: bool) -> Iterator[Path]:
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    if folder not in _swept:
        with suppress(UsageError):
            names_in(folder)
    path = folder / f".fuzzbridge-{os.urandom(8).hex()}.tmp"
    try:
        with path.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield path
    finally:
        with suppress(OSError):
            path.unlink()
    if durable:
        _sync_folder(folder)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Some file systems cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _claim(temporary: Path, path: Path) -> bool:
    try:
        os.link(temporary, path)
    except FileExistsError:
        return False
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        if path.exists():
            return False
        temporary.replace(path)
    return True
