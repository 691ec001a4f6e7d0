"""The coordinator's side of a cluster: tasks that look to the pool like local workers."""

import contextlib
import importlib.util
import itertools
import logging
import os
import queue
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Self

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.sources import digest_of
from fuzzbridge.replay.jobs import Job
from fuzzbridge.workers.jobs import JobResult
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Pool

if importlib.util.find_spec("distributed") is None:
    raise UsageError("--cluster needs Dask: install fuzzbridge with its extra `cluster`")

from distributed import Client, KilledWorker, Queue

from fuzzbridge.workers.cluster import task

_CONNECT_SECONDS = 5.0
_CENSUS_SECONDS = 0.5
_WAY_BACK_SECONDS = 0.5
_EXIT_SECONDS = 1.5
_FIRST_NUMBER = 100
"""Below it are the replay processes of this machine."""


class RemoteWorker:
    def __init__(self, client: Client, ticket: task.Ticket) -> None:
        self.setup, self.number, self.is_alive = ticket.setup, ticket.number, True
        self.address: str | None = None
        self.connection, self._bell = Pipe(duplex=False)
        self._has_started = False
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._events = Queue(f"fuzzbridge-{uuid.uuid4().hex}", client)
        orders = Queue(f"fuzzbridge-{uuid.uuid4().hex}", client)
        orders.put(task.packed(ticket))
        threading.Thread(target=self._send, args=(orders,), daemon=True).start()
        self._future = client.submit(task.fuzzbridge_worker, orders.name, self._events.name)
        self._future.add_done_callback(lambda _: self.hang_up())
        self.thread = threading.Thread(target=self._listen, daemon=True)
        self.thread.start()

    def is_ready(self) -> bool:
        return self._has_started

    def submit(self, job: Job[Any], limits: Limits) -> None:
        self._outbox.put(task.packed((job, limits)))

    def answer(self, shared: list[bytes] | None) -> None:
        self._outbox.put(task.packed(shared))

    def events(self) -> Iterator[Any]:
        while self.connection.poll():
            self.connection.recv_bytes()
            event = self._inbox.get()
            if type(event) is tuple:
                result, self.is_alive = event
                if isinstance(result.error, UsageError) and not result.is_lost:
                    result.error = UsageError(f"on a worker of the cluster, {result.error}")
                yield result
                return
            yield event

    def is_tearing_down(self) -> bool:
        return False

    def kill(self) -> JobResult[Any]:
        """The input that it was running is worth a short wait."""
        result: JobResult[Any] = JobResult(stopped=True)
        end = time.monotonic() + _WAY_BACK_SECONDS * (self.is_alive and self._has_started)
        self._outbox.put(task.packed(task.KILL))
        while self.is_alive and self.connection.poll(max(end - time.monotonic(), 0)):
            result = next((e for e in self.events() if isinstance(e, JobResult)), result)
        self.is_alive = False
        self.hang_up()
        return result if result.stopped else JobResult(stopped=True)

    def hang_up(self) -> None:
        with contextlib.suppress(Exception):
            self._events.put(task.END)

    def _listen(self) -> None:
        trouble = JobResult[Any](error=UsageError("the Dask worker went away"), is_lost=True)
        with contextlib.suppress(Exception):
            while (content := self._events.get()) != task.END:
                if isinstance(content, bytes):
                    self._receive(task.unpacked(content))
                else:
                    self.address = content
            if self._future.status == "error" and not isinstance(
                error := self._future.exception(), KilledWorker
            ):
                trouble = JobResult(error=UsageError(f"{type(error).__name__}: {error}"))
        self.address = None
        self._outbox.put(task.END)
        self._receive((trouble, False))
        with contextlib.suppress(Exception):
            self._future.cancel()
            self._events.close()

    def _receive(self, event: object) -> None:
        self._has_started = True
        if event is not True:
            self._inbox.put(event)
            self._bell.send_bytes(b"")

    def _send(self, orders: Queue) -> None:
        with contextlib.suppress(Exception), contextlib.closing(orders):
            while (content := self._outbox.get()) != task.END:
                orders.put(content)
            orders.put(task.END)


class Cluster:
    def __init__(self, address: str, pool: Pool, files: Iterable[str]) -> None:
        if not address.strip():
            raise UsageError("--cluster takes a Dask scheduler's address, such as tcp://HOST:8786")
        self._address, setup = address, pool.setup
        paths = (TargetId.parse(path) for path in setup.selection.paths)
        relative = tuple(str(TargetId(os.path.relpath(path), name)) for path, name in paths)
        folder = Path(os.path.relpath(setup.folder, setup.root))
        self._setup = replace(
            setup, selection=replace(setup.selection, paths=relative), folder=folder
        )
        self._digests = {
            f: digest_of((setup.root / f).read_bytes()) for f in files if (setup.root / f).is_file()
        }
        self._workers: list[RemoteWorker] = []
        self._size, self._trouble, self._is_closed = 0, "", False

    def __enter__(self) -> Self:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = Client(
                self._address, timeout=_CONNECT_SECONDS, set_as_default=False, name="fuzzbridge"
            )
            self._size = sum(self._client.nthreads().values())
        except Exception as error:
            raise UsageError(
                f"cannot reach the Dask scheduler at {self._address}: {error}"
            ) from None
        threading.Thread(target=self._take_census, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        closing = threading.Thread(target=self._close, daemon=True)
        closing.start()
        closing.join(_EXIT_SECONDS)

    def size(self) -> int:
        """The threads of all its workers, each of which can hold one of ours."""
        if self._trouble:
            raise UsageError(f"lost the Dask scheduler at {self._address}: {self._trouble}")
        return self._size

    def start(self) -> RemoteWorker:
        self._workers = [worker for worker in self._workers if worker.thread.is_alive()]
        taken = {worker.number for worker in self._workers}
        number = next(number for number in itertools.count(_FIRST_NUMBER) if number not in taken)
        ticket = task.Ticket(self._setup, self._digests, task.versions(), number)
        self._workers.append(RemoteWorker(self._client, ticket))
        return self._workers[-1]

    def _take_census(self) -> None:
        try:
            while not self._is_closed:
                placed = [(worker, worker.address) for worker in self._workers]
                threads = self._client.nthreads()
                for worker, address in placed:
                    if address is not None and address not in threads:
                        worker.hang_up()
                self._size = sum(threads.values())
                time.sleep(_CENSUS_SECONDS)
        except Exception as error:
            self._trouble = str(error) or type(error).__name__

    def _close(self) -> None:
        for worker in self._workers:
            worker.hang_up()
        for worker in self._workers:
            worker.thread.join()
        self._client.close()
