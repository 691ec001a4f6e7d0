"""The Dask task: starts an agent in the checkout, and carries its messages."""

import contextlib
import os
import pickle
import tempfile
import threading
import time
import uuid
from importlib.metadata import version
from multiprocessing.connection import Connection

from distributed import Queue, get_client, get_worker

from fuzzbridge.workers.cluster.wire import END, Lost, Refused, reap, spawn

_WELCOME_SECONDS = 20
_EXIT_SECONDS = 2.0


def versions() -> str:
    """Hypothesis defines what choices mean, and fuzzbridge what messages do."""
    return " and ".join(f"{name} {version(name)}" for name in ("fuzzbridge", "hypothesis"))


def fuzzbridge_slice(ticket: bytes, events_name: str, wanted: str, hash_seed: str) -> bytes:
    """Returns the slice's last message, pickled."""
    if versions() != wanted:
        return pickle.dumps(Refused(f"it has {versions()}, not {wanted}"))
    client = get_client()
    # Dask runs a task again when its worker dies, so each attempt has answers of its own.
    answers_name = f"fuzzbridge-{uuid.uuid4().hex}"
    with (
        contextlib.closing(Queue(events_name, client)) as events,
        contextlib.closing(Queue(answers_name, client)) as answers,
    ):
        events.put([get_worker().address, answers_name])
        seconds = answers.get(timeout=_WELCOME_SECONDS)
        if seconds == END:
            return pickle.dumps(Lost("it was called off"))
        return _run_agent(ticket, time.monotonic() + seconds, hash_seed, events, answers)


def _run_agent(
    ticket: bytes, deadline: float, hash_seed: str, events: Queue, answers: Queue
) -> bytes:
    with tempfile.TemporaryFile() as complaints:
        agent, connection = spawn(
            "agent",
            repr(deadline),
            cwd=os.environ.get("FUZZBRIDGE_CHECKOUT"),
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            stderr=complaints,
        )
        answering = threading.Thread(target=_pass_on, args=(answers, connection), daemon=True)
        try:
            with contextlib.suppress(EOFError, OSError):
                connection.send_bytes(ticket)
                answering.start()
                while (event := connection.recv_bytes()) != END:
                    events.put(event)
                return connection.recv_bytes()
        finally:
            status = reap(agent, _EXIT_SECONDS)
            answers.put(END)
            if answering.is_alive():
                answering.join(_EXIT_SECONDS)
            connection.close()
        if status < 0:
            return pickle.dumps(Lost(f"its process was killed by signal {-status}"))
        complaints.seek(0)
        complaint = complaints.read()[-1000:].decode(errors="replace").strip()
        return pickle.dumps(Refused(f"its process exited with status {status}. {complaint}"))


def _pass_on(answers: Queue, connection: Connection) -> None:
    with contextlib.suppress(OSError):
        try:
            while (answer := answers.get()) != END:
                connection.send_bytes(answer)
        finally:
            connection.send_bytes(END)
