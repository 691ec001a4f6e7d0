"""The Dask task: holds one worker in the machine's checkout, and relays its messages."""

import contextlib
import os
import pickle
import queue
import threading
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from distributed import Queue, get_client, get_worker

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.sources import digest_of, read_source
from fuzzbridge.store.root import project_root
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collection import Selection
from fuzzbridge.workers.jobs import JobResult, Setup
from fuzzbridge.workers.pool import Pool
from fuzzbridge.workers.process import Process

END = b""
KILL = "kill"
_FAREWELL_SECONDS = 20
# A coordinator whose machine has gone must not hold this one's thread for the rest of the night.
_LONGEST_SILENCE = 3600.0


@dataclass
class Ticket:
    """All that another machine is told before its first job."""

    setup: Setup
    digests: dict[str, str]
    """Of the tests' files, to notice a checkout of another commit."""
    versions: str
    number: int
    """No other worker of the run has it, since they may share a database server."""


def versions() -> str:
    """Hypothesis defines what choices mean, and fuzzbridge what messages do."""
    return " and ".join(f"{name} {version(name)}" for name in ("fuzzbridge", "hypothesis"))


def packed(message: object) -> bytes:
    return zlib.compress(pickle.dumps(message), 1)


def unpacked(content: bytes) -> Any:
    return pickle.loads(zlib.decompress(content))


def fuzzbridge_worker(orders_name: str, events_name: str) -> None:
    client = get_client()
    with (
        contextlib.closing(Queue(events_name, client)) as events,
        contextlib.closing(Queue(orders_name, client)) as orders,
    ):
        # Dask runs a task again when its worker dies. The ticket is spent then, and an attempt
        # that waited for one would hold the thread that its successor needs.
        first = orders.get() if orders.qsize() else END
        if first == END or not isinstance(ticket := unpacked(first), Ticket):
            return
        events.put(get_worker().address)
        inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        listener = threading.Thread(target=_listen, args=(orders, inbox), daemon=True)
        listener.start()
        try:
            for event in _serve(ticket, inbox):
                events.put(packed(event))
        finally:
            orders.put(END)
            listener.join(_FAREWELL_SECONDS)


def _listen(orders: Queue, inbox: "queue.SimpleQueue[bytes]") -> None:
    try:
        while (order := orders.get()) != END:
            inbox.put(order)
    finally:
        inbox.put(END)


def _serve(ticket: Ticket, inbox: "queue.SimpleQueue[bytes]") -> Iterator[Any]:
    """Yields each event, and with a result, whether the worker lives on."""
    if versions() != ticket.versions:
        yield JobResult(error=UsageError(f"it has {versions()}, not {ticket.versions}")), False
        return
    root = Path(os.environ.get("FUZZBRIDGE_CHECKOUT") or project_root()).absolute()
    with Pool(Settings(root), Selection()) as pool:
        folder = root / ticket.setup.folder
        pool.setup = replace(ticket.setup, root=root, corpus=root / "corpus", folder=folder)
        pool.first_number = ticket.number
        worker = pool.start()
        try:
            while not worker.is_ready():
                time.sleep(0.02)
            yield True
            yield from _relay(worker, ticket, inbox)
        finally:
            worker.kill()


def _relay(worker: Process, ticket: Ticket, inbox: "queue.SimpleQueue[bytes]") -> Iterator[Any]:
    is_busy = False
    while True:
        try:
            content = inbox.get(not is_busy, _LONGEST_SILENCE)
        except queue.Empty:
            if not is_busy:
                return
        else:
            if content == END:
                return
            if (order := unpacked(content)) == KILL:
                yield worker.kill(), False
                return
            if not isinstance(order, tuple):
                worker.answer(order)
            elif difference := _difference(order[0].target, ticket, worker.setup.root):
                yield JobResult(error=UsageError(difference)), True
            else:
                worker.submit(*order)
                is_busy = True
        for event in worker.events() if is_busy else ():
            if isinstance(event, JobResult):
                is_busy = False
                yield replace(event, secrets={}), worker.is_alive
                if not worker.is_alive:
                    return
            else:
                yield event
        if is_busy:
            wait([worker.connection], 0.005)


def _difference(target: str, ticket: Ticket, root: Path) -> str:
    path = TargetId.parse(target).path
    source = read_source(str(root / path)) if path else None
    if not path or (source is not None and digest_of(source) == ticket.digests.get(path)):
        return ""
    return f"{root / path} differs from the file here; check out one commit"
