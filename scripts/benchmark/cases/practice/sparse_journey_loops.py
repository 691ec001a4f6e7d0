"""A journey planner cuts a loop out of a route, but still remembers the stops that were on it."""

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

LONGEST_WAIT = 30


def rideable(legs):
    for origin, destination, departs, arrives in legs:
        if origin == destination or departs >= arrives:
            return False
    for (came_from, stop, _, arrives), (origin, destination, departs, _) in zip(legs, legs[1:]):
        if origin != stop or destination == came_from:
            return False
        if not 0 < departs - arrives <= LONGEST_WAIT:
            return False
    return True


def without_loops(stops):
    route, position = [], {}
    for stop in stops:
        if stop in position:
            del route[position[stop] + 1 :]
        else:
            position[stop] = len(route)
            route.append(stop)
    return route


stop_ids, minutes = st.integers(0, 9999), st.integers(0, 1439)


@settings(suppress_health_check=[HealthCheck.filter_too_much])
@given(st.lists(st.tuples(stop_ids, stop_ids, minutes, minutes)))
def test_sparse_journey_loops(legs):
    assume(rideable(legs))
    stops = [leg[0] for leg in legs[:1]] + [leg[1] for leg in legs]
    assert without_loops(stops)[-1:] == stops[-1:]
