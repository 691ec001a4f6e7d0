"""One target's turns: its saved findings are replayed, then it is searched slice by slice."""

import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fuzzbridge.campaign.options import Options
from fuzzbridge.campaign.restarts import Restarts
from fuzzbridge.choices import tape
from fuzzbridge.findings.results import NO_TURN, FindingResult, FirstSeen, TargetResult
from fuzzbridge.search.plan import Found, Plan, Progress, is_spent
from fuzzbridge.store.corpus import TargetStore
from fuzzbridge.store.dictionary import read_dictionary
from fuzzbridge.store.seeds import read_seeds
from fuzzbridge.targets.target import Target
from fuzzbridge.triage.finding_set import FindingSet
from fuzzbridge.triage.triage import Triage
from fuzzbridge.triage.verdicts import Examiner, is_fatal
from fuzzbridge.workers.jobs import Fuzz
from fuzzbridge.workers.pool import Remark, Request, Routine, Skipped
from fuzzbridge.workers.process import Ending, Watch

# The command returns within ten seconds of its budget. This much of that is for findings.
TRIAGE_GRACE = 6.0
_INPUT_GRACE = 1.0
_TEAR_DOWN_GRACE = 5.0
_MOST_IDLE_DEATHS = 3


class TargetState:
    def __init__(
        self,
        target: Target,
        store: TargetStore,
        options: Options,
        announce: Callable[[TargetResult, FindingResult], None],
        *,
        crowded: bool,
    ) -> None:
        self.target, self._store, self._options = target, store, options
        self.result = TargetResult(target.id, reason=NO_TURN)
        self.settings = settings = options.settings.for_target(target.id)
        self._watch = Watch(options.settings.root, settings.timeout, options.settings.memory)
        self._ledger = FindingSet(store, self.result)
        self._triage = Triage(
            Examiner(target, self._watch, options.deadline + TRIAGE_GRACE),
            self._ledger,
            store,
            self.result,
            lambda found: announce(self.result, found),
            options.seed,
            options.shrinks,
            share_of_time=0.8 if options.stop_at_first else 0.2,
            crowded=crowded,
        )
        dictionaries = (*settings.dictionaries, *target.dictionaries)
        self._words = [word for path in dictionaries for word in read_dictionary(path)]
        self._samples = read_seeds([*settings.seeds, *target.seeds], self.result.remarks)
        self._inputs: list[bytes] = []
        self._known_inputs: set[bytes] = set()
        self._urgent: list[bytes] = []
        self._has_opened = self._is_broken = False
        self._idle_deaths = self._cut_short = 0
        self._deaths = Restarts()
        self.slices = 0
        self.is_ready = False
        """Whether its saved findings have been replayed."""
        self.is_over = False
        self.gains = 0
        """Inputs added to the corpus by this run."""

    def prepare(self) -> Routine[None]:
        self._inputs = self._store.inputs()
        self._known_inputs = set(self._inputs)
        self.result.corpus = len(self._inputs)
        self._urgent = self._store.pending()
        replays = []
        for entry in self._ledger.entries.copy():
            if examined := (yield from self._triage.recheck(entry)):
                replays.append(examined)
        for examined in replays:
            # It may fail in another way now, and in any case lies near a bug.
            yield from self._triage.take_up(examined)
            if examined.outcome != "cut" and not any(map(is_fatal, examined.failures)):
                self._urgent.append(tape.encode(examined.choices))
        self.is_ready, self.result.activity = True, ""
        self._end_if_satisfied()

    def search(
        self, seconds: float, deadline: float, keep_going: Callable[[], bool]
    ) -> Routine[None]:
        """One slice, and the triage of what it finds. No input starts after `deadline`."""
        result, triage = self.result, self._triage
        last, shared_up_to = Progress(), len(self._inputs)
        entries: list[FindingResult] = []
        variants: list[tuple[Found, FirstSeen]] = []
        started = heard = time.monotonic()

        def first_seen(seconds: float, execution: int) -> FirstSeen:
            before = (result.seconds - last.seconds, result.executions - last.executions)
            return FirstSeen(before[0] + seconds, before[1] + execution)

        def on_event(event: Any) -> list[bytes] | None:
            nonlocal last, shared_up_to, heard
            if isinstance(event, Remark):
                self._remark(event.text)
            elif isinstance(event, Found):
                seen = first_seen(event.seconds, event.execution)
                if entry := triage.save(event, seen):
                    entries.append(entry)
                else:
                    variants.append((event, seen))
                self._end_if_satisfied()
            elif isinstance(event, Progress):
                shared = self._inputs[shared_up_to:]
                self._account(last, event)
                last, shared_up_to, heard = event, len(self._inputs), time.monotonic()
                if not self.is_over and heard < deadline and keep_going():
                    return shared
                request.deadline = max(request.deadline, heard + _TEAR_DOWN_GRACE)
            return None

        result.activity = "fuzzing"
        plan = self._plan(min(seconds, max(deadline - started, 0.05)))
        watch = replace(
            self._watch, known_hangs=self._ledger.hangs(), patience=self._deaths.patience
        )
        stop_at = max(deadline, started + 1) + _INPUT_GRACE
        request = Request(self.target, Fuzz(plan), watch, on_event, stop_at)
        ending = yield request
        if ending.running is not None:
            # What the worker did since its last report would otherwise go uncounted.
            executions = ending.running.executions + 1
            attempts = last.attempts + executions - last.executions
            elapsed = last.seconds + time.monotonic() - heard
            final = replace(last, executions=executions, attempts=attempts, seconds=elapsed)
            self._account(last, replace(final, inputs=[], remarks=[]))
            if ending.death is not None:
                self._deaths.note(ending.running.executions, ending.stuck, elapsed)
        if last.executions:
            self._idle_deaths = 0
        yield from self._conclude(ending)
        for entry in entries:
            yield from triage.follow_up(entry)
        for found, seen in variants if not self._options.stop_at_first else ():
            yield from triage.consider_variant(found, seen)
        result.activity = ""
        self._end_if_satisfied()

    def close(self) -> None:
        """Give the target its status."""
        result = self.result
        result.activity = ""
        if result.status == "skipped" or self._is_broken:
            return
        unfinished = self._deaths.count + self._cut_short
        has_failed = any(entry.first_seen and entry.fails_run for entry in self._ledger.entries)
        if has_failed or result.attempts > result.rejected + unfinished:
            result.status, result.reason = "fuzzed", ""
            if not (result.coverage or result.findings or self._options.blind):
                self._remark("It ran no instrumented code, so nothing guided the search.")
        elif self._deaths.count:
            result.reason = "every valid input hung or killed its worker"
        elif result.rejected:
            result.reason = f"none of {result.attempts:,} inputs got past its filters and assume()"
            result.reason += "" if self.is_over else " before the time ran out"
        elif self.slices:
            result.reason = "no input was finished before the time ran out"

    def _plan(self, seconds: float) -> Plan:
        options = self._options
        self.slices += 1
        plan = Plan(
            options.settings.root,
            seed=zlib.crc32(
                f"{options.seed} {self.slices} {self.target.id}".encode("utf-8", "replace")
            ),
            seconds=seconds,
            runs=None if options.runs is None else options.runs - self.result.executions,
            blind=options.blind,
            opening=not self._has_opened,
            urgent=self._urgent.copy(),
            inputs=self._inputs.copy(),
            samples=self._samples,
            words=self._words,
            wary=self._deaths.are_common(self.result.executions),
        )
        self._ledger.brief(plan, variants=options.shrinks and not options.stop_at_first)
        return plan

    def _account(self, last: Progress, progress: Progress) -> None:
        result = self.result
        for total in ("seconds", "executions", "attempts", "rejected", "choices", "steps"):
            gained = getattr(progress, total) - getattr(last, total)
            setattr(result, total, getattr(result, total) + gained)
        result.singletons, result.sampled = progress.singletons, progress.executions
        if progress.coverage > result.coverage:
            result.coverage, result.last_gain = progress.coverage, result.seconds
            result.history.append((result.seconds, result.coverage))
        for saved in progress.inputs:
            if saved not in self._known_inputs:
                self._store.add_input(saved)
                self._known_inputs.add(saved)
                self._inputs.append(saved)
                self.gains += 1
        result.corpus = len(self._inputs)
        for remark in progress.remarks:
            self._remark(remark)
        if progress.replayed and not self._has_opened and not self._options.blind:
            self._has_opened = True
            while self._urgent:
                self._store.remove_pending(self._urgent.pop())
        result.exhausted |= progress.exhausted

    def _conclude(self, ending: Ending) -> Routine[None]:
        result = self.result
        if isinstance(ending.value, Skipped):
            result.status, result.reason, self.is_over = "skipped", ending.value.reason, True
        elif ending.error is not None:
            self._give_up(str(ending.error))
        elif ending.death is not None and ending.running is not None:
            seen = FirstSeen(result.seconds, result.executions)
            yield from self._triage.consider_death(ending.death, ending.running.choices, seen)
        elif ending.death is not None:
            self._idle_deaths += 1
            if self._idle_deaths >= _MOST_IDLE_DEATHS:
                self._give_up(f"between inputs, or while setting up, {ending.death.message}")
        elif ending.running is not None:
            self._store.add_pending(tape.encode(ending.running.choices))
            self._remark("An input was still running at the end. It runs first next time.")
            self._cut_short += 1

    def _give_up(self, reason: str) -> None:
        self.result.reason, self._is_broken, self.is_over = reason, True, True

    def _end_if_satisfied(self) -> None:
        options, result = self._options, self.result
        has_failed = any(entry.status in ("new", "failing") for entry in self._ledger.entries)
        self.is_over |= result.exhausted or (options.stop_at_first and has_failed)
        if options.runs is not None:
            self.is_over |= is_spent(options.runs, result.executions, result.attempts)

    def _remark(self, text: str) -> None:
        if text not in self.result.remarks:
            self.result.remarks.append(text)
