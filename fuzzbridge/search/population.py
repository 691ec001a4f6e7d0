"""A corpus, with the stages that add to it."""

from collections.abc import Iterable
from functools import cached_property

from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.search.admission import Admission
from fuzzbridge.search.crash_filter import CrashFilter
from fuzzbridge.search.shares import Shares
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Execution, Trial, Trials

_QUANTUM = 0.002
_LEAST_PATIENCE = 0.15


class Population:
    def __init__(
        self, admission: Admission, context: MutationContext, kinds: Iterable[type[Stage]]
    ) -> None:
        self.admission, self.corpus, self._runner = admission, admission.corpus, admission.runner
        self.stages = [kind(self.corpus, context, self._runner) for kind in kinds]
        self.effort = self._effort_at_news = 0.0
        self.last: tuple[Trial, Execution] | None = None
        """Of its latest turn."""

    @cached_property
    def _shares(self) -> Shares:
        return Shares(self.stages)

    def is_stalled(self, patience: int = 1) -> bool:
        """Whether it has gone without news for longer than it took to get so far."""
        return self.effort > 2 * self._effort_at_news + patience * _LEAST_PATIENCE

    def take_turn(self, crash_filter: CrashFilter) -> Trials:
        """A few milliseconds of the stage that is due."""
        runner, admission, shares = self._runner, self.admission, self._shares
        is_new, is_tripped = self.corpus.coverage.is_new, runner.is_tripped
        account, started, news = shares.next(), runner.effort(), self.corpus.news
        turn, trial = account.resume(started)
        is_idle, worth, runner.until = trial is None, 0.0, started + _QUANTUM
        last = None
        while trial is not None and runner.spent < runner.until:
            if crash_filter.any and (trial := crash_filter.vet(trial)) is None:
                execution = Execution(REJECTED, b"")
                runner.spent += _QUANTUM / 256
            else:
                execution = yield (last := trial)
                # Nearly every input ends here.
                if (
                    execution.outcome is not None
                    or (trial.traced and not trial.is_probe)
                    or trial.discovers
                    or execution.observed
                    or is_tripped()
                    or is_new(execution.counts)
                    or not admission.has_seen_test
                ):
                    yield from admission.consider(trial, execution)
                    worth += execution.worth
            try:
                trial = turn.send(execution)
            except StopIteration:
                trial = None
        account.waiting, self.last = trial, None if last is None else (last, execution)
        shares.charge(account, effort := runner.effort() - started, worth, is_idle=is_idle)
        self.effort += effort
        if self.corpus.news > news:
            self._effort_at_news = self.effort
