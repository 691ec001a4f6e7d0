"""Keeps each lane busy: replaying saved findings, searching, and judging what turns up."""

import itertools
import time
from typing import TYPE_CHECKING

from fuzzbridge import limits
from fuzzbridge.campaign import rota
from fuzzbridge.campaign.bookkeeping import Bookkeeper
from fuzzbridge.campaign.focus import Focus
from fuzzbridge.campaign.lane import Lane
from fuzzbridge.campaign.options import Options
from fuzzbridge.campaign.reporter import Reporter
from fuzzbridge.campaign.schedule import FIRST_TURN, Schedule, Share
from fuzzbridge.campaign.target_state import TargetState
from fuzzbridge.findings.results import RunResult
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.ledger import Account
from fuzzbridge.targets.collection import Target
from fuzzbridge.triage.allowance import Allowance
from fuzzbridge.triage.baseline import Baseline
from fuzzbridge.triage.inquiry import Cause, Inquiry
from fuzzbridge.triage.triage import Triage
from fuzzbridge.triage.verdicts import Judge
from fuzzbridge.workers.pool import Pool, Result, Routine

if TYPE_CHECKING:
    from fuzzbridge.workers.cluster.remote import Cluster

_TRIAGE_GRACE = 6.0
"""Past the budget, for what was found at its end. The start of a clean process comes on top."""
_STARTS_FOR_LATE_FAILURE = 12
_MOST_CALLS = 100


class Campaign:
    def __init__(
        self,
        pool: Pool,
        corpus: Corpus,
        options: Options,
        result: RunResult,
        reporter: Reporter,
        cores: int,
    ) -> None:
        self._pool, self._corpus, self._options = pool, corpus, options
        self._result, self._reporter = result, reporter
        self._books, change = Bookkeeper(corpus, is_timed=options.runs is None), options.change
        self.focus = Focus(change, options.settings.root) if change else None
        self._baseline = Baseline(change, pool.scratch / "base") if change else None
        self.schedule: Schedule[TargetState] = Schedule(
            options.deadline,
            cores,
            counts_runs=options.runs is not None,
            has_focus=bool(self.focus and self.focus.aims),
        )
        self._allowance = Allowance(
            options.settings.time * cores,
            lambda own: any(state.target.id != own for state in self.schedule.wanting()),
        )
        self._states: dict[str, TargetState] = {}
        self._triages: dict[str, Triage] = {}
        self._cluster: Cluster | None = None
        self._lanes, self._free_cores, self._set_up_seconds = 0, cores, 0.0

    def use(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._result.jobs = self.schedule.jobs = cluster.size()

    def add(self, targets: list[Target]) -> None:
        options, earlier, jobs = self._options, self._books.earlier, max(self._result.jobs, 1)
        for target in targets:
            state = self._states[target.id] = TargetState(
                target,
                self._corpus.target(target.id),
                options,
                self._reporter.finding,
                self._allowance,
                jobs=jobs,
                is_new=target.id not in earlier,
                focus=self.focus,
                baseline=self._baseline,
            )
            self._triages[target.id] = state.triage
            self._result.targets.append(state.result)
        accounts = {target.id: earlier.get(target.id, Account()) for target in targets}
        if self.focus is not None and self.focus.aims:
            ranks = {each: self.focus.rank(each, account) for each, account in accounts.items()}
        else:
            ranks = rota.ranks(accounts, options.settings.root)
        is_short = len(targets) * 2 * FIRST_TURN > options.settings.time * jobs
        for each in rota.in_order(ranks, accounts, options.seed if is_short else None):
            overhead, gain_rate = accounts[each].overhead, accounts[each].gain_rate
            share = Share(ranks[each], overhead=overhead, gain_rate=gain_rate)
            self.schedule.add(self._states[each], share)

    def run(self, lanes: list[Lane]) -> None:
        unready = [state for state in self._states.values() if not state.is_ready]
        self._saved = iter([state for state in unready if not state.is_serial])
        self._saved_serial = [state for state in unready if state.is_serial]
        self._pool.on_poll, self._lanes = self._on_poll, len(lanes)
        self._reporter.begin(self._result)
        try:
            self._on_poll()
            self._pool.run([self._work(lane) for lane in lanes])
        finally:
            self._pool.on_poll = lambda: None
            self._reporter.end()

    def close(self) -> None:
        """What is left to be replayed on the merge base has no deadline, or it would be red."""
        pool = self._pool

        def settle() -> Routine[None]:
            for state in self._states.values():
                judge = Judge(pool, state.limits, make_room=pool.settle, serial=state.is_serial)
                yield from state.settle(judge)
                yield from judge.leave()

        try:
            pool.finish(settle())
        finally:
            for state in self._states.values():
                state.close(Judge(pool, state.limits))
        self._books.save()

    def _on_poll(self) -> None:
        self._result.seconds = time.monotonic() - self._options.started
        self._reporter.progress()
        if (cluster := self._cluster) is not None:
            size = cluster.size()
            self._result.jobs = max(self._result.jobs, size)
            # A cluster without workers may grow once it has tasks.
            self.schedule.jobs = max(size, 1)
            while self._lanes < self.schedule.jobs and self.schedule.is_wanted():
                self._lanes += 1
                self._pool.add(self._work(Lane(self._pool, cluster.start, is_local=False)))

    def _work(self, lane: Lane) -> Routine[None]:
        schedule = self.schedule
        serial, self._saved_serial = self._saved_serial, []
        if serial:
            schedule.serial_lane = lane
        for state in itertools.chain(serial, self._saved):
            judge = self._judge(state, lane)
            yield from self._on_a_core(judge, state.replay_saved(judge, lane))
        while self._lanes <= schedule.jobs and schedule.is_wanted():
            if (taken := schedule.take(lane, lane.path)) is None:
                yield None
            else:
                yield from self._turn(lane, *taken)
        self._lanes -= 1
        yield from lane.retire()
        schedule.release(lane)
        yield from self._judge_late(lane)
        for state in self._states.values():
            if state.triage.unshrunk and not (schedule.interrupted or schedule.is_wanted()):
                judge = self._judge(state, lane)
                # The process that checks the result comes on top.
                end = self._options.deadline + limits.OVERTIME + 2 * self._pool.start_seconds
                judge.deadline = min(judge.deadline, end)
                yield from self._on_a_core(judge, state.triage.finish_shrinking(judge))

    def _turn(self, lane: Lane, state: TargetState, seconds: float) -> Routine[None]:
        started = time.monotonic()
        turn = yield from state.search(lane, seconds, lambda: not self.schedule.interrupted)
        set_up = turn.result.set_up_seconds
        self._set_up_seconds = max(self._set_up_seconds, set_up)
        if state.target.is_caller:
            self._add_calls(state, turn.result.value or 0)
        judge = self._judge(state, lane)
        yield from self._on_a_core(judge, state.judge_turn(turn, judge, lane, self._triages))
        yield from self._judge_late(lane)
        elapsed = time.monotonic() - started
        # A slice's own seconds start once its corpus has been replayed.
        searched = min(turn.seconds, seconds)
        share = self.schedule.give_back(state, elapsed, searched, set_up, turn.gains)
        if not state.has_waited():
            self._books.note(state.target.id, state.result.seconds, share, state.reached)

    def _add_calls(self, state: TargetState, calls: int) -> None:
        later = map(state.target.for_call, range(2, min(calls, _MOST_CALLS) + 1))
        self.add([target for target in later if target.id not in self._states])
        remark = f"It calls {calls:,} properties. Only the first {_MOST_CALLS} are searched."
        if calls > _MOST_CALLS and remark not in state.result.remarks:
            state.result.remarks.append(remark)

    def _judge_late(self, lane: Lane) -> Routine[None]:
        while lane.late:
            failure, history, last = lane.late.pop(0)
            state = self._states[last]
            judge = self._judge(state, lane, _STARTS_FOR_LATE_FAILURE)
            inquiry = Inquiry(judge, self._triages).into_late_failure(failure, history, last)
            cause = yield from self._on_a_core(judge, inquiry)
            place = f" at {failure.location}" * bool(failure.location)
            what = f"{failure.type}{place}: {failure.message[:300]}"
            if cause is Cause.UNKNOWN:
                state.give_up(f"pytest failed it, and no input could be blamed. {what}")
            elif cause is Cause.OTHER_TARGETS:
                state.result.remarks.append(
                    f"In an order of tests that pytest does not use: {what}"
                )

    def _judge(self, state: TargetState, lane: Lane, starts: int = 1) -> Judge:
        grace = _TRIAGE_GRACE + starts * self._pool.start_seconds + self._set_up_seconds
        deadline = self._options.deadline + min(grace, _TRIAGE_GRACE + self._options.settings.time)
        return Judge(self._pool, state.limits, deadline, lane.retire, serial=state.is_serial)

    def _on_a_core(self, judge: Judge, routine: Routine[Result]) -> Routine[Result]:
        """A large cluster must not swamp this machine with confirming and shrinking."""
        while not self._free_cores:
            yield None
        self._free_cores -= 1
        result = yield from routine
        yield from judge.leave()
        self._free_cores += 1
        return result
