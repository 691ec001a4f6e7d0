"""A duty rota is stored as a rotation when only its first two weeks look like one."""

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st


def fair(rota):
    staff = list(range(len(rota)))
    if any(sorted(week) != staff for week in rota):
        return False
    return all(sorted(duty) == staff for duty in zip(*rota))


def rotated(week, by):
    return week[by:] + week[:by]


def store(rota):
    if len(rota) > 1 and rota[1] == rotated(rota[0], 1):
        return "rotation", rota[0]
    return "table", rota


def load(form, data):
    return [rotated(data, by) for by in range(len(data))] if form == "rotation" else data


@settings(suppress_health_check=[HealthCheck.filter_too_much])
@given(st.lists(st.lists(st.integers(0, 15))))
def test_sparse_latin_rota(rota):
    assume(fair(rota))
    assert load(*store(rota)) == rota
