"""A route finder takes the newest room, not the nearest, and so explores rooms again and again."""

from hypothesis import given
from hypothesis import strategies as st

BUDGET = 1500


def travel_costs(corridors, start):
    exits = {}
    for source, target, cost in corridors:
        exits.setdefault(source, []).append((target, cost))
    best, frontier, steps = {}, [(0, start)], 0
    while frontier:
        so_far, room = frontier.pop()
        steps += 1
        if room in best and best[room] <= so_far:
            continue
        best[room] = so_far
        for target, cost in exits.get(room, []):
            frontier.append((so_far + cost, target))
        assert steps <= BUDGET, "too many steps"
    return best


room = st.integers(0, 31)


@given(st.lists(st.tuples(room, room, st.integers(1, 10_000)), max_size=40), room)
def test_complexity_dungeon_routes(corridors, start):
    assert travel_costs(corridors, start)[start] == 0
