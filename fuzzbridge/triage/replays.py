"""Runs given inputs outside a search, for the commands that work on single files."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TextIO, TypeVar

from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.store.given import Given
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collector import Collection, Selection, with_targets
from fuzzbridge.targets.silence import silenced
from fuzzbridge.targets.target import Target
from fuzzbridge.triage.finding_set import stamped
from fuzzbridge.triage.verdicts import Examined, Examiner
from fuzzbridge.workers.jobs import Convert
from fuzzbridge.workers.pool import Driver, Request, Skipped
from fuzzbridge.workers.process import Watch
from fuzzbridge.workers.reaper import Reaper

Result = TypeVar("Result")


@dataclass
class Replayed:
    given: Given
    examined: Examined
    finding: Finding | None
    """How it fails now, if it does."""


class Replayer:
    def __init__(
        self, collection: Collection, driver: Driver, settings: Settings, stream: TextIO
    ) -> None:
        self._collection, self._settings = collection, settings
        self.driver, self.stream = driver, stream

    def examiner(self, given: Given) -> Examiner:
        target, settings = self._target(given), self._settings
        watch = Watch(settings.root, settings.for_target(target.id).timeout, settings.memory)
        examiner = Examiner(target, watch, math.inf)
        return examiner.suiting(given.finding) if given.finding else examiner

    def replay(self, given: Given) -> Replayed:
        examiner, saved = self.examiner(given), given.finding
        examined = self.driver.finish(
            examiner.check_saved(saved) if saved else examiner.check(self._choices(given, examiner))
        )
        if examined.outcome in ("skipped", "broken"):
            raise UsageError(f"{examiner.target.id} cannot be run: {examined.reason}")
        failure = examined.repeat_of(saved.failure) if saved else None
        if examined.outcome == "fails":
            failure = failure or examined.failures[0]
        if failure is None:
            return Replayed(given, examined, None)
        if saved is None or saved.failure.identity != failure.identity:
            saved = stamped(Finding(examiner.target.id, failure, []), 0, examiner.watch)
        return Replayed(given, examined, examined.applied_to(saved, failure))

    def _choices(self, given: Given, examiner: Examiner) -> list[Choice]:
        if given.reading is None and not examiner.target.is_harness:
            raise UsageError(
                f"{given.name} is not a finding's file, so say how to read it: --as raw (the "
                "test's one argument), --as fuzz-one-input (from atheris with Hypothesis's "
                "fuzz_one_input) or --as tape (from fuzzbridge.fuzz, or a corpus)"
            )
        request = Request(examiner.target, Convert(given.content, given.reading), examiner.watch)
        ending = self.driver.serve(request)
        if ending.running is not None:
            return ending.running.choices
        if not isinstance(ending.value, list):
            cause = ending.value.reason if isinstance(ending.value, Skipped) else ending.error
            raise UsageError(f"{given.name}: {cause or 'the worker died while setting up'}")
        return ending.value

    def _target(self, given: Given) -> Target:
        targets = self._collection.targets
        exact = [target for target in targets if target.id == given.target]
        matches = exact or [
            t for t in targets if t.id.startswith((f"{given.target}::", f"{given.target}["))
        ]
        if len(matches) == 1:
            return matches[0]
        if matches:
            names = ", ".join(target.id for target in matches[:5])
            raise UsageError(f"{given.target} names {len(matches)} targets; choose one: {names}")
        ids = (given.target, TargetId.parse(given.target).path)
        reasons = [left.reason for left in self._collection.left_out if left.id in ids]
        raise UsageError(f"{given.target} cannot be run: {next(iter(reasons), 'no such target')}")


def with_replayer(
    inputs: Sequence[Given], settings: Settings, action: Callable[[Replayer], Result]
) -> Result:
    """Collects the inputs' files. While `action` runs, only `Replayer.stream` is seen."""
    files = dict.fromkeys(
        str(settings.root / TargetId.parse(given.target).path) for given in inputs
    )

    def act(collection: Collection) -> Result:
        with Reaper() as reaper:
            return action(Replayer(collection, Driver(reaper), settings, stream))

    with silenced() as stream:
        return with_targets(Selection(tuple(files)), act)
