"""Decides whether an input that has run joins the corpus."""

from collections.abc import Callable

from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.choices.tape import Choice
from fuzzbridge.search.corpus import Corpus
from fuzzbridge.search.feedback import Gain
from fuzzbridge.search.feedbacks.branches import Branches
from fuzzbridge.search.feedbacks.counts import Maxima, Ranges
from fuzzbridge.search.objective import FailureSink
from fuzzbridge.search.runner import Runner, is_oversized
from fuzzbridge.search.survey import Survey
from fuzzbridge.search.trial import Execution, Trial, Trials


class Admission:
    def __init__(
        self, corpus: Corpus, runner: Runner, objective: FailureSink, survey: Survey
    ) -> None:
        self.corpus, self.runner, self._objective = corpus, runner, objective
        self._survey = survey
        self.on_entry: Callable[[Execution, list[Gain]], None] = lambda execution, gains: None
        self.admits_rejected = False
        """Nothing is instrumented yet if the simplest input is held back by the crash filter."""
        self.has_seen_test = False
        """Until an input is valid, only the code of strategies can have been discovered."""

    def consider(self, trial: Trial, execution: Execution, *, stored: bool = False) -> Trials:
        """Each trial repeats the input. A `stored` one has been through this before."""
        corpus, runner = self.corpus, self.runner
        choices = trial.choices if execution.record is None else execution.record.choices
        if not self.passes(trial, execution):
            if runner.is_tripped():
                runner.instrument()
            return
        has_woken = (trial.discovers or runner.is_tripped()) and runner.instrument()
        gains = [] if has_woken else corpus.gains(execution, stored=stored)
        if execution.outcome is None:
            is_first, self.has_seen_test = not self.has_seen_test, True
        else:
            is_first = self.admits_rejected and not corpus.scheduler.entries
        if not (gains or has_woken or is_first):
            return
        again = execution
        if has_woken or is_first or any(type(gain.feedback) is Branches for gain in gains):
            # New code may call code that is not yet instrumented, and that in turn more.
            runner.executor.notice_random()
            repeat = Trial(choices, traced=True, recorded=True, discovers=True)
            while True:
                again = yield repeat
                if not self.passes(repeat, again):
                    return
                if not runner.instrument():
                    break
                has_woken = True
        elif not stored:
            # In a large program, an input that only loops more seldom has new operands.
            is_minor = corpus.is_large and all(
                isinstance(g.feedback, Ranges | Maxima) for g in gains
            )
            again = yield (repeat := Trial(choices, traced=not is_minor, recorded=True))
            if not self.passes(repeat, again):
                return
        if again is not execution:
            gains = self._confirmed(gains, again) + (
                corpus.gains(again, stored=stored) if has_woken or not trial.traced else []
            )
        self._add(choices if again.record is None else again.record.choices, again, gains, stored)
        execution.worth = again.worth

    def passes(self, trial: Trial, execution: Execution) -> bool:
        if execution.outcome is None or execution.outcome is REJECTED:
            return True
        self.runner.instrumenter.trace(False)
        choices = execution.record.choices if trial.invent and execution.record else trial.choices
        watched = trial.traced or trial.discovers
        self._survey.note_failure(choices := assemble(choices), execution.counts)
        self._objective.consider(choices, execution.outcome, watched=watched)
        return False

    def _confirmed(self, gains: list[Gain], again: Execution) -> list[Gain]:
        shown = self.corpus.shown_by(again, gains)
        if len(shown) < len(gains):
            self.corpus.mask(set(gains).difference(shown))
        return shown

    def _add(
        self, choices: list[Choice], execution: Execution, gains: list[Gain], stored: bool
    ) -> None:
        corpus = self.corpus
        if (gains or not corpus.scheduler.entries) and not is_oversized(choices):
            born = 0 if stored else self.runner.progress.attempts
            self.on_entry(execution, gains)
            entry = corpus.add(choices, execution, gains, born)
            entry.is_stored = stored
            if stored or self.runner.plan.wary:
                # Trimming has been done, or would walk into the crash.
                entry.record = None
