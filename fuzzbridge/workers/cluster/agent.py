"""On a cluster's machine: collects one target from the checkout, and supervises one slice."""

import contextlib
import pickle
import sys
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.search.plan import Progress
from fuzzbridge.store.settings import project_root
from fuzzbridge.targets.collector import Collection, Selection, with_targets
from fuzzbridge.targets.silence import silenced
from fuzzbridge.workers.cluster.ticket import Ticket, digest_of
from fuzzbridge.workers.cluster.wire import END, Refused
from fuzzbridge.workers.jobs import Fuzz
from fuzzbridge.workers.pool import Driver, Request
from fuzzbridge.workers.process import Ending
from fuzzbridge.workers.reaper import Reaper

# A supervisor whose machine has gone must not hold this one's thread for the rest of the night.
_LONGEST_SILENCE = 300.0


def _serve(
    collection: Collection, ticket: Ticket, connection: Connection, deadline: float
) -> Ending:
    target = next((found for found in collection.targets if found.id == ticket.target), None)
    if target is None:
        ids = (ticket.target, ticket.target.partition("::")[0])
        reasons = (left.reason for left in collection.left_out if left.id in ids)
        raise UsageError(next(reasons, "the checkout has no such target"))
    if digest_of(target) != ticket.digest:
        raise UsageError(f"{target.item.path} differs from the file here; check out one commit")

    def on_event(event: Any) -> list[bytes] | None:
        with contextlib.suppress(EOFError, OSError):
            connection.send(event)
            is_answered = isinstance(event, Progress) and connection.poll(_LONGEST_SILENCE)
            if is_answered and (answer := connection.recv_bytes()) != END:
                shared: list[bytes] | None = pickle.loads(answer)
                return shared
        if isinstance(event, Progress):
            driver.deadline = 0
        return None

    def on_poll() -> None:
        # Anything unasked for is an END, or the death of the Dask worker.
        if connection.poll():
            driver.deadline = 0

    root = project_root()
    job, watch = Fuzz(replace(ticket.plan, root=root)), replace(ticket.watch, root=root)
    with Reaper() as reaper:
        driver = Driver(reaper)
        driver.on_poll = on_poll
        return driver.serve(Request(target, job, watch, on_event, deadline))


def _main(connection: Connection, deadline: float) -> None:
    ticket: Ticket = connection.recv()
    selection = Selection((str(project_root() / ticket.target.partition("::")[0]),))
    last: Ending | Refused
    try:
        with silenced():
            last = with_targets(selection, lambda c: _serve(c, ticket, connection, deadline))
    except UsageError as error:
        last = Refused(str(error))
    except InternalError as error:
        last = Ending(error=error)
    connection.send_bytes(END)
    connection.send(last)


if __name__ == "__main__":
    _main(Connection(int(sys.argv[1])), float(sys.argv[2]))
