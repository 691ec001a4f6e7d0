"""New inputs. Coverage gives no reward for large numbers or odd text, so they must keep coming."""

from fuzzbridge.choices.tape import Choice
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.stages.mutation import burst
from fuzzbridge.search.trial import Trial, Trials


class Generation(Stage):
    # It has a head start, since the simplest input is a poor parent.
    share, delay, stamina = 3.5, -0.08, 1.0

    def trials(self) -> Trials:
        context, fresh, scheduler = self.context, self.context.fresh, self.corpus.scheduler
        prefix: list[Choice] = []
        if scheduler.entries and context.random() < 0.25:
            choices = scheduler.pick().choices
            prefix = choices[: int(context.random() * len(choices))]
        if context.random() < 0.25:
            yield Trial(prefix, invent=fresh.long_inventor(int(32 * 8 ** context.random())))
        inventor = fresh.swarm_inventor if context.random() < 0.5 else fresh.inventor
        execution = yield Trial(prefix, invent=inventor(int(8 * 16 ** context.random() ** 1.5)))
        if parent := parent_from(execution):
            # Drawing is slow, so as time goes by each new input is put to more use.
            use = min(1 + 30 * self.spent, 1 + 160 / (4 + len(parent.choices)))
            count = int(16 ** context.random() * use) - 1
            yield from burst(context, parent, count)


class HypothesisGeneration(Stage):
    """Inputs as the test's own run would make them, so that we miss nothing that it would find."""

    share, delay, stamina, is_repeatable = 0.1, 1.0, 1.0, False

    def trials(self) -> Trials:
        yield Trial([], invent=self.context.fresh.generator)
