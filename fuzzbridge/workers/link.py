"""A worker's end of its connection."""

from pathlib import Path
from typing import Any

from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.search.plan import Progress, SliceOver
from fuzzbridge.workers.connections import Connection


class Link:
    def __init__(self, connection: Connection, current: CurrentInput, root: Path) -> None:
        self._connection, self.current, self.root = connection, current, root
        self.has_failed = False
        self.coverage: Any = None
        """coverage.py, where it has measured from the start."""

    def send(self, event: object) -> None:
        self._connection.send(event)

    def report(self, progress: Progress) -> list[bytes]:
        """Waits for the answer, which is how a worker is paused."""
        self._connection.send(progress)
        shared: list[bytes] | None = self._connection.recv()
        if shared is None:
            raise SliceOver
        return shared
