"""Lends our shrinker to `-minimize_crash`, which pays for two new processes with every gain."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Pipe
from pathlib import Path

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import fails
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.diagnosis import Identifier
from fuzzbridge.search.shrinking import minimize


def shrunk(
    executor: Executor, data: bytes, root: Path, timeout: float, seconds: float
) -> bytes | None:
    """The simplest tape found with the same exception; None for a hang or a dead process.

    It works in a fork, since libFuzzer would blame whatever happened here on another input.
    """
    if sys.platform == "win32":
        return None
    ours, theirs = Pipe(duplex=False)
    if (pid := os.fork()) == 0:
        try:
            _shrink(executor, data, root, lambda choices: theirs.send_bytes(tape.encode(choices)))
        finally:
            os._exit(0)
    theirs.close()
    best, deadline = None, time.monotonic() + seconds
    with contextlib.suppress(EOFError), ours:
        while ours.poll(timeout if best is None else max(deadline - time.monotonic(), 0)):
            best = ours.recv_bytes()
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    return best


def _shrink(
    executor: Executor, data: bytes, root: Path, on_gain: Callable[[list[Choice]], None]
) -> None:
    identify = Identifier(root)
    with executor.active():
        drawn = executor.record(tape.decode(data))[0].choices
        choices, outcome = reference.execute(executor.state, drawn)
        if outcome is not None and fails(outcome):
            on_gain(choices)
            identity = identify(outcome)[0]
            minimize(
                executor,
                choices,
                lambda error: identity in identify(error),
                before=lambda _: True,
                on_gain=on_gain,
            )
