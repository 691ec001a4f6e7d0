"""A worker's entry point. It stays light until it can report what goes wrong."""

import atexit
import contextlib
import gc
import os
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

# Imports make many objects and no garbage.
gc.disable()

from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.workers import sampler
from fuzzbridge.workers.connections import Connection, inherited
from fuzzbridge.workers.jobs import JobResult, Setup

_EXIT_SECONDS = 5.0
_NO_PLUGINS = "HYPOTHESIS_NO_PLUGINS"


def main() -> None:
    try:
        scratch, connection, samples = Path(sys.argv[1]), *map(inherited, sys.argv[2:])
        try:
            result = _serve(connection.recv(), scratch, connection, samples)
        except UsageError as error:
            result = JobResult(error=UsageError(str(error)))
        except BaseException:
            result = JobResult(error=InternalError(traceback.format_exc()))
        _run_exit_hooks()
        connection.send(result)
    finally:
        sampler.exit_at_once(0)


def _run_exit_hooks() -> None:
    """As Python would, but neither they nor a thread that is left running may hold the process."""

    def run() -> None:
        for hook in (*reversed(vars(threading)["_threading_atexits"]), atexit._run_exitfuncs):
            with contextlib.suppress(BaseException):
                hook()

    hooks = threading.Thread(target=run, daemon=True)
    hooks.start()
    hooks.join(_EXIT_SECONDS)


def load(*, searches: bool) -> None:
    """Import what a worker needs, short of Hypothesis's plugins, which may be the project's."""
    was_set = os.environ.get(_NO_PLUGINS)
    os.environ[_NO_PLUGINS] = was_set or "1"
    from fuzzbridge import bridge

    if not was_set:
        del os.environ[_NO_PLUGINS]
    try:
        from fuzzbridge.workers import session  # noqa: F401

        if searches:
            # Later, a fixture may have faked the file system.
            from fuzzbridge.workers import fuzzing, observers  # noqa: F401
    except (ImportError, AttributeError):
        if bridge.is_tested():
            raise
        raise bridge.unknown_release("is laid out") from None
    from fuzzbridge.instrument.functions import index_and_freeze

    index_and_freeze()


def _serve(
    setup: Setup, scratch: Path, connection: Connection, samples: Connection
) -> JobResult[Any]:
    load(searches=setup.searches)
    from hypothesis import entry_points

    from fuzzbridge.bridge import reference
    from fuzzbridge.instrument import freezing
    from fuzzbridge.workers.session import Session

    reference.register_own_random()
    freezing.thaw_on_demand()
    entry_points.run()
    gc.enable()
    return Session(setup, scratch, connection, samples).run()
