"""Makes a parent of a corpus entry: trims it, and traces it."""

from collections import Counter
from collections.abc import Generator
from dataclasses import replace

from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate import trimming
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.corpus import Corpus
from fuzzbridge.search.feedback import Gain
from fuzzbridge.search.scheduler import CorpusEntry
from fuzzbridge.search.trial import Execution, Trial, Trials, size_of

_LEAST_WORTH = 0.12
_WORTHY = 0.5
_FEWEST_MISSES, _MOST_MISSES = 2, 10
_MOST_TRIMS = 48


def prepare(corpus: Corpus, context: MutationContext, entry: CorpusEntry) -> Trials:
    if entry.record is not None and entry.features and entry.worth >= _LEAST_WORTH:
        record, entry.record = entry.record, None
        yield from _trim(corpus, context, entry, record)
    entry.record = None
    execution = yield Trial(entry.choices, traced=True, recorded=True)
    if entry.parent is None and (parent := parent_from(execution)) is not None:
        entry.parent = parent
        corpus.measure(entry, execution)
        corpus.donate(parent)


def parent_from(execution: Execution) -> Parent | None:
    if execution.record is None or not execution.passed:
        return None
    if (trace := execution.trace) is None:
        return Parent(execution.record)
    return Parent(execution.record, trace.comparisons(), trace.calls(), trace.hits())


def _trim(corpus: Corpus, context: MutationContext, entry: CorpusEntry, record: Record) -> Trials:
    """A smaller input is quicker, and ends where the next step must go."""
    feedback = max(entry.features, key=lambda each: each.worth)
    wanted = [Gain(feedback, each, feedback.best[each].score) for each in entry.features[feedback]]

    def holds(choices: list[Choice]) -> Generator[Trial, Execution, bool]:
        nonlocal record
        execution = yield Trial(choices, traced=feedback.reads == "trace", recorded=True)
        if execution.record is None or not execution.passed:
            return False
        is_smaller = size_of(execution.record.choices) < size_of(record.choices)
        if is_smaller and len(corpus.shown_by(execution, wanted)) == len(wanted):
            record = execution.record
            return True
        return False

    size, beginning = trimming.beginnings(record)
    too_few, step = -1, 1
    while size - too_few > 1:
        # The end itself is tried first, since most new inputs need all that they have.
        count = max(size - step, (size + too_few) // 2)
        if (yield from holds(beginning(count))):
            size, step = count, size
        else:
            too_few = count
    misses = 0
    for _ in range(_MOST_TRIMS):
        # A comparison is hard to turn where many choices could be its operands.
        patience = min(size_of(record.choices) // 4, _MOST_MISSES) * (entry.worth >= _WORTHY)
        if misses >= max(patience, _FEWEST_MISSES):
            break
        if (candidate := trimming.smaller(context, record, misses)) is None:
            break
        misses = 0 if (yield from holds(candidate)) else misses + 1
    if record.choices is not entry.choices:
        _split(corpus, entry, feedback, record.choices)


def _split(corpus: Corpus, entry: CorpusEntry, kept: object, choices: list[Choice]) -> None:
    """The untrimmed input becomes another entry, for the lesser features that it holds."""
    lesser = {each: list(held) for each, held in entry.features.items() if each is not kept}
    if lesser:
        rest = replace(entry, features={}, owned=0, picks=0, visits=Counter())
        for feedback, features in lesser.items():
            for feature in features:
                feedback.award(feature, feedback.best[feature].score, rest)
        corpus.enter(rest, max(feedback.worth for feedback in lesser) / 2)
    entry.choices, entry.is_stored = choices, False
