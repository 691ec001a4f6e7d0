"""CrossHair, through Hypothesis's backend."""

import subprocess
import sys
from pathlib import Path

import pytest


def test_the_solver_meets_three_remainders_at_once():
    pytest.importorskip("hypothesis_crosshair_provider")
    # In a process of its own, since importing the solver changes the interpreter.
    script = """if True:
        from given_state import state_for
        from hypothesis import strategies as st
        from fuzzbridge.bridge.symbolic import Explorer

        def body(n):
            assert not (n % 1009 == 5 and n % 1013 == 77 and n % 10_007 == 4000)

        state, explorer = state_for(st.integers(0, 10**12), body), Explorer()
        for _ in range(50):
            explorer.run(state)
            if explorer.has_failed:
                print(*explorer.realize())
                break
    """
    number = int(subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent))
    assert (number % 1009, number % 1013, number % 10_007) == (5, 77, 4000)
