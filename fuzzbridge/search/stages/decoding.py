"""Mutates what the test has decoded from its input, and follows comparisons back through that."""

from fuzzbridge.mutate.decoded import distinct, recode
from fuzzbridge.search.stages.comparisons import Comparisons
from fuzzbridge.search.trial import Trial, Trials


class Decoding(Comparisons):
    share = 3.0

    def trials(self) -> Trials:
        context, parent = self.context, (yield from self.next_parent())
        if parent is None or not (parent.decodings and parent.texts):
            return
        decodings, inner = distinct(parent.decodings)
        if not decodings:
            return
        parent.decodings = decodings
        goals = self.goals.choose(self.entry, parent.comparisons, self.afford(24))
        for comparison in [*(goal for goal, _ in goals), *[None] * int(4 + 32 * self.entry.worth)]:
            # A change to an outer layer mostly spoils what the next decoder reads.
            decoding = context.pick(inner if context.random() < 0.85 else decodings)
            if choices := recode(context, parent, decoding, comparison):
                yield Trial(choices, traced=len(parent.comparisons) < 100)
