"""Mutates what the test has decoded from its input, and follows comparisons back through that."""

from fuzzbridge.mutate.decoded import distinct, recode
from fuzzbridge.search.stages.comparisons import Comparisons
from fuzzbridge.search.trial import Trial, Trials


class Decoding(Comparisons):
    share = 1.2

    def trials(self) -> Trials:
        context, parent = self.context, (yield from self.next_parent())
        if parent is None or not (parent.decodings and parent.texts):
            return
        if not (decodings := distinct(parent.decodings)):
            return
        parent.decodings = decodings
        goals = self.goals.choose(parent.comparisons, count := self.afford(16), self.eagerness())
        for comparison in [*(goal for goal, _ in goals), *[None] * (count // 2 + 1)]:
            if choices := recode(context, parent, context.pick(parent.decodings), comparison):
                yield Trial(choices, traced=len(parent.comparisons) < 100)
