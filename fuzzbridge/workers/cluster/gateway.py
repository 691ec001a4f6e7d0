"""Holds the Dask client for the supervisor: one task, and two threads, for each slice."""

import contextlib
import os
import sys
import threading
import time
import uuid
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

from distributed import Client, KilledWorker, Queue

from fuzzbridge.workers.cluster.task import fuzzbridge_slice, versions
from fuzzbridge.workers.cluster.wire import END, Lost, Refused

_CENSUS_SECONDS = 0.5
# The agent stops this much sooner, so that the input it was running arrives in time.
_WAY_BACK_SECONDS = 0.4


class _Slice:
    def __init__(self, client: Client, connection: Connection, live: set["_Slice"]) -> None:
        self._client, self._connection, self._live = client, connection, live
        self._answers: Queue | None = None
        self._is_over = False
        self.worker: str | None = None
        self.thread = threading.Thread(target=self._run, daemon=True)

    def interrupt(self) -> None:
        self._events.put(END)

    def _run(self) -> None:
        with contextlib.suppress(EOFError, OSError), self._connection:
            self._deadline, ticket = self._connection.recv()
            name = f"fuzzbridge-{uuid.uuid4().hex}"
            self._events = Queue(name, self._client)
            hash_seed = os.environ["PYTHONHASHSEED"]
            self._future = self._client.submit(
                fuzzbridge_slice, ticket, name, versions(), hash_seed, pure=False
            )
            self._future.add_done_callback(lambda _: None if self._is_over else self.interrupt())
            listening = threading.Thread(target=self._pass_on_events, daemon=True)
            listening.start()
            self._pass_on_answers()
            self._is_over = True
            self.interrupt()
            listening.join()
            self._future.cancel()
            if self._answers is not None:
                self._answers.put(END)
                self._answers.close()
            self._events.close()
        self._live.discard(self)

    def _pass_on_answers(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while (answer := self._connection.recv_bytes()) != END:
                assert self._answers is not None
                self._answers.put(answer)

    def _pass_on_events(self) -> None:
        with contextlib.suppress(OSError):
            while (event := self._events.get()) != END:
                if isinstance(event, bytes):
                    self._connection.send_bytes(event)
                elif not self._welcome(*event):
                    break
            if not self._is_over:
                self._conclude(has_returned=event == END and self._future.done())

    def _welcome(self, worker: str, answers_name: str) -> bool:
        """A second attempt is turned away: its plan and its counts would be out of date."""
        answers = Queue(answers_name, self._client)
        if self._answers is not None:
            answers.put(END)
            answers.close()
            return False
        self._answers, self.worker = answers, worker
        answers.put(self._deadline - time.monotonic() - _WAY_BACK_SECONDS)
        return True

    def _conclude(self, *, has_returned: bool) -> None:
        self.worker, lost = None, Lost("the Dask worker went away")
        try:
            last = self._future.result(timeout=5) if has_returned else None
        except (KilledWorker, TimeoutError):
            self._connection.send(lost)
        except Exception as error:
            self._connection.send(Refused(f"{type(error).__name__}: {error}"))
        else:
            self._connection.send(lost) if last is None else self._connection.send_bytes(last)


def _take_census(client: Client, control: Connection, live: set[_Slice]) -> None:
    """Tells the supervisor how many threads the cluster has, whenever that changes."""
    size = None
    try:
        while True:
            placed = [(one, one.worker) for one in live.copy()]
            threads = client.nthreads()
            for one, worker in placed:
                if worker is not None and worker not in threads:
                    one.interrupt()
            if size != (size := sum(threads.values())):
                control.send(size)
            time.sleep(_CENSUS_SECONDS)
    except Exception as error:
        with contextlib.suppress(OSError):
            control.send(Refused(str(error) or type(error).__name__))


def _main(control: Connection, address: str, patience: float) -> None:
    try:
        client = Client(address, timeout=patience, set_as_default=False, name="fuzzbridge")
    except Exception as error:
        control.send(Refused(str(error)))
        return
    live: set[_Slice] = set()
    threading.Thread(target=_take_census, args=(client, control, live), daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while control.recv_bytes() != END:
            one = _Slice(client, Connection(recv_handle(control)), live)
            live.add(one)
            one.thread.start()
    for one in live.copy():
        one.thread.join(patience)
    client.close()


if __name__ == "__main__":
    _main(Connection(int(sys.argv[1])), sys.argv[2], float(sys.argv[3]))
