"""What becomes of a failure: it is saved, confirmed, shrunk, and told apart from known ones."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Failure, Finding
from fuzzbridge.findings.results import FindingResult, FirstSeen, TargetResult
from fuzzbridge.search.plan import Found
from fuzzbridge.store.corpus import TargetStore
from fuzzbridge.triage.finding_set import FindingSet, stamped
from fuzzbridge.triage.verdicts import OUTSIDE_SIGNALS, Examined, Examiner, hash_seed, is_fatal
from fuzzbridge.workers.pool import Routine

_TRIES_OF_FLAKY = 3
_SHORTEST_SHRINK, _LONGEST_SHRINK = 3.0, 60.0


@dataclass
class Triage:
    examiner: Examiner
    ledger: FindingSet
    store: TargetStore
    result: TargetResult
    announce: Callable[[FindingResult], None]
    seed: int
    shrinks: bool
    share_of_time: float
    """How much of the time that is left one shrink may take."""
    crowded: bool
    """Whether other workers run beside this one."""

    def recheck(self, entry: FindingResult) -> Routine[Examined | None]:
        """Give a saved finding its status for this run."""
        finding = entry.finding
        if finding.known and finding.failure.kind == "timeout":
            return None
        self.result.activity = "replaying"
        examiner = self.examiner.suiting(finding)
        for _ in range(_TRIES_OF_FLAKY if finding.confirmed is False else 1):
            examined = yield from examiner.check_saved(finding)
            self.result.executions += examined.outcome in ("fails", "passes", "stale")
            self.result.seconds += examined.seconds
            if examined.outcome != "passes":
                break
        seen = FirstSeen(self.result.seconds, self.result.executions)
        if failure := examined.repeat_of(finding.failure):
            entry.first_seen = seen
            current = examined.applied_to(finding, failure)
            # The file changes only when it must, since it is likely to be under version control.
            if (
                examined.outcome == "stale"
                or not finding.confirmed
                or tape.encode(examined.choices) != tape.encode(finding.choices)
            ):
                self.ledger.update(entry, current)
            entry.finding = current
            self.ledger.aliases[finding.failure.identity] = failure.identity
            if not finding.shrunk and not finding.known:
                yield from self._shrink(entry, examiner)
        else:
            yield from self._retire(entry, examined)
        self.ledger.publish()
        return examined

    def _retire(self, entry: FindingResult, examined: Examined) -> Routine[None]:
        """For a saved finding that did not show. In doubt, it still counts as failing."""
        finding = entry.finding
        was_run = examined.outcome in ("passes", "fails", "stale")
        if was_run and finding.hash_seed != hash_seed():
            status = yield from self.examiner.replay_apart(self.ledger.path_of(entry))
            if status == 1 and examined.outcome != "stale":
                entry.remark = f"It fails under PYTHONHASHSEED={finding.hash_seed}."
                return
            if status == 0:
                examined = replace(examined, outcome="passes")
            was_run = status in (0, 1)
        if not was_run:
            entry.remark = "It could not be replayed in this run."
        elif examined.outcome == "stale":
            entry.status = "known" if finding.known else "stale"
        elif not (finding.known and finding.confirmed is False):
            entry.status = "fixed"
            if examined.failures:
                entry.remark = f"It fails in another way now: {examined.failures[0].type}."

    def take_up(self, examined: Examined) -> Routine[None]:
        """Store each failure that a check showed, unless it is stored already."""
        seen = FirstSeen(self.result.seconds, self.result.executions)
        for entry in self._save_confirmed(examined, seen):
            yield from self._shrink(entry, self.examiner)

    def _save_confirmed(self, examined: Examined, first_seen: FirstSeen) -> list[FindingResult]:
        found = (Found(f, examined.choices, examined.call, 0, 0) for f in examined.failures)
        return [entry for each in found if (entry := self.save(each, first_seen, confirmed=True))]

    def save(
        self, found: Found, first_seen: FirstSeen, confirmed: bool | None = None
    ) -> FindingResult | None:
        """Store a new bug at once. Returns None for one that is already stored."""
        if self.ledger.live(found.failure.identity):
            return None
        finding = self._finding(found.failure, found.choices, found.call)
        entry = self.ledger.add(replace(finding, confirmed=confirmed), first_seen)
        self.announce(entry)
        return entry

    def follow_up(self, entry: FindingResult) -> Routine[None]:
        self.result.activity = "confirming"
        finding = entry.finding
        for _ in range(_TRIES_OF_FLAKY):
            examined = yield from self.examiner.check(finding.choices, alone=True)
            if examined.outcome != "passes":
                break
        failure = examined.showing(finding.failure.identity)
        if failure is None and examined.failures and is_fatal(finding.failure):
            # A stack that was read from a dying process is the less reliable of the two.
            failure = examined.failures[0]
            self.ledger.aliases[finding.failure.identity] = failure.identity
        if failure is not None:
            self.ledger.update(entry, examined.applied_to(finding, failure))
            yield from self._shrink(entry, self.examiner)
        elif examined.outcome in ("passes", "fails"):
            call = examined.call if finding.call == Call() else finding.call
            if self.crowded:
                entry.remark = (
                    "It failed while other workers ran, and passed with them paused. "
                    "If the test shares a database or a port, set serial = true for it."
                )
            self.ledger.update(entry, replace(finding, confirmed=False, call=call))
        yield from self.take_up(examined)

    def consider_variant(self, found: Found, first_seen: FirstSeen) -> Routine[None]:
        """A second value for a stored bug is kept only if it shrinks to a shape of its own."""
        finding = self._finding(found.failure, found.choices, found.call)
        stored = self.ledger.live(found.failure.identity)
        if not all(entry.finding.shrunk for entry in stored) or not self.ledger.is_new_variant(
            finding
        ):
            return
        examined = yield from self.examiner.check(finding.choices)
        if failure := examined.showing(finding.failure.identity):
            finding = yield from self.examiner.shrink(
                examined.applied_to(finding, failure), self._seconds(), lambda _: None, self._show
            )
            if finding.shrunk and self.ledger.is_new_variant(finding):
                self.announce(self.ledger.add(finding, first_seen))

    def consider_death(
        self, failure: Failure, choices: list[Choice], first_seen: FirstSeen
    ) -> Routine[None]:
        saved = tape.encode(choices)
        self.ledger.fatal.add(saved)
        if self.ledger.live(failure.identity):
            return
        if failure.kind == "crash" and failure.type not in OUTSIDE_SIGNALS:
            if entry := self.save(Found(failure, choices, Call(), 0, 0), first_seen):
                yield from self.follow_up(entry)
            return
        # Not yet a finding, but not to be lost either.
        self.store.add_pending(saved)
        self.result.activity = "confirming"
        examined = yield from self.examiner.check(choices, alone=True)
        if examined.outcome not in ("passes", "fails"):
            if examined.outcome == "cut" and failure.kind != "crash":
                self.save(Found(failure, choices, examined.call, 0, 0), first_seen)
                self.store.remove_pending(saved)
            return
        if repeat := examined.repeat_of(failure):
            self.ledger.aliases[failure.identity] = repeat.identity
        entries = self._save_confirmed(examined, first_seen)
        self.store.remove_pending(saved)
        for entry in entries:
            yield from self._shrink(entry, self.examiner)
        if examined.failures:
            return
        if failure.kind == "crash":
            self.ledger.fatal.discard(saved)
        remark = f"A worker was restarted: {failure.message}, which did not repeat alone."
        if remark not in self.result.remarks:
            self.result.remarks.append(remark)

    def _shrink(self, entry: FindingResult, examiner: Examiner) -> Routine[None]:
        if self.shrinks:
            self._show(len(entry.finding.choices))
            yield from examiner.shrink(
                entry.finding, self._seconds(), lambda f: self.ledger.update(entry, f), self._show
            )

    def _seconds(self) -> float:
        left = self.examiner.deadline - time.monotonic()
        return min(max(left * self.share_of_time, _SHORTEST_SHRINK), _LONGEST_SHRINK, left - 1)

    def _show(self, choices: int) -> None:
        self.result.activity = f"shrinking: {choices} choices"

    def _finding(self, failure: Failure, choices: list[Choice], call: Call) -> Finding:
        return stamped(
            Finding(self.result.id, failure, choices, call), self.seed, self.examiner.watch
        )
