"""Lends our shrinker to `-minimize_crash`, which pays for two new processes with every gain."""

from multiprocessing.connection import wait

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices import tape
from fuzzbridge.workers.jobs import Check, Gain, Shrink
from fuzzbridge.workers.process import POLL_SECONDS, Ending, Watch, Worker, WorkerLink


def shrunk(executor: Executor, data: bytes, watch: Watch, seconds: float) -> bytes | None:
    """The simplest tape found with the same exception; None for a hang or a dead process.

    It works in a fork, since libFuzzer would blame whatever happened here on another input.
    """

    def body(link: WorkerLink) -> None:
        checked = Check(watch.root, tape.decode(data)).run(executor, link)
        if checked.failures:
            link.send(Gain(checked.choices))
            identity = checked.failures[0].identity
            Shrink(watch.root, checked.choices, identity, seconds, set()).run(executor, link)

    worker, best = Worker(body, watch), None
    while True:
        wait([worker.connection], POLL_SECONDS)
        for event in worker.events():
            if isinstance(event, Gain):
                best = tape.encode(event.choices)
            elif isinstance(event, Ending):
                return best
