"""Replays findings on the merge base, so that a change fails only on its own bugs."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from fuzzbridge.changes.change import Change
from fuzzbridge.changes.checkout import Checkout, check_out
from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.results import FindingResult
from fuzzbridge.triage import saved
from fuzzbridge.triage.triage import CONFIRMING, Triage
from fuzzbridge.triage.verdicts import Case, Judge
from fuzzbridge.workers.pool import Routine

_MOST_CANDIDATES = 5


class Baseline:
    def __init__(self, change: Change, scratch: Path) -> None:
        self._change, self._scratch = change, scratch
        self._name = f"the merge base, {change.base[:10]}"
        self._compared: set[int] = set()

    def has_compared(self, entry: FindingResult) -> bool:
        return id(entry) in self._compared

    def compare(self, judge: Judge, triage: Triage) -> Routine[None]:
        """Each finding that would fail the run, once. One that is cut short is left for later."""
        for entry in triage.findings.entries.copy():
            if entry.fails_run and not self.has_compared(entry):
                triage.result.activity = "at the merge base"
                yield from self._compare(judge, entry)
                triage.findings.publish()
                triage.result.activity = ""

    def unmask(self, judge: Judge, triage: Triage, suspects: Iterable[bytes]) -> Routine[None]:
        """Look among the inputs that fail like an old bug for one that passed at the base."""
        entries, target = triage.findings.live(), triage.result.id
        inputs = [Input(target, tape.decode(each)) for each in sorted(suspects, key=len)]
        if not inputs or all(each.fails_run for each in entries) or isinstance(self._checkout, str):
            return
        yield from judge.leave()
        base = judge.at(self._checkout)
        before = yield from base.verdict(Case(inputs), alone=False)
        yield from base.leave()
        passed = len(before.inputs) - (before.outcome != "passes") if before.has_run else 0
        candidates = [inputs[at] for at in range(passed) if at not in before.spoilers]
        for candidate in candidates[:_MOST_CANDIDATES]:
            verdict = yield from judge.verdict(Case([candidate]), CONFIRMING, alone=False)
            for failure in verdict.failures[:1]:
                if any(each.fails_run for each in triage.findings.live(failure.identity)):
                    continue
                finding = triage.finding_of(judge, verdict, failure)
                if (yield from self._recheck(judge, self._checkout, finding)).status == "fixed":
                    entry = triage.add(finding, triage.now())
                    entry.remark = f"It passes at {self._name}, where other inputs fail alike."
                    self._compared.add(id(entry))
                    triage.findings.publish()

    @cached_property
    def _checkout(self) -> Checkout | str:
        """Or why there is none."""
        try:
            return check_out(self._change, self._scratch)
        except UsageError as error:
            return str(error)

    def _compare(self, judge: Judge, entry: FindingResult) -> Routine[None]:
        why = self._checkout
        if (
            isinstance(why, Checkout)
            and not (why.moved(judge.root) / Case.of(entry.finding).files[-1]).exists()
        ):
            why = "the test's file is new"
        if isinstance(why, str):
            remark = f"It could not be run at {self._name}: {why}."
        else:
            then = yield from self._recheck(judge, why, entry.finding)
            if then.verdict.outcome == "cut" and judge.deadline < float("inf"):
                return
            remark = self._remark(then)
            if then.failure is not None or then.status == entry.status == "stale":
                entry.status, remark = "present", f"It is no different at {self._name}."
        entry.remark = f"{entry.remark} {remark}".strip()
        self._compared.add(id(entry))

    def _recheck(
        self, judge: Judge, checkout: Checkout, finding: Finding
    ) -> Routine[saved.Rechecked]:
        yield from judge.leave()
        base = judge.at(checkout)
        then = yield from saved.recheck(base, replace(finding, known=None))
        yield from base.leave()
        return then

    def _remark(self, then: saved.Rechecked) -> str:
        verdict = then.verdict
        if verdict.outcome == "passes":
            return f"It passes at {self._name}."
        if verdict.outcome == "fails":
            return f"It fails in another way at {self._name}: {verdict.failures[0].type}."
        if then.status == "stale":
            return f"The test does not take this input at {self._name}."
        reason = verdict.reason.replace("no such target", "the test is new")
        return f"It could not be run at {self._name}: {reason}"
