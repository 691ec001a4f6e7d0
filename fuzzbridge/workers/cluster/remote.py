"""The supervisor's side of a cluster: slices that look to the driver like local workers."""

import contextlib
import importlib.util
import pickle
import subprocess
from collections.abc import Iterator
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import send_handle
from typing import Any, Self

from fuzzbridge.errors import UsageError
from fuzzbridge.workers.cluster.ticket import Ticket, digest_of
from fuzzbridge.workers.cluster.wire import END, Lost, Refused, reap, spawn
from fuzzbridge.workers.jobs import Fuzz
from fuzzbridge.workers.pool import Remark, Request, Running
from fuzzbridge.workers.process import Ending

_CONNECT_SECONDS = 5.0
_START_SECONDS = 30.0
_EXIT_SECONDS = 1.5


class _RemoteWorker:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def events(self) -> Iterator[Any]:
        while self.connection.poll():
            try:
                event = self.connection.recv()
            except (EOFError, OSError):
                event = Lost("the connection broke")
            if isinstance(event, Lost):
                yield Remark(f"A slice on the cluster was cut short: {event.reason}.")
                event = Ending()
            elif isinstance(event, Refused):
                event = Ending(error=UsageError(f"on a worker of the cluster, {event.reason}"))
            if isinstance(event, Ending):
                self.stop()
                yield event
                return
            yield event

    def answer(self, shared: list[bytes] | None) -> None:
        with contextlib.suppress(OSError):
            self.connection.send(shared)

    def stop(self) -> Ending:
        # Closing would not be noticed, since local workers have inherited this end.
        with contextlib.suppress(OSError), self.connection:
            self.connection.send_bytes(END)
        return Ending(stopped=True)


class Cluster:
    def __init__(self, address: str) -> None:
        if importlib.util.find_spec("distributed") is None:
            raise UsageError("--cluster needs Dask: install fuzzbridge with its extra `cluster`")
        if not address.strip():
            raise UsageError("--cluster takes a Dask scheduler's address, such as tcp://HOST:8786")
        self._address = address
        self._trouble = f"cannot reach the Dask scheduler at {address}"
        self._size = 0
        self._digests: dict[str, str] = {}

    def __enter__(self) -> Self:
        self._gateway, self._control = spawn(
            "gateway", self._address, str(_CONNECT_SECONDS), stderr=subprocess.DEVNULL
        )
        try:
            if not self._control.poll(_START_SECONDS):
                raise UsageError(f"{self._trouble}: it does not answer")
            self.size()
        except BaseException:
            reap(self._gateway, 0)
            raise
        self._trouble = f"lost the Dask scheduler at {self._address}"
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError), self._control:
            self._control.send_bytes(END)
        reap(self._gateway, _EXIT_SECONDS)

    def size(self) -> int:
        """The threads of all its workers, each of which can supervise a slice."""
        while self._control.poll():
            try:
                message = self._control.recv()
            except (EOFError, OSError):
                message = Refused("the Dask client ended")
            if isinstance(message, Refused):
                raise UsageError(f"{self._trouble}: {message.reason}")
            self._size = message
        return self._size

    def start(self, request: Request) -> Running:
        target = request.target
        assert isinstance(request.job, Fuzz)
        if target.id not in self._digests:
            self._digests[target.id] = digest_of(target)
        ticket = Ticket(target.id, self._digests[target.id], request.job.plan, request.watch)
        ours, theirs = Pipe()
        with contextlib.suppress(OSError):  # `size` names the cause.
            with theirs:
                self._control.send_bytes(b"slice")
                send_handle(self._control, theirs.fileno(), self._gateway.pid)
            ours.send((request.deadline, pickle.dumps(ticket)))
        return _RemoteWorker(ours)
