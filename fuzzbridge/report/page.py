"""Rewrites the web page while a run goes on."""

import contextlib
import time
from pathlib import Path
from typing import TextIO

from fuzzbridge.errors import UsageError
from fuzzbridge.report import html
from fuzzbridge.report.terminal import Display
from fuzzbridge.store.files import write_atomically

_SHORTEST_PAUSE = 1.0
_PAUSE_PER_SECOND = 50
"""For each that writing takes, since workers wait for this process."""


class DisplayWithPage(Display):
    def __init__(self, stream: TextIO, path: Path) -> None:
        super().__init__(stream)
        self._path, self._rows, self._next_write = path, html.Rows(), 0.0

    def progress(self) -> None:
        super().progress()
        started, path = time.monotonic(), self._path
        # A pipe gets the last page alone.
        if started < self._next_write or (path.exists() and not path.is_file()):
            return
        pause = max(_SHORTEST_PAUSE, len(self._result.targets) / 500)
        page = html.render(self._result, refresh=pause, rows=self._rows)
        # The search goes on. If the last page cannot be written either, that is the error.
        with contextlib.suppress(UsageError):
            write_atomically(path, page.encode(), durable=False)
        self._next_write = started + max(pause, _PAUSE_PER_SECOND * (time.monotonic() - started))
