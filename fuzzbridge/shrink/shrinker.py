"""Runs the passes until none of them gains."""

import math
from collections.abc import Callable

from fuzzbridge.choices.record import Record
from fuzzbridge.shrink import deletion, related_numbers, related_texts, reorder, spans, values
from fuzzbridge.shrink.order import sort_key
from fuzzbridge.shrink.search import Attempt, Pass, Search

__all__ = ["shrink", "sort_key"]

_STRUCTURE: list[Pass] = [
    deletion.drop_discards,
    spans.promote_descendants,
    deletion.delete_elements,
    deletion.delete_unstructured,
    spans.simplify_all_alike,
    spans.simplify_spans,
    values.zero_leaves,
]
_SHAPE: list[Pass] = [spans.simplify_twins, reorder.swap_columns, reorder.sort_elements]
_VALUES: list[Pass] = [
    values.shorten_texts,
    values.zero_settings,
    related_numbers.shift_clusters,
    values.lower_numbers,
    related_texts.lower_spelled_numbers,
    related_texts.delete_shared_characters,
    related_texts.delete_common_parts,
    values.simplify_characters,
]
_LONG_SHOTS: list[Pass] = [
    deletion.delete_counted,
    deletion.delete_runs,
    deletion.delete_repeats,
    spans.switch_branches,
    spans.switch_twins,
    related_numbers.round_off_clusters,
    related_numbers.move_pairs,
    deletion.delete_and_mend,
    deletion.delete_element_pairs,
    reorder.swap_values,
    deletion.delete_and_swap,
    related_texts.lower_shared_characters,
    values.polish_texts,
    values.round_off_numbers,
]

_PATIENCE = 2000
_QUICK_PATIENCE = 60
_QUICK_BUDGET = 400


def shrink(
    start: Record,
    attempt: Attempt,
    *,
    on_gain: Callable[[Record], None] = lambda _: None,
    thorough: bool = True,
) -> Record:
    """The simplest record found that still shows the bug.

    `attempt` returns the record of a candidate that shows it, or None. It may raise to end the
    search: `on_gain` has heard of every gain by then. Without `thorough`, a few hundred attempts
    settle the shape of the value and leave the rest as it is.
    """
    if thorough:
        search = Search(start, attempt, on_gain, patience=_PATIENCE, budget=math.inf)
        later = [*_SHAPE, *_VALUES, *_LONG_SHOTS]
    else:
        search = Search(start, attempt, on_gain, patience=_QUICK_PATIENCE, budget=_QUICK_BUDGET)
        later = _SHAPE
    while True:
        # Whatever makes the record shorter makes every later pass cheaper.
        length = math.inf
        while len(search.best.choices) < length:
            length, settled = len(search.best.choices), search.best
            search.run(_STRUCTURE)
        for shrink_pass in later:
            search.run([shrink_pass])
            if len(search.best.choices) < length:
                break
        if search.best is settled:
            return settled
