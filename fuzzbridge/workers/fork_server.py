"""A process that imports pytest and Hypothesis once, and forks each worker. For Linux only.

Those imports are most of a worker's start. It never imports the project, or any plugin.
"""

import contextlib
import json
import os
import signal
import socket
import sys
from collections.abc import Sequence
from typing import Any

import psutil

from fuzzbridge.workers import worker
from fuzzbridge.workers.connections import command_for, inherited

assert sys.platform == "linux"

_LONGEST_REQUEST = 1 << 16


def main() -> None:
    requests = socket.socket(fileno=int(sys.argv[2]))
    # A worker meets the same error, and can report it.
    with contextlib.suppress(Exception):
        worker.load(searches=bool(sys.argv[1]))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A fork would lack the threads that a sitecustomize or a .pth file has started.
    has_threads = psutil.Process().num_threads() > 1
    while (request := socket.recv_fds(requests, _LONGEST_REQUEST, 8))[0]:
        message, handles = request[:2]
        if not os.fork():
            requests.close()
            _watch_worker(json.loads(message), handles, has_threads)
        for handle in handles:
            os.close(handle)


def _watch_worker(request: dict[str, Any], handles: Sequence[int], has_threads: bool) -> None:
    """Only a parent can learn how a process ended, so this one passes that on."""
    news, errors, *ends = handles
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if not (pid := os.fork()):
            os.setsid()
            os.dup2(errors, 2)
            os.close(errors)
            os.close(news)
            os.environ.update(request["environment"])
            sys.argv[1:] = [request["scratch"], *map(str, ends)]
            if has_threads:
                os.execv(
                    sys.executable, [*command_for("fuzzbridge.workers.worker:main"), *sys.argv[1:]]
                )
            worker.main()
        for handle in (errors, *ends):
            os.close(handle)
        connection = inherited(str(news))
        try:
            connection.send(pid)
        except OSError:
            os.kill(pid, signal.SIGKILL)
        connection.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)
