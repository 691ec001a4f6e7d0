"""One target during a run: its saved findings are replayed, then it is searched slice by slice."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fuzzbridge import limits
from fuzzbridge.campaign.doubts import Doubt, Doubts
from fuzzbridge.campaign.focus import Focus
from fuzzbridge.campaign.lane import Lane
from fuzzbridge.campaign.options import Options
from fuzzbridge.campaign.planner import Planner
from fuzzbridge.campaign.restarts import Restarts
from fuzzbridge.campaign.tally import Tally
from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.findings.finding import Call
from fuzzbridge.findings.results import NO_TURN, WAITED, FindingResult, FirstSeen, TargetResult
from fuzzbridge.replay.jobs import Replay
from fuzzbridge.search.plan import Found, Progress, Reached, is_spent
from fuzzbridge.store.corpus import TargetStore
from fuzzbridge.targets.collection import Target
from fuzzbridge.triage.allowance import Allowance
from fuzzbridge.triage.baseline import Baseline
from fuzzbridge.triage.finding_set import FindingSet
from fuzzbridge.triage.inquiry import Cause, Inquiry
from fuzzbridge.triage.triage import Triage
from fuzzbridge.triage.verdicts import Case, Judge
from fuzzbridge.workers.jobs import Fuzz, Imported, JobResult
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Request, Routine, ask

# An input that has run for this long as the run ends may be a hang, so the run is not green.
_SUSPECT_SECONDS = 4.0
_MOST_IDLE_DEATHS = 3
_LAST_MOMENT = 0.5


@dataclass
class Turn:
    """One time slice, and what it has left to be judged."""

    result: JobResult[int] = field(default_factory=JobResult)
    found: list[tuple[Found, FirstSeen]] = field(default_factory=list)
    seconds: float = 0.0
    gains: int = 0


class TargetState:
    def __init__(
        self,
        target: Target,
        store: TargetStore,
        options: Options,
        announce: Callable[[TargetResult, FindingResult], None],
        allowance: Allowance,
        *,
        jobs: int,
        is_new: bool,
        focus: Focus | None,
        baseline: Baseline | None,
    ) -> None:
        self._focus, self._baseline = focus, baseline
        self.target, self.path, self._store, self._options = target, target.path, store, options
        self.result = TargetResult(target.id, reason=NO_TURN)
        self.limits = Limits(*target.limits(options.settings))
        self._findings = FindingSet(store, self.result)
        self.triage = Triage(
            self._findings,
            store,
            self.result,
            lambda found: announce(self.result, found),
            options.seed,
            options.shrinks,
            last_hang=options.deadline + limits.OVERTIME,
            allowance=allowance,
            searches_on=not options.stop_at_first,
        )
        self._tally = Tally(self.result, store)
        self._planner = Planner(target, options, self.result, self._tally, is_new=is_new)
        self._restarts, self._doubts = Restarts(), Doubts(crowded=jobs > 1)
        self._jobs, self._idle_deaths = jobs, 0
        self._owes_examples, self._is_unshared = target.has_examples, False
        self._trouble, self._findings_seen = "", 0
        self._came_late = True
        self.is_serial, self.is_over = options.settings.for_target(target.id).serial, False
        self.is_ready = not self._findings.entries
        """Whether its saved findings have been replayed."""
        self.unfit: set[Hashable] = set()

    @property
    def reached(self) -> dict[str, Reached]:
        return self._tally.reached

    @property
    def is_near(self) -> bool:
        return self._focus is not None and self._focus.is_near(self.target.id)

    @property
    def interest(self) -> float:
        return 1.0 if self._focus is None else self._focus.interest(self.target.id)

    def replay_saved(self, judge: Judge, lane: Lane) -> Routine[None]:
        """Call it before the lane has searched."""
        tally, triage = self._tally, self.triage
        tally.stored.load()
        replays = []
        for entry in self._findings.entries.copy():
            saved, worker = tape.encode(entry.finding.choices), None
            if lane.is_local and not self.is_serial:
                worker = yield from lane.worker_for(self.target)
                lane.note(self.target, JobResult())
            verdict = yield from triage.recheck(judge, entry, worker, tally.stored.holds(saved))
            replays.append((entry, verdict))
            if entry.status == "fixed":
                tally.stored.keep(saved)
            elif verdict.has_run and not any(failure.is_fatal for failure in verdict.failures):
                # It lies near a bug.
                tally.stored.urgent.append(
                    tape.encode(judge.pool.redactor.revealed(verdict.choices))
                )
        for entry, verdict in replays:
            if entry.first_seen is not None:
                yield from triage.shrink(judge, entry, verdict)
            elif verdict.outcome == "fails":
                yield from triage.take_up(judge, verdict, triage.now(), Case.of(entry.finding))
        yield from self._compare(judge)
        self.is_ready, self.result.activity = True, ""
        self._end_if_satisfied()

    def search(self, lane: Lane, seconds: float, keep_going: Callable[[], bool]) -> Routine[Turn]:
        self._tally.stored.load()
        worker = yield from lane.worker_for(self.target, unshared=self._is_unshared)
        started, turn, reading = time.monotonic(), Turn(), self._tally.begin_slice()
        self._came_late &= started > self._options.deadline - _LAST_MOMENT
        deadline = max(self._options.deadline, started + 0.05 * (not self._planner.slices))

        def on_event(event: Any) -> list[bytes] | None:
            if isinstance(event, Found):
                turn.found.append((event, reading.first_seen(event.seconds, event.execution)))
            elif isinstance(event, Imported):
                for saved in event.tapes:
                    self._tally.stored.keep(saved)
                self._tally.remark(
                    f"It took in {len(event.tapes):,} inputs from `hypothesis fuzz`."
                )
            elif isinstance(event, Progress):
                shared = reading.take(event)
                if self._focus is not None:
                    self._focus.note(self.target.id, event.reached.values())
                self._end_if_quiet(turn)
                if not self.is_over and time.monotonic() < deadline and keep_going():
                    return shared
            return None

        self.result.activity = "fuzzing"
        options, restarts = self._options, self._restarts
        plan = self._planner.plan(
            min(seconds, max(deadline - started, 0.05)),
            self._doubts.reach,
            self._focus.aims if self._focus else None,
            wary=restarts.are_common(self.result.executions),
        )
        self._findings.brief(plan, variants=options.shrinks and not options.stop_at_first)
        watched = restarts.limits(self.limits, self._findings.hangs(), self.result.seconds)
        stop_at = max(deadline, started + 1) + min(self.limits.timeout + 1, limits.OVERTIME)
        job, alone = Fuzz(self.target.id, plan), self._doubts.runs_alone
        result = yield from ask(Request(worker, job, watched, on_event, stop_at, alone))
        has_left = lane.has_left(self.target)
        lane.note(self.target, result)
        if result.running is not None:
            reading.cut_short(result.running.executions + 1, result.stuck)
            self._tally.cut_short += result.stopped
        turn.result, turn.seconds, turn.gains = result, reading.last.seconds, reading.gains
        if reading.last.executions:
            self._idle_deaths = 0
        if result.value is not None:
            self._planner.note_calls_known()
        self._conclude(turn, lane, has_left=has_left)
        self._end_if_satisfied()
        return turn

    def judge_turn(
        self, turn: Turn, judge: Judge, lane: Lane, triages: Mapping[str, Triage]
    ) -> Routine[None]:
        findings = self._findings
        for found, seen in turn.found:
            identity = found.failure.identity
            if identity in findings.wreckage and found.follows_failure:
                self._note_restart(turn, lane)
            elif findings.live(identity):
                if not (self._options.stop_at_first or found.failure.is_fatal):
                    yield from self.triage.consider_variant(judge, found, seen)
            elif identity not in findings.in_question:
                findings.in_question.add(identity)
                yield from self._inquire(Inquiry(judge, triages), found, seen, turn, lane)
                findings.in_question.discard(identity)
            self._end_if_satisfied()
        is_fuzzable = self.result.status != "skipped" and not (self._trouble or turn.result.error)
        if self._owes_examples and is_fuzzable and (self.is_over or not turn.found):
            self._owes_examples = False
            yield from self._run_examples(judge, lane)
        yield from self._compare(judge)
        self.result.activity = ""
        self._end_if_satisfied()

    def settle(self, judge: Judge) -> Routine[None]:
        """When the searches are over."""
        for doubt in self._doubts.unsettled(self.result.executions):
            self.triage.save_unconfirmed(judge, doubt.found, doubt.seen, "", doubt.passes)
        if self._baseline is not None:
            yield from self._compare(judge)
            yield from self._baseline.unmask(judge, self.triage, self._tally.suspects)

    def give_up(self, reason: str) -> None:
        self._trouble, self.is_over = self._trouble or reason, True

    def close(self, judge: Judge) -> None:
        """Give the target its status."""
        result = self.result
        self._findings.restore_files()
        result.activity = ""
        unfinished = self._restarts.count + self._tally.cut_short
        has_failed = any(entry.first_seen and entry.fails_run for entry in self._findings.entries)
        if self._trouble:
            result.status, result.reason = "unfuzzed", self._trouble
        elif result.status == "skipped":
            pass
        elif has_failed or result.attempts > result.rejected + unfinished:
            result.status, result.reason = "fuzzed", ""
            if not (result.coverage or result.findings or self._options.engine == "blind"):
                self._tally.remark("It ran no instrumented code, so nothing guided the search.")
        elif self.has_waited():
            result.status, result.reason = "waited", WAITED
        elif self._restarts.count:
            result.reason = "every valid input hung or killed its worker"
        elif result.rejected:
            result.reason = f"none of {result.attempts:,} inputs got past its filters and assume()"
            result.reason += "" if self.is_over else " before the time ran out"
        elif self._planner.slices and not self.unfit:
            result.reason = "no input was finished before the time ran out"
        redactor = judge.pool.redactor
        result.reason, result.remarks = (
            redactor.text(result.reason),
            list(map(redactor.text, result.remarks)),
        )

    def has_waited(self) -> bool:
        """Whether it has had no turn, or only the last moment of the run and nothing valid in it.

        A run that counts executions has promised them to every target.
        """
        is_untried = self._came_late and self.result.attempts == self.result.rejected
        return is_untried and not self.is_over and self._options.runs is None

    def _compare(self, judge: Judge) -> Routine[None]:
        if self._baseline is not None:
            yield from self._baseline.compare(judge, self.triage)

    def _end_if_quiet(self, turn: Turn) -> None:
        tally, quiet = self._tally, self._options.quiet
        if len(self._findings.entries) > self._findings_seen:
            self._findings_seen = len(self._findings.entries)
            tally.note_news()
        if tally.quiet_seconds() >= quiet and tally.has_opened and not turn.found:
            self.is_over = True
            tally.remark(f"It ended when it had shown nothing new for {quiet:g} s.")

    def _conclude(self, turn: Turn, lane: Lane, *, has_left: bool) -> None:
        result, running = turn.result, turn.result.running
        if result.skip:
            self.result.status, self.result.reason, self.is_over = "skipped", result.skip, True
        elif result.is_lost:
            self._tally.remark(f"A time slice on the cluster was cut short: {result.error}.")
        elif result.error is not None and not result.late:
            self._note_trouble(str(result.error), lane, has_left=has_left)
        elif result.death is not None and running is not None:
            self._restarts.note(running.executions, result.stuck, turn.seconds)
            self._restarts.waited += result.stuck * (result.stuck >= self.limits.timeout)
            self._findings.fatal.add(tape.encode(running.choices))
            is_spoilt = bool(self._findings.live())
            turn.found.append(
                (Found(result.death, running.choices, Call(), 0, 0, is_spoilt), self.triage.now())
            )
            if lane.is_local and self._restarts.count > 1 and not self.is_serial:
                lane.pool.keep_spare()
        elif result.death is not None:
            self._idle_deaths, self._planner.solves = self._idle_deaths + 1, False
            if self._idle_deaths >= _MOST_IDLE_DEATHS:
                self.give_up(f"between inputs, or while setting up, {result.death.message}")
        elif running is not None:
            self._store.add_pending(tape.encode(running.choices))
            usual = (self.result.seconds - result.stuck) / max(self.result.executions - 1, 1)
            if result.stuck > max(min(_SUSPECT_SECONDS, 0.8 * self.limits.timeout), 10 * usual):
                stuck = f"one input had been running for {result.stuck:.0f} s when the time ran out"
                self.give_up(f"{stuck}. It runs first next time; give a --time beyond --timeout")
            else:
                self._tally.remark(
                    "An input was still running at the end. It runs first next time."
                )

    def _note_trouble(self, reason: str, lane: Lane, *, has_left: bool) -> None:
        if has_left:
            lane.must_restart = True
            return
        # Another worker may hold the port or the file that it needs.
        self.unfit.add(lane)
        self.result.reason = reason
        lanes = self._jobs if self.result.executions else min(self._jobs, 2)
        if self.is_serial or len(self.unfit) >= lanes:
            self.give_up(reason)
        elif self.result.executions:
            self._tally.remark(f"One worker could not run it, and left it to another: {reason}")

    def _note_restart(self, turn: Turn, lane: Lane) -> None:
        lane.must_restart = True
        if turn.result.death is None:
            self._restarts.count += 1
            if lane.is_local and not self.is_serial:
                lane.pool.keep_spare()

    def _inquire(
        self, inquiry: Inquiry, found: Found, seen: FirstSeen, turn: Turn, lane: Lane
    ) -> Routine[None]:
        failure, cause = found.failure, Cause.UNKNOWN
        if earlier := self._doubts.repeats(found):
            inquiry.passes = earlier.passes
        else:
            cause = yield from inquiry.into_input(self.triage, found, seen, turn.result)
        match cause:
            case Cause.WRECKAGE:
                self._findings.wreckage.add(failure.identity)
                self._note_restart(turn, lane)
            case Cause.OTHER_TARGETS:
                self._is_unshared = lane.must_restart = True
                self._tally.remark(
                    f"It fails with {failure.type} only after {', '.join(inquiry.others)} in one "
                    "process, an order that pytest does not use. It now gets workers of its own."
                )
            case Cause.COSTLY:
                self._tally.remark(
                    f"A worker was restarted: {failure.message}, which did not repeat alone."
                )
            case Cause.UNKNOWN:
                lane.must_restart, self._planner.solves = True, False
                self._doubt(Doubt(found, seen, inquiry.passes), turn, inquiry.judge)

    def _doubt(self, doubt: Doubt, turn: Turn, judge: Judge) -> None:
        found = doubt.found
        if (remark := self._doubts.note(doubt)) is None:
            remark = "It kept failing with the search out of the way."
            self.triage.save_unconfirmed(judge, found, doubt.seen, remark, max(doubt.passes, 1))
            return
        self._tally.remark(remark)
        if found.failure.kind == "memory":
            # A fixture of the test may collect what each input leaves, as a mock does.
            self._planner.shorten(turn.seconds)
        elif found.failure.kind != "timeout":
            self._findings.fatal.discard(tape.encode(found.choices))
            self._tally.retries.append(tape.encode(found.choices))

    def _run_examples(self, judge: Judge, lane: Lane) -> Routine[None]:
        """As Hypothesis runs them. The search has had only their choices, which say less."""
        case = Case([Input(self.target.id, [])], explicit=True)
        if lane.worker and lane.worker.is_alive and lane.is_local and not lane.must_restart:
            verdict = yield from judge.replay(lane.worker, case, Replay("", ()))
            if verdict.has_run and all(self._findings.live(f.identity) for f in verdict.failures):
                return
        verdict = yield from judge.verdict(case)
        yield from self.triage.take_up(judge, verdict, self.triage.now(), case)
        if verdict.outcome == "broken":
            self.give_up(f"its @example could not be run: {verdict.reason}")

    def _end_if_satisfied(self) -> None:
        options, result = self._options, self.result
        failing = (each for each in self._findings.entries if each.status in ("new", "failing"))
        has_failed = any(not self._baseline or self._baseline.has_compared(f) for f in failing)
        self.is_over |= result.exhausted or (options.stop_at_first and has_failed)
        if options.runs is not None:
            self.is_over |= is_spent(options.runs, result.executions, result.attempts)
