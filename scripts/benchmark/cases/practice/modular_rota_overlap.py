"""A rota keeps two workers for three periodic jobs whose periods were thought never to meet."""

from hypothesis import given
from hypothesis import strategies as st

JOBS = {"backup": (1009, 411, 3), "scrub": (1439, 977, 2), "reindex": (10_079, 6203, 5)}


def assign(minute):
    idle, running = ["first", "second"], {}
    for name, (period, phase, length) in JOBS.items():
        if (minute - phase) % period < length:
            running[name] = idle.pop()
    return running


@given(st.integers(0, 10**12), st.integers(-720, 720))
def test_modular_rota_overlap(minute, offset):
    running = assign(minute + offset)
    assert len(set(running.values())) == len(running)
