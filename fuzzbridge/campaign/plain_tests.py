"""Runs a project's plain tests for their calls. One that hangs or crashes costs only itself."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace

from fuzzbridge.campaign.corpus_replay import import_problems
from fuzzbridge.harvest.calls import Function, Observation, Observations
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collection import Selection
from fuzzbridge.workers.jobs import Observe, Observed
from fuzzbridge.workers.pool import Pool, Request, ask

_CASES_IN_A_ROUND = 50


@dataclass
class PlainRun:
    observations: Observations = field(default_factory=Observations)
    tests: int = 0
    ran: int = 0
    passed: int = 0
    first_failure: str = ""
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.tests:
            return "There are no plain tests to take values from."
        summary = f"Ran {self.ran:,} of {self.tests:,} plain tests, and {self.passed:,} passed."
        summary += f" The first that did not is {self.first_failure}." * bool(self.first_failure)
        return summary + " Give more --time for the rest." * (self.ran < self.tests)


def observe(paths: tuple[str, ...], functions: frozenset[Function], settings: Settings) -> PlainRun:
    """Where pytest finds none, it looks for the files that unittest would find."""
    run = _observe(paths, functions, settings)
    if run.tests or paths:
        return run
    arguments = (*settings.pytest_arguments, "--override-ini", "python_files=test*.py")
    return _observe(paths, functions, replace(settings, pytest_arguments=arguments))


def _observe(
    paths: tuple[str, ...], functions: frozenset[Function], settings: Settings
) -> PlainRun:
    """It uses one worker, since the tests may not bear running side by side."""
    run = PlainRun()
    with Pool(settings, Selection(paths)) as pool:
        collection = pool.collect(worker := pool.start())
        run.remarks += map(pool.redactor.text, import_problems(collection))
        tests = _in_rounds([left.id for left in collection.left_out if left.kind == "plain"])
        run.tests, deadline = len(tests), time.monotonic() + settings.time

        def note(observed: Observed) -> None:
            pool.redactor.learn(observed.secrets)
            if not (observed.has_passed or run.first_failure):
                run.first_failure = pool.redactor.text(tests[run.ran])
            run.ran, run.passed = run.ran + 1, run.passed + observed.has_passed
            run.observations.add(filter(is_public, observed.observations))

        def is_public(observation: Observation) -> bool:
            """Secrets and the user's folders must reach neither a corpus nor a drafted file."""
            text = repr(observation.values)
            return pool.redactor.text(text) == text

        while run.ran < run.tests:
            job = Observe("", tests[run.ran :], functions)
            result = pool.finish(ask(Request(worker, job, pool.limits, note, deadline)))
            if result.stopped or run.ran == run.tests:
                break
            run.remarks.append(pool.redactor.text(f"{tests[run.ran]}: {result.trouble}"))
            run.ran, worker = run.ran + 1, pool.start()
    return run


def _in_rounds(tests: list[str]) -> list[str]:
    """One test's thousands of parameters must not keep the time from the other tests."""
    cases: Counter[str] = Counter()

    def round_of(test: str) -> int:
        cases[name := test.partition("[")[0]] += 1
        return (cases[name] // _CASES_IN_A_ROUND).bit_length()

    return sorted(tests, key=round_of)
