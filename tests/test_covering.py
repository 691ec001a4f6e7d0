from itertools import combinations, permutations, product

import covertable
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge.covering import covering_array, model
from fuzzbridge.errors import InternalError, UsageError

seeded = settings(derandomize=True, database=None, deadline=None)
BUILDS = {"system": ["linux", "macos", "windows"], "version": [11, 12, 13], "debug": [False, True]}


def held(rows, names, strength):
    return {
        tuple((name, row[name]) for name in chosen)
        for chosen in combinations(names, strength)
        for row in rows
    }


def flags(count):
    return {f"p{index}": [0, 1] for index in range(count)}


@pytest.mark.parametrize("names", list(permutations(BUILDS)))
def test_the_published_array_has_nine_rows(names):
    rows = covering_array({name: BUILDS[name] for name in names})
    assert len(rows) == 9
    assert len(held(rows, names, 2)) == 3 * 3 + 3 * 2 + 3 * 2


@settings(seeded, max_examples=60)
@given(st.lists(st.integers(1, 3), min_size=3, max_size=5), st.integers(1, 3), st.data())
def test_against_every_allowed_row(sizes, strength, data):
    parameters = dict(zip("abcde", map(range, sizes), strict=False))
    pairs = st.sets(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=4)
    not_ab, not_bc = data.draw(pairs), data.draw(pairs)
    group = tuple(data.draw(st.permutations(list(parameters)))[:3])
    options = {
        "strength": strength,
        "constraints": [lambda a, b: (a, b) not in not_ab, lambda c, b: (b, c) not in not_bc],
        "groups": {group: 3},
    }
    allowed = [
        dict(zip(parameters, row, strict=True))
        for row in product(*parameters.values())
        if row[:2] not in not_ab and row[1:3] not in not_bc
    ]
    if not allowed:
        with pytest.raises(UsageError, match="allow no row"):
            covering_array(parameters, **options)
        return
    rows = covering_array(parameters, **options)
    assert all(row in allowed for row in rows)
    assert held(rows, parameters, strength) == held(allowed, parameters, strength)
    assert held(rows, group, 3) == held(allowed, group, 3)


def test_constraints_between_distant_parameters_of_a_large_array():
    constraints = [lambda p0, p38: p0 == p38, lambda p38, p39: p38 != p39]
    rows = covering_array(flags(40), constraints=constraints)
    assert {(row["p0"], row["p39"]) for row in rows} == {(0, 1), (1, 0)}
    assert len(rows) < 20


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda rows: rows[1:], "no row holds"),
        (lambda rows: [*rows, {0: 1, 1: 1}], "is not allowed"),
    ],
)
def test_the_library_is_not_trusted(monkeypatch, damage, cause):
    make = covertable.make
    monkeypatch.setattr(covertable, "make", lambda *a, **k: damage(make(*a, **k)))
    with pytest.raises(InternalError, match=cause):
        covering_array(flags(2), constraints=[lambda **row: sum(row.values()) < 2])


@covering_array(
    BUILDS, constraints=[lambda system, debug: system == "linux" or not debug]
).parametrize()
def test_rows_as_parameters(system, version, debug):
    assert version in BUILDS["version"]
    assert system == "linux" or debug is False


@covering_array({"only": [7]}, strength=1).parametrize()
def test_a_single_parameter(only):
    assert only == 7


def test_the_strategy_draws_a_copy_of_every_row():
    rows = covering_array({"items": [[], [1]], "number": [1, 1.0, True]})
    drawn = []

    @seeded
    @given(rows.strategy())
    def test(row):
        drawn.append(repr(row))
        row.pop("items").append(2)

    test()
    assert len(set(drawn)) == 6
    assert set(drawn) == set(map(repr, rows))


@pytest.mark.parametrize(
    ("parameters", "options", "cause"),
    [
        ({}, {}, "1 to 100 parameters"),
        ({**BUILDS, "extra": []}, {}, "'extra' are empty"),
        ({**BUILDS, "extra": {"a", "b"}}, {}, "order"),
        (BUILDS, {"strength": 4}, "from 1 to 3"),
        (BUILDS, {"groups": {("system", "debug"): 3}}, "strength of the group"),
        (BUILDS, {"groups": {("system", "typo"): 2}}, "'typo'"),
        (BUILDS, {"constraints": [lambda row: True]}, "'row'"),
        (BUILDS, {"constraints": lambda debug: debug}, "list of functions"),
        (BUILDS, {"constraints": [lambda debug: debug, lambda debug: not debug]}, "allow no row"),
        (flags(100), {"strength": 5}, "20,000 combinations"),
        ({"a": range(40), "b": range(40)}, {}, "a, b alone have 1,600"),
    ],
)
def test_bad_arguments(parameters, options, cause):
    with pytest.raises(UsageError, match=cause):
        covering_array(parameters, **options)


def test_constraints_too_hard_to_solve_are_refused(monkeypatch):
    monkeypatch.setattr(model, "MOST_SEARCH_STEPS", 1000)
    with pytest.raises(UsageError, match="fewer parameters"):
        covering_array(flags(40), constraints=[lambda **row: all(row.values())])
