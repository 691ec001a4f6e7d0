"""The time, out of the reach of tests that freeze or patch it."""

import time
from functools import partial

# freezegun replaces the bare function in every module that holds it.
clock = partial(time.perf_counter)
