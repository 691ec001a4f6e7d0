"""Adds one step at the end of a sequence, where a state that was hard to reach goes on."""

from fuzzbridge.bridge.executor import Invent
from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate import fields, structure
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_STEP = 16
_REPEATED, _LONGEST_REPEATED = 0.3, 150
_DRAWS, _TRIALS = 100, 32


class Extension(Stage):
    share = 1.2

    def trials(self) -> Trials:
        if (parent := (yield from self.next_parent())) is None or not parent.collections:
            return
        tried: list[list[Choice]] = []
        trials = self.afford(_TRIALS)
        # Where there are few different steps, this tries them all.
        for _ in range(self.afford(_DRAWS)):
            if (trial := longer(self.context, parent)) and trial.choices not in tried:
                tried += [trial.choices] * (trial.invent is None)
                yield trial
                if (trials := trials - 1) == 0:
                    return


def longer(context: MutationContext, parent: Parent) -> Trial | None:
    choices = parent.choices
    span = structure.collection_of(context, parent, grows=1, holds=0)
    if span is None or (series := span.series) is None:
        if not parent.texts:
            return None
        at = context.pick(parent.texts)
        text, fresh = as_text(choices[at]), context.fresh
        if context.random() < 0.5:
            text += fields.separator(fresh, text) + fields.word(fresh, None)
        else:
            text += fresh.character(None) * context.pick((1, 1, 4, 16))
        return Trial([*choices[:at], text, *choices[at + 1 :]], traced=True)
    end, roll = span.cuts[-1], context.random()
    donor = context.pick(context.donors)
    cuts = context.pick(donor.by_label[span.label]).cuts if span.label in donor.by_label else []
    if roll < 0.25 and len(span.cuts) > 1:
        # What led here may lead further.
        added = parent.elements(context.pick(span.cuts[:-1]), end)
    elif series.element is not None:
        invent = structure.inventor_for(context, parent)
        added = [series.marker, *(context.generate(series.element, invent) or ())]
    elif roll < 0.5 and len(cuts) > 1:
        at = int(context.random() * (len(cuts) - 1))
        added = donor.elements(cuts[at], cuts[at + 1])
    else:
        # A machine's steps can only be drawn as it runs.
        invent = context.fresh.inventor(_STEP)
        return Trial([*choices[:end], series.marker], traced=True, invent=_one_step(invent))
    # A state that has gone wrong may show only as it is drained, or after more rounds.
    if context.random() < _REPEATED and len(added) < _LONGEST_REPEATED:
        times = 2 + int(
            context.random() * min(len(span.cuts), _LONGEST_REPEATED / (1 + len(added)))
        )
        return Trial([*choices[:end], *added * times, *choices[end:]])
    return Trial([*choices[:end], *added, *choices[end:]], traced=True)


def _one_step(invent: Invent) -> Invent:
    """The flag between two steps is the only one whose simplest value is true."""
    return lambda domain: domain.simplest is True or invent(domain)
