"""What becomes of one target's failures: each is judged, saved, shrunk, and told from the rest."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.findings.finding import Failure, Finding
from fuzzbridge.findings.results import FindingResult, FirstSeen, TargetResult
from fuzzbridge.replay.jobs import Tries
from fuzzbridge.search.plan import Found
from fuzzbridge.store.corpus import TargetStore
from fuzzbridge.triage import saved
from fuzzbridge.triage.allowance import Allowance
from fuzzbridge.triage.finding_set import FindingSet, stamped
from fuzzbridge.triage.shrinking import Shrinker
from fuzzbridge.triage.verdicts import Case, Judge, Verdict
from fuzzbridge.workers.pool import Routine
from fuzzbridge.workers.process import Worker

CONFIRMING = Tries(fewest=3, most=1000, seconds=1.0, once_failed=20)
_SHORTEST_SHRINK, _LONGEST_SHRINK = 0.25, 60.0


@dataclass
class Triage:
    findings: FindingSet
    store: TargetStore
    result: TargetResult
    announce: Callable[[FindingResult], None]
    seed: int
    shrinks: bool
    last_hang: float
    """On the monotonic clock, when the verdict on a hang must be in."""
    allowance: Allowance
    searches_on: bool
    """Whether the target's own search goes on after a finding."""
    unshrunk: list[tuple[FindingResult, Verdict]] = field(default_factory=list)
    """Those whose shrinking was cut short for the search's sake."""

    def recheck(
        self, judge: Judge, entry: FindingResult, worker: Worker | None, passed_before: bool
    ) -> Routine[Verdict]:
        """Give a saved finding its status. `worker` has replayed only other findings, if any."""
        finding = entry.finding
        self.result.activity = "replaying"
        now = None
        if worker and saved.can_share_a_process(finding) and worker.setup.launch == finding.launch:
            now = yield from saved.recheck(judge, finding, worker)
        # Only what is as it was last time can be believed of a shared process.
        if now is None or not (now.status == "fixed" if passed_before else now.failure):
            now = yield from saved.recheck(judge, finding)
        verdict = now.verdict
        self.result.executions += verdict.has_run
        self.result.seconds += verdict.seconds
        entry.status = "known" if finding.known and now.status != "fixed" else now.status
        entry.remark = now.remark
        if now.failure is not None:
            entry.first_seen = self.now()
            current = verdict.applied_to(finding, now.failure)
            # The file changes only when it must, since it is likely to be under version control.
            is_moved = verdict.inputs[-1].key != Case.of(finding).inputs[-1].key
            if verdict.outcome == "stale" or is_moved or not finding.confirmed:
                self.findings.update(entry, current)
            entry.finding = current
            if finding.failure.is_fatal:
                self.findings.aliases[finding.failure.identity] = now.failure.identity
            self._note_aliases(verdict)
            if finding.hash_seed != judge.pool.launch.hash_seed:
                entry.remark = f"It was replayed under its own PYTHONHASHSEED={finding.hash_seed}."
        self.findings.publish()
        return verdict

    def confirm(self, judge: Judge, found: Found) -> Routine[Verdict]:
        """Nothing is saved as a finding yet, but a kill meanwhile must not lose the input."""
        failure, inputs = found.failure, [Input(self.result.id, found.choices)]
        self.store.add_pending(tape.encode(found.choices))
        wait = judge.pool.start_seconds + judge.limits.timeout
        if failure.kind == "timeout" and time.monotonic() + wait > self.last_hang:
            return Verdict("cut", inputs)
        self.result.activity = "confirming"
        limits = replace(judge.limits, warms_up=failure.kind != "timeout")
        case = Case(inputs, is_fatal=failure.is_fatal)
        return (yield from judge.verdict(case, CONFIRMING, limits=limits))

    def take_up(
        self, judge: Judge, verdict: Verdict, seen: FirstSeen, case: Case | None = None
    ) -> Routine[None]:
        """Save and shrink each failure that a verdict shows, unless it is saved already."""
        self._note_aliases(verdict)
        entries = []
        for failure in verdict.failures:
            if not self.findings.live(failure.identity):
                entries.append(self.add(self.finding_of(judge, verdict, failure, case), seen))
        for entry in entries:
            yield from self.shrink(judge, entry, verdict)
        if entries and self.allowance.is_contested(self.result.id):
            # Bugs seldom come alone, and the next verdict need not wait for a process.
            judge.expect(Case(verdict.inputs))

    def finding_of(
        self, judge: Judge, verdict: Verdict, failure: Failure, case: Case | None = None
    ) -> Finding:
        finding = verdict.applied_to(self._finding(judge, failure, case), failure)
        return replace(finding, rate=verdict.rate)

    def save_unconfirmed(
        self, judge: Judge, found: Found, seen: FirstSeen, remark: str, tries: int = 0
    ) -> None:
        """With `tries`, it passed so often in a clean process. Otherwise none could tell."""
        if not self.findings.live(found.failure.identity):
            finding = replace(
                self._finding(judge, found.failure), choices=found.choices, call=found.call
            )
            if tries:
                finding = replace(finding, confirmed=False, rate=(1, tries + 1))
            self.add(judge.pool.redactor.finding(finding), seen).remark = remark
            self.findings.publish()

    def consider_variant(self, judge: Judge, found: Found, seen: FirstSeen) -> Routine[None]:
        """A second value for a stored bug is kept only if it shrinks to a shape of its own."""
        finding = replace(
            self._finding(judge, found.failure), choices=found.choices, call=found.call
        )
        stored = self.findings.live(found.failure.identity)
        if all(entry.finding.shrunk for entry in stored) and self.findings.is_new_variant(finding):
            verdict = yield from judge.verdict(Case.of(finding))
            if failure := verdict.showing(finding.failure.identity):
                finding = verdict.applied_to(finding, failure)
                finding = yield from self._shrunk(
                    Shrinker(judge, show=self._show), finding, verdict
                )
                if finding.shrunk and self.findings.is_new_variant(finding):
                    self.add(finding, seen)

    def shrink(self, judge: Judge, entry: FindingResult, verdict: Verdict) -> Routine[None]:
        if self.shrinks and not (entry.finding.shrunk or entry.finding.known):
            shrinker = Shrinker(
                judge, lambda finding: self.findings.update(entry, finding), self._show
            )
            if not (yield from self._shrunk(shrinker, entry.finding, verdict)).shrunk:
                self.unshrunk.append((entry, verdict))

    def finish_shrinking(self, judge: Judge) -> Routine[None]:
        """With whatever time is left once the searches are over."""
        waiting, self.unshrunk, self.searches_on = self.unshrunk, [], False
        for entry, verdict in waiting:
            yield from self.shrink(judge, entry, verdict)
        self.result.activity = ""

    def now(self) -> FirstSeen:
        return FirstSeen(self.result.seconds, self.result.executions)

    def _note_aliases(self, verdict: Verdict) -> None:
        """The test's decorators may turn what an input raises into another failure, or a pass."""
        for identity in verdict.raised:
            if not verdict.failures:
                self.findings.dismissed.add(identity)
            elif not verdict.showing(identity):
                self.findings.aliases[identity] = verdict.failures[0].identity

    def add(self, finding: Finding, seen: FirstSeen) -> FindingResult:
        entry = self.findings.add(finding, seen)
        self.announce(entry)
        return entry

    def _shrunk(self, shrinker: Shrinker, finding: Finding, verdict: Verdict) -> Routine[Finding]:
        judge, allowance, started = shrinker.judge, self.allowance, time.monotonic()
        # The last check must still fit in.
        wait = (finding.timeout or 0) * (finding.failure.kind == "timeout")
        seconds = min(
            judge.deadline - started - 1 - 2 * judge.pool.start_seconds - wait, _LONGEST_SHRINK
        )
        others_wait = allowance.is_contested(self.result.id)
        if is_contested := self.searches_on or others_wait:
            # Where processes start slowly, a lone target would otherwise shrink only at the end.
            seconds = min(seconds, allowance.for_one() - others_wait * judge.pool.start_seconds)
        if seconds < _SHORTEST_SHRINK:
            return finding
        self._show(f"shrinking: {len(finding.choices)} choices")
        allowance.spent += seconds * is_contested
        finding = yield from shrinker.shrink(finding, verdict, seconds)
        allowance.spent += (time.monotonic() - started - seconds) * is_contested
        return finding

    def _show(self, activity: str) -> None:
        self.result.activity = activity

    def _finding(self, judge: Judge, failure: Failure, case: Case | None = None) -> Finding:
        finding = Finding(self.result.id, failure, [], explicit=bool(case and case.explicit))
        launch = (case and case.launch) or judge.pool.launch
        return stamped(finding, self.seed, launch, judge.limits)
