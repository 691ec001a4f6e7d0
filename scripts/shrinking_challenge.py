"""Print the shrinking challenge as a Markdown table, beside Hypothesis's shrinker alone.

The cases are those of github.com/jlink/shrinking-challenge. Both shrinkers get the same starts.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from statistics import median

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.core import StateForActualGivenExecution, Stuff
from hypothesis.internal.conjecture.data import ConjectureData

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.search.shrinking import minimize


@dataclass
class Case:
    strategy: st.SearchStrategy
    fails: Callable[[object], bool]
    is_minimum: Callable[[object], bool]
    propose: Callable[[Random], list] | None = None
    """Makes the choices of a start, where generation would too seldom find one."""


def one_of(*minima):
    return lambda value: value in minima


def wrapped_sum(numbers):
    return (sum(numbers) + 2**15) % 2**16 - 2**15


def still_there(pair):
    items, item = list(pair[0]), pair[1]
    items.remove(item)
    return item in items


def with_a_duplicate(random):
    items = [random.randrange(-(2**32), 2**32) for _ in range(random.randrange(1, 20))]
    items.insert(place := random.randrange(len(items)), random.choice(items))
    return [*(choice for item in items for choice in (True, item)), False, place]


def has_literal_zero_divisor(node):
    if isinstance(node, int):
        return False
    return (node[0] == "/" and node[2] == 0) or any(map(has_literal_zero_divisor, node[1:]))


def evaluate(node):
    if isinstance(node, int):
        return node
    left, right = evaluate(node[1]), evaluate(node[2])
    return left + right if node[0] == "+" else left // right


def divides_by_zero(node):
    assume(not has_literal_zero_divisor(node))
    try:
        evaluate(node)
    except ZeroDivisionError:
        return True
    return False


def difference(gaps, minimum):
    def propose(random):
        first = random.randrange(10, 2 ** random.randrange(5, 64))
        return [first, first + random.choice(gaps) * random.choice((1, -1))]

    return Case(
        st.tuples(st.integers(min_value=1), st.integers(min_value=1)),
        lambda pair: pair[0] >= 10 and abs(pair[0] - pair[1]) in gaps,
        one_of(minimum),
        propose,
    )


integer_lists = st.lists(st.integers())
bounded = st.lists(st.integers(-(2**15), 2**15 - 1)).filter(lambda items: wrapped_sum(items) < 256)
expressions = st.deferred(
    lambda: (
        st.integers()
        | st.tuples(st.just("+"), expressions, expressions)
        | st.tuples(st.just("/"), expressions, expressions)
    )
)

CASES = {
    "reverse": Case(integer_lists, lambda items: items != items[::-1], one_of([0, 1])),
    "lengthlist": Case(
        st.integers(1, 100).flatmap(
            lambda size: st.lists(st.integers(0, 1000), min_size=size, max_size=size)
        ),
        lambda items: max(items) >= 900,
        one_of([900]),
    ),
    "distinct": Case(
        integer_lists, lambda items: len(set(items)) >= 3, one_of([0, 1, -1], [0, 1, 2])
    ),
    "large union list": Case(
        st.lists(integer_lists),
        lambda lists: len(set().union(*lists)) >= 5,
        one_of([[0, 1, -1, 2, -2]]),
    ),
    "nested lists": Case(
        st.lists(integer_lists), lambda lists: sum(map(len, lists)) > 10, one_of([[0] * 11])
    ),
    "deletion": Case(
        st.lists(st.integers(), min_size=1).flatmap(
            lambda items: st.tuples(st.just(items), st.sampled_from(items))
        ),
        still_there,
        one_of(([0, 0], 0)),
        with_a_duplicate,
    ),
    "difference 0": difference([0], (10, 10)),
    "difference 1 to 4": difference([1, 2, 3, 4], (10, 6)),
    "difference 1": difference([1], (10, 9)),
    "bound5": Case(
        st.tuples(*[bounded] * 5),
        lambda lists: wrapped_sum(item for items in lists for item in items) >= 1280,
        lambda lists: sorted(lists) == [[], [], [], [-32768], [-1]],
    ),
    "calculator": Case(expressions, divides_by_zero, one_of(("/", 0, ("+", 0, 0)))),
}


class Trial:
    """One case as a Hypothesis test, with a count of its calls."""

    def __init__(self, case):
        self.case, self.calls, self.value = case, 0, None

        @given(value=case.strategy)
        def test(value):
            self.calls, self.value = self.calls + 1, value
            assert not case.fails(value)

        stuff = Stuff(selfy=None, args=(), kwargs={}, given_kwargs={"value": case.strategy})
        self.state = StateForActualGivenExecution(
            stuff, test.hypothesis.inner_test, settings(database=None), Random(0), test
        )
        reference.prepare(self.state)

    def starts(self, count):
        random, found = Random(0), {}
        while len(found) < count:
            if self.case.propose:
                data = ConjectureData.for_choices(self.case.propose(random))
            else:
                data = ConjectureData(random=random)
            choices, outcome = reference.execute_on(self.state, data)
            if is_failure(outcome):
                found[repr(self.value)] = choices
        return list(found.values())

    def with_fuzzbridge(self, start):
        executor = Executor(self.state)
        with executor.active():
            return minimize(executor, start, is_failure, before=allow, on_gain=lambda _: None)

    def with_hypothesis(self, start):
        return reference.shrink(
            self.state, start, before=allow, judge=lambda _, outcome: is_failure(outcome)
        )

    def value_of(self, choices):
        assert is_failure(reference.execute(self.state, choices)[1])
        return self.value


def allow(_candidate):
    return True


def is_failure(outcome):
    return isinstance(outcome, AssertionError)


def measure(trial, shrinker, starts):
    """The cells of one row: minima reached, commonest result, median evaluations and time."""
    values, calls, seconds = [], [], []
    for start in starts:
        trial.calls, began = 0, time.perf_counter()
        choices = shrinker(start)
        seconds.append(time.perf_counter() - began)
        calls.append(trial.calls)
        values.append(trial.value_of(choices))
    results = Counter(map(repr, values))
    return [
        f"{sum(map(trial.case.is_minimum, values))}/{len(starts)}",
        f"`{results.most_common(1)[0][0]}`",
        str(len(results)),
        f"{median(calls):.0f}",
        f"{1000 * median(seconds):.0f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=20, help="failing starts for each case")
    parser.add_argument("--case", action="append", choices=CASES, help="default: all")
    options = parser.parse_args()
    print(
        "| Case | Shrinker | At the minimum | Commonest result | Different results "
        "| Median evaluations | Median ms |\n|---|---|--:|---|--:|--:|--:|"
    )
    for name in options.case or CASES:
        trial = Trial(CASES[name])
        starts = trial.starts(options.starts)
        shrinkers = {"fuzzbridge": trial.with_fuzzbridge, "Hypothesis": trial.with_hypothesis}
        for label, shrinker in shrinkers.items():
            print(
                "|", " | ".join([name, label, *measure(trial, shrinker, starts)]), "|", flush=True
            )


if __name__ == "__main__":
    main()
