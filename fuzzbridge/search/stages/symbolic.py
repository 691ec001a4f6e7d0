"""Asks CrossHair's solver for new paths, once the other stages are stuck at a comparison."""

from functools import cached_property

from fuzzbridge.bridge import symbolic
from fuzzbridge.search.feedbacks.nearness import Nearness
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_CALM = 2.0
_FIRST_SECONDS, _LATER_SHARE = 3.5, 0.05
_IMPORT = 1.0
_SMALL_PROGRAM = 100


class Symbolic(Stage):
    share, delay, stamina, is_repeatable = 10.0, _CALM, 1.0, False

    @cached_property
    def _explorer(self) -> symbolic.Explorer:
        return symbolic.Explorer()

    def trials(self) -> Trials:
        runner, explorer = self.runner, self._explorer
        # The solver gives up by the clock, so a seed would not repeat a run.
        is_wanted = runner.plan.solves and runner.is_timed and not runner.plan.fatal
        self.is_over = explorer.is_over or not (is_wanted and symbolic.is_available())
        self.is_over |= runner.executor.is_machine
        if self.is_over or not self._is_stuck():
            return
        if self.context.random() < 0.1:
            explorer.starts.append(self.corpus.scheduler.pick().choices)
        yield Trial([], invent=explorer)
        counts = runner.instrumenter.counters.live.tobytes()
        is_new = explorer.has_failed or self.corpus.coverage.is_new(counts)
        if is_new and (choices := explorer.realize()):
            yield Trial(choices, traced=True)

    def _is_stuck(self) -> bool:
        corpus, runner = self.corpus, self.runner
        branches, seconds = runner.instrumenter.counters.count, runner.seconds
        # It seldom gets through a large program, so there it has only its small share.
        allowance = _FIRST_SECONDS * (branches < _SMALL_PROGRAM) + _LATER_SHARE * seconds
        if not _CALM < seconds < runner.end - _IMPORT or self.spent + _IMPORT > allowance:
            return False
        nearness = corpus.feedback(Nearness)
        is_calm = runner.progress.attempts > 2 * corpus.last_branch
        return is_calm and len(corpus.coverage.rare) > 1 and bool(nearness and nearness.best)
