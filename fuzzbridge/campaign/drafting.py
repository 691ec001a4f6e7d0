"""Has a worker draft tests, and another take over when a function hangs or kills it."""

import time
from dataclasses import dataclass
from pathlib import Path

from fuzzbridge.campaign import plain_tests
from fuzzbridge.draft.decisions import Decision, Decisions, Trying
from fuzzbridge.errors import UsageError
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collection import Selection
from fuzzbridge.workers.jobs import Draft, Survey
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import LONGEST_SET_UP, Pool, Request, ask

_SECONDS_FOR_A_CALL = 1.0


@dataclass
class Drafted:
    text: str
    decisions: list[Decision]
    run: plain_tests.PlainRun | None


def draft(
    modules: tuple[str, ...], output: Path, tests: tuple[str, ...] | None, settings: Settings
) -> Drafted:
    """With None for `tests`, none are run."""
    decisions, candidate = Decisions(), ""

    def note(event: Trying | Decision) -> None:
        nonlocal candidate
        if isinstance(event, Trying):
            candidate = event.candidate
        else:
            decisions.made[event.subject] = event._replace(reason=pool.redactor.text(event.reason))

    with Pool(settings, Selection()) as pool:
        worker, deadline = pool.start(files=()), time.monotonic() + LONGEST_SET_UP
        survey = pool.finish(
            ask(Request(worker, Survey("", modules, output), pool.limits, deadline=deadline))
        )
        if survey.value is None:
            raise UsageError(pool.redactor.text(survey.trouble))
        run = None if tests is None else plain_tests.observe(tests, survey.value, settings)
        job = Draft("", modules, output, (run or plain_tests.PlainRun()).observations, decisions)
        limits = Limits(min(settings.timeout, _SECONDS_FOR_A_CALL), settings.memory, warms_up=True)
        while (result := pool.finish(ask(Request(worker, job, limits, note)))).value is None:
            if result.death is None or not candidate or candidate in decisions.fatal:
                raise UsageError(pool.redactor.text(result.trouble))
            decisions.fatal[candidate] = f"on a value of its types, {result.death.message}"
            worker = pool.start(files=())
    return Drafted(result.value, list(decisions.made.values()), run)
