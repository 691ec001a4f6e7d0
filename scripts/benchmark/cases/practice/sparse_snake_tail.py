"""A full-grown snake that follows its own tail has its head wiped from the occupied squares."""

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

BOARD, FULL_GROWN = 64, 8
HEADINGS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def is_snake(body):
    for (x, y), (next_x, next_y) in zip(body, body[1:]):
        if abs(x - next_x) + abs(y - next_y) != 1:
            return False
    return len(set(body)) == len(body)


def move(body, occupied, heading):
    dx, dy = HEADINGS[heading]
    head = body[0][0] + dx, body[0][1] + dy
    growing = len(body) < FULL_GROWN
    if not (0 <= head[0] < BOARD and 0 <= head[1] < BOARD):
        return
    if head in (body if growing else body[:-1]):
        return
    body.insert(0, head)
    occupied.add(head)
    if not growing:
        occupied.discard(body.pop())


square = st.tuples(st.integers(0, BOARD - 1), st.integers(0, BOARD - 1))


@settings(suppress_health_check=[HealthCheck.filter_too_much])
@given(st.lists(square, min_size=1), st.sampled_from(sorted(HEADINGS)))
def test_sparse_snake_tail(body, heading):
    assume(is_snake(body))
    body, occupied = list(body), set(body)
    move(body, occupied, heading)
    assert occupied == set(body)
