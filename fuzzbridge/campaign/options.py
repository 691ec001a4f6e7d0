"""What one run is asked to do."""

from dataclasses import dataclass

import psutil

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
    blind: bool = False
    shard: tuple[int, int] = (1, 1)
    cluster: str | None = None
    whole_files: bool = False
    """Whether every test of each collected file was asked for."""

    @property
    def deadline(self) -> float:
        return self.started + self.settings.time


def usable_cores() -> int:
    process = psutil.Process()
    return (
        len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    )
