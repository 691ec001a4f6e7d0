"""What one run is asked to do."""

import math
import os
from dataclasses import dataclass

import psutil

from fuzzbridge.changes.change import Change
from fuzzbridge.errors import UsageError
from fuzzbridge.libfuzzer import library
from fuzzbridge.search.plan import Engine
from fuzzbridge.store.settings import Settings


@dataclass(frozen=True)
class Options:
    settings: Settings
    """With the command line's own values already put in."""
    seed: int
    started: float
    """When the command began, on the monotonic clock."""
    runs: int | None = None
    stop_at_first: bool = False
    shrinks: bool = True
    engine: Engine = "portable"
    shard: tuple[int, int] = (1, 1)
    cluster: str | None = None
    change: Change | None = None
    quiet: float = math.inf
    """A target ends once it has shown nothing new for so many seconds."""
    is_watched: bool = False

    @property
    def deadline(self) -> float:
        return self.started + self.settings.time


def choose_engine(typed: str | None = None, *, blind: bool = False) -> Engine:
    wanted = (typed or os.environ.get("FUZZBRIDGE_ENGINE", "")).lower()
    if wanted not in ("", "portable", "libfuzzer"):
        raise UsageError(f"FUZZBRIDGE_ENGINE is {wanted!r}, but may be 'portable' or 'libfuzzer'")
    if blind:
        return "blind"
    if wanted == "libfuzzer" and not library.is_available():
        raise UsageError("the libFuzzer engine needs atheris, which is not installed")
    is_native = not wanted and library.is_available() and library.has_native_coverage()
    return "libFuzzer" if wanted == "libfuzzer" or is_native else "portable"


def random_seed() -> int:
    return int.from_bytes(os.urandom(3))


def usable_cores() -> int:
    process = psutil.Process()
    return (
        len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    )
