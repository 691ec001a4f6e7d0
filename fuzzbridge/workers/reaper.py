"""Sees to it that no worker outlives the command, even if the command is killed outright."""

import contextlib
import os
import signal
from typing import Self


class Reaper:
    """A small process that leads the workers' group, and kills the group when its pipe closes.

    The group also keeps the terminal's Ctrl-C away from the workers.
    """

    def __enter__(self) -> Self:
        watched, self._held = os.pipe()
        self.group = os.fork()
        if self.group == 0:
            try:
                os.setpgid(0, 0)
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    signal.signal(number, signal.SIG_IGN)
                os.close(self._held)
                os.read(watched, 1)
                os.killpg(0, signal.SIGKILL)
            finally:
                os._exit(0)
        os.close(watched)
        os.setpgid(self.group, self.group)
        return self

    def __exit__(self, *_: object) -> None:
        # Someone may have killed the reaper itself.
        with contextlib.suppress(OSError):
            os.killpg(self.group, signal.SIGKILL)
        os.close(self._held)
        os.waitpid(self.group, 0)

    def enlist(self) -> None:
        """Call this first in a newly forked worker."""
        os.setpgid(0, self.group)
        os.close(self._held)
