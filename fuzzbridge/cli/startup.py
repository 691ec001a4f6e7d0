"""What a command does before it runs the user's tests."""

import os
import signal
import sys

from fuzzbridge.errors import UsageError


def fix_hash_seed(wanted: str | None = None) -> None:
    """Start again under a fixed PYTHONHASHSEED, without which no seed repeats a run."""
    current = os.environ.get("PYTHONHASHSEED", "")
    wanted = wanted or (current if current.isdecimal() else "0")
    if wanted != current:
        _start_again(PYTHONHASHSEED=wanted)


def complete_preload() -> None:
    """Start again with atheris's mutator beside the libFuzzer that native extensions need."""
    if not os.environ.get("LD_PRELOAD"):
        return
    from fuzzbridge.libfuzzer.driver import mutator_library

    preload, library = os.environ["LD_PRELOAD"], mutator_library()
    if library is not None:
        if not preload.endswith(f":{library}"):
            _start_again(LD_PRELOAD=f"{preload}:{library}")
        # Programs other than Python could not load it.
        os.environ["LD_PRELOAD"] = preload.removesuffix(f":{library}")


def _start_again(**variables: str) -> None:
    sys.stdout.flush()
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, **variables})


def prepare(hash_seed: str | None = None) -> None:
    fix_hash_seed(hash_seed)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "win32":
        raise UsageError("fuzzbridge forks its workers, which Windows cannot do; use WSL")
    complete_preload()
