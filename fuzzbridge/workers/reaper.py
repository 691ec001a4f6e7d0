"""Sees to it that no worker outlives the command, even if the command is killed outright.

A worker cannot do that itself while C code holds its GIL.
"""

import contextlib
import os
import shutil
import signal
import sys


def kill_tree(pid: int) -> None:
    """What a stuck input has started would otherwise run on."""
    import psutil

    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        process.suspend()
        for member in (*process.children(recursive=True), process):
            with contextlib.suppress(psutil.Error):
                member.kill()
    if sys.platform != "win32":
        # Those whose parent has gone are still in the group.
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    """Reads the id of each worker as it starts, and its negative once it has ended."""
    alive: set[int] = set()
    for pid in map(int, sys.stdin):
        alive.add(pid) if pid > 0 else alive.discard(-pid)
    for pid in alive:
        kill_tree(pid)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
