"""Runs given inputs outside a search, for the commands that work on single files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.findings import ids
from fuzzbridge.findings.finding import Finding, Launch
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import FindingStatus
from fuzzbridge.replay.jobs import Convert, Tries
from fuzzbridge.store.given import Given
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collection import Collection, Selection, Target
from fuzzbridge.triage import saved
from fuzzbridge.triage.finding_set import stamped
from fuzzbridge.triage.verdicts import Case, Judge, Verdict
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Pool

_FOREIGN_TRIES = Tries(fewest=1, most=20, seconds=0.2)


@dataclass
class Replayed:
    given: Given
    verdict: Verdict
    status: FindingStatus
    finding: Finding | None
    """How it fails now, if it does."""
    is_as_saved: bool = False
    remark: str = ""


class Replayer:
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self.pool, self._settings = pool, settings
        self.judge = Judge(pool, pool.limits)
        self._collections: dict[tuple[str, Launch | None], Collection] = {}

    def replay(self, given: Given) -> Replayed:
        target = self._target(given)
        self.judge.limits = Limits(*target.limits(self._settings))
        if given.finding is None:
            return self._replay_foreign(given, target)
        finding = replace(given.finding, target=target.id)
        now = self.pool.finish(saved.recheck(self.judge, finding))
        verdict = now.verdict
        if verdict.outcome in ("skipped", "broken", "cut"):
            raise UsageError(f"{target.id} cannot be run: {verdict.reason}")
        if now.failure is not None:
            return Replayed(
                given, verdict, "failing", verdict.applied_to(finding, now.failure), True
            )
        failing = (
            self._new_finding(verdict, Case.of(finding)) if verdict.outcome == "fails" else None
        )
        return Replayed(given, verdict, now.status, failing, remark=now.remark)

    def _replay_foreign(self, given: Given, target: Target) -> Replayed:
        last = Input(target.id, self._choices(given, target))
        case = Case(
            [*(Input(t or target.id, choices) for t, choices in given.earlier), last], late=True
        )
        verdict = self.pool.finish(
            self.judge.verdict(
                case, Tries() if given.earlier else _FOREIGN_TRIES, limits=self.judge.limits
            )
        )
        if not verdict.has_run or (verdict.outcome == "skipped" and not verdict.tries):
            raise UsageError(f"{target.id} cannot be run: {verdict.reason}")
        if verdict.failures:
            return Replayed(given, verdict, "failing", self._new_finding(verdict, case))
        return Replayed(given, verdict, "fixed", None)

    def _new_finding(self, verdict: Verdict, case: Case) -> Finding:
        failure, launch = verdict.failures[0], case.launch or self.pool.launch
        finding = Finding("", failure, [], rate=verdict.rate, explicit=case.explicit)
        return stamped(verdict.applied_to(finding, failure), 0, launch, self.judge.limits)

    def _choices(self, given: Given, target: Target) -> list[Choice]:
        if given.reading == "tape":
            return tape.decode(given.content)
        if (reading := given.reading or target.reading) is None:
            raise UsageError(
                f"{given.name} is not a finding's file, so say how to read it: --as raw (the "
                "test's one argument), --as fuzz-one-input (from atheris with Hypothesis's "
                "fuzz_one_input) or --as tape (from fuzzbridge.fuzz, or a corpus)"
            )
        worker = self.pool.finish(self.judge.used(Case([Input(target.id, [])])))
        result = self.pool.finish(
            self.judge.ask(worker, Convert(target.id, given.content, reading))
        )
        if result.running is not None:
            return result.running.choices
        if result.value is None:
            raise UsageError(f"{given.name}: {self.pool.redactor.text(result.trouble)}")
        return result.value

    def _target(self, given: Given) -> Target:
        test, call = TargetId.parse(given.target).split_call()
        launch = given.finding.launch if given.finding else None
        if (test.path, launch) not in self._collections:
            # Having run nothing, it is still clean enough for the verdict.
            worker = self.pool.keep_spare([test.path], launch)
            self._collections[test.path, launch] = self.pool.collect(worker)
        collection = self._collections[test.path, launch]
        exact = [t for t in (*collection.targets, *collection.superseded) if t.id == str(test)]
        matches = exact or [t for t in collection.targets if ids.is_under(t.id, str(test))]
        if len(matches) == 1:
            return replace(matches[0], id=given.target) if call > 1 else matches[0]
        if matches:
            names = ", ".join(target.id for target in matches[:5])
            raise UsageError(f"{given.target} names {len(matches)} targets; choose one: {names}")
        raise UsageError(f"{given.target} cannot be run: {collection.why_missing(str(test))}")


@contextmanager
def replaying(inputs: Sequence[Given], settings: Settings) -> Iterator[Replayer]:
    # Naming the files makes pytest load the conftest.py files above them, and their options.
    files = dict.fromkeys(settings.root / TargetId.parse(given.target).path for given in inputs)
    with Pool(settings, Selection(tuple(map(str, files)))) as pool:
        yield Replayer(pool, settings)
