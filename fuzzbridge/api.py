"""`fuzzbridge run` and `fuzzbridge replay`, as functions."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings.results import RunResult

StrPath: TypeAlias = str | os.PathLike[str]


def run(
    *targets: StrPath,
    time: float | str | None = None,
    until_quiet: float | str | None = None,
    changed: str | None = None,
    runs: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    corpus: StrPath | None = None,
    timeout: float | str | None = None,
    memory: int | str | None = None,
    keyword: str | None = None,
    marks: str | None = None,
    dictionaries: Sequence[StrPath] = (),
    seeds: Sequence[StrPath] = (),
    stop_at_first: bool = False,
    shrink: bool = True,
    engine: str | None = None,
    pytest_arguments: Sequence[str] = (),
    cwd: StrPath | None = None,
    quiet: bool = True,
) -> RunResult:
    """Search as the command does, in a process of its own, and return what it found.

    A target is a path or a pytest node id. Durations are seconds or text like "10m";
    `memory` is bytes or text like "2GiB". Paths, given or returned, are relative to `cwd`. What
    is left as None comes from the project's settings. Findings and unfuzzed targets are part of
    the result; UsageError is raised when the run cannot start.
    """
    if cwd is not None and not os.path.isdir(cwd):
        raise UsageError(f"{os.fspath(cwd)}: no such folder")
    options = {
        "--time": time,
        "--until-quiet": until_quiet,
        "--changed": changed,
        "--runs": runs,
        "--seed": seed,
        "--jobs": jobs,
        "--corpus": corpus,
        "--timeout": timeout,
        "--memory": memory,
        "--engine": engine,
        "-k": keyword,
        "-m": marks,
    }
    pairs = [*options.items(), *_repeated("--dict", dictionaries), *_repeated("--seeds", seeds)]
    words = [word for flag, value in pairs if value is not None for word in (flag, _word(value))]
    words += ["-x"] * stop_at_first + ["--no-shrink"] * (not shrink)
    with tempfile.TemporaryDirectory(prefix="fuzzbridge-") as scratch:
        file = Path(scratch, "result")
        words += ["--pickle", str(file), *map(_path, targets), "--", *pytest_arguments]
        status, complaint = _command(words, cwd, quiet=quiet)
        if file.exists():
            result: RunResult = pickle.loads(file.read_bytes())
            return result
    if status == UsageError.exit_status:
        raise UsageError(complaint.split("Error: ", 1)[-1].strip())
    raise InternalError(f"the run ended with status {status} and no result\n{complaint}".strip())


def _repeated(flag: str, paths: Sequence[StrPath]) -> list[tuple[str, StrPath]]:
    if isinstance(paths, str | os.PathLike):
        raise UsageError(f"expected a list of paths, not {paths!r}")
    return [(flag, path) for path in paths]


def _word(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _path(target: StrPath) -> str:
    word = _word(target)
    return os.path.join(os.curdir, word) if word.startswith("-") else word


def _command(words: list[str], cwd: StrPath | None, *, quiet: bool) -> tuple[int, str]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "fuzzbridge", "run", *words],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL if quiet else None,
        stderr=subprocess.PIPE,
        errors="replace",
    ) as process:
        try:
            complaint = process.communicate()[1]
        except BaseException:
            # Asked to end, the run stops its workers and saves what they have found.
            process.terminate()
            process.communicate()
            raise
    return process.returncode, complaint
