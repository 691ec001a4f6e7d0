"""In a worker: the jobs that take values from plain tests to targets."""

import os
from collections.abc import Callable, Mapping

import pytest

from fuzzbridge.bridge.handover import State
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.secrets import secrets_in
from fuzzbridge.harvest.calls import Flows
from fuzzbridge.harvest.flows import trace_flows
from fuzzbridge.harvest.recording import Recorder
from fuzzbridge.harvest.seeds import encode_seed
from fuzzbridge.targets.protocol import Protocol
from fuzzbridge.workers.jobs import Observe, Observed, Sow
from fuzzbridge.workers.link import Link


def trace(state: State, link: Link) -> Flows:
    def begin() -> Callable[[Choice], None]:
        link.current.publish(None)
        return link.current.journal

    return trace_flows(state, begin)


def observe(job: Observe, plain: Mapping[str, pytest.Item], protocol: Protocol, link: Link) -> None:
    recorder, secrets = Recorder(job.functions), dict[str, str]()
    known: set[str] = set()

    def begin() -> None:
        link.current.publish([])
        fresh = {name: value for name, value in os.environ.items() if value not in known}
        known.update(fresh.values())
        secrets.update(secrets_in(fresh))

    # A test's id may differ from one collection to the next.
    for item in map(plain.get, job.tests):
        has_passed = False
        if item is not None:
            protocol.leave_for(item)
            has_passed = protocol.run_plain(item, recorder.tracer.tracing, begin)
        link.send(Observed(has_passed, recorder.take(has_passed=has_passed), secrets))


def sow(job: Sow, state: State, link: Link) -> list[bytes]:
    tapes = []
    for seed in job.seeds:
        link.current.publish([])
        tapes.append(encode_seed(state, seed))
    return [saved for saved in tapes if saved is not None]
