"""Shared memory that holds the running input, for whoever must pick up after this process."""

import io
import marshal
import mmap
from collections.abc import Sequence
from typing import NamedTuple

from fuzzbridge import limits
from fuzzbridge.choices.tape import Choice

# Only our own processes write here. Version 2 skips the search for repeated objects.
MARSHAL_VERSION = 2
SIZE = 16 * limits.INPUT_BYTES
_END = marshal.dumps(None, MARSHAL_VERSION)


class Running(NamedTuple):
    choices: list[Choice]
    executions: int
    """Those before this one."""


class CurrentInput:
    """Holds `(serial, executions, choices)`, or None. A journal follows if `choices` is None."""

    def __init__(self) -> None:
        self.memory = mmap.mmap(-1, SIZE)
        self._serial = self._end = 0
        self.clear()

    def clear(self) -> None:
        self.memory[:1] = _END

    def publish(self, choices: Sequence[Choice] | None, executions: int = 0) -> None:
        self._serial -= 1
        self._end = 0
        self._append((self._serial, executions, choices))

    def journal(self, choice: Choice) -> None:
        """Add a choice to an input that was published as None, and is still being drawn."""
        self._append(choice)

    def _append(self, value: object) -> None:
        entry = marshal.dumps(value, MARSHAL_VERSION) + _END  # type: ignore[arg-type]
        end = self._end + len(entry)
        if end <= SIZE:
            self.memory[self._end : end] = entry
            self._end = end - len(_END)

    def stamp(self) -> bytes | None:
        """Changes with each input. None between inputs."""
        head = self.memory[:16]
        return None if head.startswith(_END) else head

    def read(self) -> Running | None:
        stream = io.BytesIO(self.memory[:])
        try:
            _, executions, choices = marshal.load(stream)
            if choices is None:
                choices = list(iter(lambda: marshal.load(stream), None))
        except (EOFError, ValueError, TypeError):
            # Empty, or killed halfway through a write.
            return None
        return Running(list(choices), executions)
