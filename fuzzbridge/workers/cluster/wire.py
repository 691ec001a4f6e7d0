"""What the processes of a cluster run say to each other, and how they are started."""

import subprocess
import sys
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any

END = b""
"""Towards a worker: stop. From an agent: the next message is its last."""


@dataclass
class Lost:
    """The slice broke off through no fault of the target's."""

    reason: str


@dataclass
class Refused:
    """Trying again would not help."""

    reason: str


def spawn(
    module: str, *arguments: str, **options: Any
) -> tuple["subprocess.Popen[bytes]", Connection]:
    """The child's first argument is the descriptor of its end of the connection."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.{module}", str(theirs.fileno()), *arguments],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            **options,
        )
    return process, ours


def reap(process: "subprocess.Popen[bytes]", patience: float) -> int:
    try:
        return process.wait(patience)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()
