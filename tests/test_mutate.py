"""What operators make. None may raise, whatever the input and the operands."""

import datetime
import math
import random
import re

import pytest
from given_state import state_for
from hypothesis import given, settings
from hypothesis import strategies as st
from test_bridge_decoder import composed

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices import tape
from fuzzbridge.instrument import operands, sites
from fuzzbridge.instrument.constants import Constants
from fuzzbridge.mutate import hints, patterns
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.dictionary import Dictionary
from fuzzbridge.mutate.generation import Generation
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent

SCALARS = [0, 1, -1, 3, 300, 10**400, -(2**70), 0.0, 1.0, 2.5, 1e308, math.inf, math.nan]
SCALARS += ["", "a", "İ\ud800", "(", b"", b"\0\xff", re.compile("a|(b)+\\1"), re.compile(b"[^a]")]
OPERANDS = [*SCALARS, None, True, object(), (), [None, (1, "a")], {"a": 1}, {2, b"x"}, range(9**99)]


def comparisons(rng, choices):
    operands.log.clear()
    for serial in range(12):
        test = rng.choice([test for test in sites.Test if test is not sites.Test.MATCH])
        for position in range(rng.choice([2, 3])):
            operand = rng.choice(choices if choices and rng.random() < 0.4 else OPERANDS)
            operands.log[sites.site_number(serial % 4, test) + position].append(operand)
    return operands.Trace(Constants(lambda _: None)).comparisons()


@pytest.mark.parametrize("seed", range(3))
def test_every_mutant_is_a_sequence_of_choices_that_decodes(seed):
    rng, dictionary, distinct = (
        random.Random(seed),
        Dictionary(),
        set(),
    )
    for value in SCALARS:
        dictionary.learn(value)
    leaves = st.integers() | st.floats() | st.binary() | st.dates() | st.datetimes()
    for _ in range(25):
        strategy = st.tuples(composed(rng, 2), st.lists(leaves))
        executor = Executor(state_for(strategy, lambda value: None))
        context = MutationContext(Generation(rng, dictionary), executor.generate)
        with executor.active():
            record = executor.record([], invent=context.fresh.inventor(30))[0]
            for _ in range(12):
                parent = Parent(record, comparisons(rng, record.choices))
                context.donors.append(parent)
                mutants = [mutate(context, parent) for _ in range(25)]
                for comparison in parent.comparisons:
                    mutants.append(parent.choices.copy())
                    hints.follow(context, parent, mutants[-1], comparison)
                assert all(isinstance(choice, tape.Choice) for m in mutants for choice in m)
                distinct.update(map(tape.encode, mutants))
                record = executor.record(min(rng.sample(mutants, 2), key=len))[0]
    assert len(distinct) > 3000


def mutants_of(strategy, choices, count):
    values = []
    executor = Executor(state_for(strategy, values.append))
    context = MutationContext(Generation(random.Random(0), Dictionary()), executor.generate)
    with executor.active():
        parent = Parent(executor.record(choices)[0])
        for _ in range(count):
            executor.run(mutate(context, parent))
    return values


def test_a_copy_takes_another_type_between_twins_and_the_rest_keeps_in_step():
    rows = st.lists(st.tuples(st.booleans() | st.integers(), st.text()))
    shown = map(repr, mutants_of(rows, [True, 1, 1, "kept", False], 2000))
    assert "[(1, 'kept'), (True, 'kept'), (1, 'kept')]" in shown


def test_two_dates_move_to_both_ends_of_one_year():
    pairs = mutants_of(st.tuples(st.dates(), st.dates()), [2011, 6, 9, 2011, 6, 20], 2000)
    spans = [abs(end - start) for start, end in pairs if start.year == end.year == 2011]
    assert max(spans) > datetime.timedelta(350)


@settings(derandomize=True, database=None, max_examples=50, deadline=None)
@given(
    st.sampled_from([r"\d{2,4}-[^\s,]+", r"(?i)(ab|c)*[x-z]?\1?\.", r"(?P<q>['\"])\w*(?P=q)"]),
    st.randoms(use_true_random=True),
)
def test_samples_of_a_pattern_match_it(pattern, rng):
    assert re.fullmatch(pattern, patterns.sample(re.compile(pattern), rng.random))
