"""Brings workers into being: by a fork server on Linux, and otherwise each from nothing."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from multiprocessing import Pipe
from pathlib import Path
from typing import IO, TypeAlias

from fuzzbridge.libfuzzer import library
from fuzzbridge.workers.connections import Connection, spawn
from fuzzbridge.workers.jobs import Setup
from fuzzbridge.workers.reaper import kill_tree

_KILLED = -9


class Forked:
    """What we use of `Popen`, for a process that is the fork server's."""

    def __init__(self, news: Connection) -> None:
        self.news = news
        """Its id, and later its exit status. It ends early if the server is killed."""
        self.returncode: int | None = None

    @cached_property
    def pid(self) -> int:
        """Waits for the fork. It is 0 if there never was one."""
        return self._next(0)

    def has_begun(self) -> bool:
        return "pid" in vars(self) or self.news.poll()

    def poll(self) -> int | None:
        if self.returncode is None and self.has_begun() and (not self.pid or self.news.poll()):
            self.wait()
        return self.returncode

    def wait(self) -> None:
        if self.returncode is None:
            self.returncode = self._next(_KILLED)

    def _next(self, otherwise: int) -> int:
        try:
            return int(self.news.recv())
        except EOFError:
            return otherwise


Child: TypeAlias = "Forked | subprocess.Popen[bytes]"


class Launcher:
    def __init__(self, scratch: Path) -> None:
        main = "fuzzbridge.workers.reaper:main"
        self._reaper = spawn(main, [], str(scratch), stdin=subprocess.PIPE, bufsize=0)
        self._servers: dict[tuple[str, Path], tuple[subprocess.Popen[bytes], socket.socket]] = {}
        """By hash seed and working folder, which imports depend on."""

    def launch(
        self,
        setup: Setup,
        more: dict[str, str],
        scratch: Path,
        errors: IO[bytes],
        ends: Sequence[Connection],
    ) -> Child:
        """`more` is for its environment. Our copies of `ends` are closed."""
        # A random hash seed must be another in each process.
        may_fork = setup.may_fork and setup.launch.hash_seed.isdecimal()
        if sys.platform != "linux" or setup.is_attached or not may_fork:
            terminal = {"stdin": 0, "stdout": 1} if setup.is_attached else {}
            options = {"cwd": setup.folder, "env": _environment(setup) | more, "stderr": errors}
            child = spawn(
                "fuzzbridge.workers.worker:main", ends, str(scratch), **options, **terminal
            )
            self.tell_reaper(child.pid)
            return child
        news, theirs = Pipe(duplex=False)
        request = json.dumps({"scratch": str(scratch), "environment": more}).encode()
        handles = [theirs.fileno(), errors.fileno(), *(end.fileno() for end in ends)]
        # If the server has just died, `news` tells.
        with contextlib.suppress(OSError):
            socket.send_fds(self._server_for(setup, errors), [request], handles)
        for end in (theirs, *ends):
            end.close()
        return Forked(news)

    def end(self, child: Child) -> None:
        """One that is not yet forked is killed by the server, as nobody listens for its id."""
        if not isinstance(child, Forked) or (child.has_begun() and child.pid):
            kill_tree(child.pid)
            child.wait()
            self.tell_reaper(-child.pid)
        if isinstance(child, Forked):
            child.news.close()

    def tell_reaper(self, pid: int) -> None:
        """Of a process that has started, or with a minus sign, has ended."""
        assert self._reaper.stdin is not None
        # Someone may have killed the reaper itself.
        with contextlib.suppress(OSError):
            self._reaper.stdin.write(b"%d\n" % pid)

    def close(self) -> None:
        for server, requests in self._servers.values():
            requests.close()
            if server.poll() is None:
                kill_tree(server.pid)
                server.wait()
        self._reaper.kill()
        self._reaper.communicate()

    def _server_for(self, setup: Setup, errors: IO[bytes]) -> socket.socket:
        key = setup.launch.hash_seed, setup.folder
        if key in self._servers and (server := self._servers[key][0]).poll() is not None:
            self.tell_reaper(-server.pid)
            self._servers.pop(key)[1].close()
        if key not in self._servers:
            requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            server = spawn(
                "fuzzbridge.workers.fork_server:main",
                [theirs],
                "searches" * setup.searches,
                cwd=setup.folder,
                env=_environment(setup),
                stderr=errors,
            )
            self.tell_reaper(server.pid)
            self._servers[key] = server, requests
        return self._servers[key][1]


def _environment(setup: Setup) -> dict[str, str]:
    return {**os.environ, **library.completed_preload(), "PYTHONHASHSEED": setup.launch.hash_seed}
