"""In a worker: shows a person what a replay prints, its variables, and the debugger."""

import bdb
import contextlib
import logging
import os
import pdb
import reprlib
import signal
import sys
import traceback
from collections.abc import Iterator
from functools import cache
from io import FileIO
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Failure
from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.findings.stacks import shown_name

_MOST_FRAMES = 10
_STUCK_SECONDS = 1.0

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 200
_short.maxlist = _short.maxtuple = _short.maxdict = _short.maxset = 20


class Stuck(BaseException):
    """Ends a hang, so that its frames can be looked at."""


@cache
def terminal() -> tuple[int, int]:
    """Keeps the standard input and output that the worker was given. pytest gets neither."""
    kept = os.dup(0), os.dup(1)
    with open(os.devnull, "r+b") as null:
        os.dup2(null.fileno(), 0)
        os.dup2(null.fileno(), 1)
    return kept


@contextlib.contextmanager
def _streams(files: dict[int, int]) -> Iterator[None]:
    streams: list[Any] = [sys.__stdout__, sys.__stderr__]
    for stream in streams:
        stream.reconfigure(write_through=True, line_buffering=True)
    before = {number: os.dup(number) for number in files}
    try:
        for number, file in files.items():
            os.dup2(file, number)
        yield
    finally:
        for stream in streams:
            stream.flush()
        for number, file in before.items():
            os.dup2(file, number)
            os.close(file)


@contextlib.contextmanager
def writing_to(output: Path | None) -> Iterator[None]:
    if output is None:
        yield
        return
    handler, logger = logging.StreamHandler(sys.__stderr__), logging.getLogger()
    handler.setFormatter(logging.Formatter("%(levelname)s %(name)s: %(message)s"))
    with FileIO(output, "w") as file, _streams({1: file.fileno(), 2: file.fileno()}):
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)


def write_variables(error: BaseException, file: Path, root: Path) -> None:
    lines = []
    frames = [pair for pair in traceback.walk_tb(_innermost(error)) if _is_users(pair[0])]
    for frame, line in frames[-_MOST_FRAMES:]:
        code = frame.f_code
        lines.append(f"In {code.co_name}, at {shown_name(code.co_filename, root)}:{line}")
        # pytest's rewritten assertions keep theirs under names that start with "@".
        names = (name for name in frame.f_locals if name.isidentifier())
        lines += [f"  {name} = {_shown(frame.f_locals[name])}" for name in names]
    with FileIO(file, "w") as opened:
        opened.write("\n".join(lines).encode("utf-8", "backslashreplace"))


def _shown(value: object) -> str:
    try:
        return diagnosis.without_addresses(_short.repr(value))
    except Exception:
        return f"<{type(value).__name__}>"


def _is_users(frame: FrameType) -> bool:
    return origin_of(frame.f_code.co_filename) is Origin.USER


def _innermost(error: BaseException) -> TracebackType | None:
    return next(diagnosis.members(error))[0].__traceback__


class _Debugger(pdb.Pdb):
    def get_stack(self, f: FrameType | None, t: TracebackType | None) -> Any:
        """Start in the user's last frame, and not in the check that raised for it."""
        stack, last = super().get_stack(f, t)
        own = [at for at, (frame, _) in enumerate(stack[: last + 1]) if _is_users(frame)]
        return stack, own[-1] if own else last


@contextlib.contextmanager
def _debugger() -> Iterator[_Debugger]:
    reading, writing = terminal()
    with (
        _streams({0: reading, 1: writing, 2: writing}),
        contextlib.redirect_stdout(sys.__stdout__),
        contextlib.suppress(bdb.BdbQuit),
    ):
        yield _Debugger(nosigint=True)


def post_mortem(error: BaseException) -> None:
    with _debugger() as debugger:
        debugger.reset()
        debugger.interaction(None, _innermost(error))


@contextlib.contextmanager
def stopping_before(failure: Failure, root: Path) -> Iterator[None]:
    """For a failure that leaves no frames behind."""
    if failure.kind == "timeout" and sys.platform != "win32":

        def interrupt(*_: object) -> None:
            raise Stuck

        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, _STUCK_SECONDS)
        yield
        signal.setitimer(signal.ITIMER_REAL, 0)
        return
    file, _, line = failure.location.rpartition(":")

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if event == "line" and frame.f_lineno == int(line):
            debugger.reset()
            debugger.interaction(frame, None)
            raise Stuck
        return trace if shown_name(frame.f_code.co_filename, root) == file else None

    with _debugger() as debugger:
        sys.settrace(trace)
        try:
            yield
        finally:
            sys.settrace(None)
