"""A mapped file that holds the running input and those before it, and outlives its process."""

import contextlib
import io
import marshal
import mmap
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice

# Only our own processes write here. Version 2 skips the search for repeated objects.
MARSHAL_VERSION = 2
_SIZE = 16 * limits.INPUT_BYTES
_PAGE_SIZE, _PAGES = 2 * _SIZE, 3
_END = marshal.dumps(None, MARSHAL_VERSION)
_TEARING_DOWN = marshal.dumps(True, MARSHAL_VERSION)
_IN_STAGE = marshal.dumps(False, MARSHAL_VERSION)


class Running(NamedTuple):
    choices: list[Choice]
    executions: int
    """Those before this one."""


class Input(NamedTuple):
    target: str
    choices: list[Choice]

    @property
    def key(self) -> tuple[str, bytes]:
        """Lists of choices will not do, since 1, 1.0 and True are equal."""
        return self.target, tape.encode(self.choices)


class History(NamedTuple):
    """What a process has run. Of a long life, only the start and the end are kept."""

    pages: Sequence[bytes] = ()

    def inputs(self) -> list[Input]:
        inputs: list[Input] = []
        target = ""
        for entries in sorted(filter(None, (list(_entries(page)) for page in self.pages))):
            for entry in entries:
                if type(entry) is list:
                    target = entry[1]
                elif type(entry) is tuple:
                    inputs.append(Input(target, list(entry[2] or ())))
                elif inputs:
                    inputs[-1].choices.append(entry)
        return inputs


def _entries(page: bytes) -> Iterator[Any]:
    stream = io.BytesIO(page)
    with contextlib.suppress(EOFError, ValueError, TypeError):
        while True:
            yield marshal.load(stream)


class CurrentInput:
    """Holds `(serial, executions, choices)`, or None. A journal follows if `choices` is None.

    Each entry is also logged, after a `[page number, target]`. The first page is never reused.
    """

    def __init__(self, file: Path) -> None:
        with file.open("r+b") as opened:
            self.memory = mmap.mmap(opened.fileno(), _SIZE)
            self._pages = [
                mmap.mmap(opened.fileno(), _PAGE_SIZE, offset=_SIZE + number * _PAGE_SIZE)
                for number in range(_PAGES)
            ]
        self.log = self._pages[0].write
        """Raises ValueError when it is time for `turn_page`."""
        self._serial = self._end = self._turns = 0
        self.target = ""

    @classmethod
    def create(cls, file: Path) -> "CurrentInput":
        # On a full disk, a write to a mapped hole would kill the worker with SIGBUS.
        size = _SIZE + _PAGES * _PAGE_SIZE
        with file.open("wb") as opened:
            opened.write(_END)
            if sys.platform == "linux":
                os.posix_fallocate(opened.fileno(), 0, size)
            else:
                opened.write(bytes(size - len(_END)))
        return cls(file)

    def close(self) -> None:
        for mapped in (self.memory, *self._pages):
            mapped.close()

    def begin(self, target: str) -> None:
        self.target = target
        self._remember(marshal.dumps([self._turns, target], MARSHAL_VERSION))

    def clear(self) -> None:
        self.memory[:1] = _END

    def tear_down(self) -> None:
        """Until the next change, fixtures are being torn down."""
        self._enter(_TEARING_DOWN)

    def begin_stage(self) -> None:
        """The solver or a custom mutator runs. That is timed, but no input can be blamed."""
        self._enter(_IN_STAGE)

    def _enter(self, phase: bytes) -> None:
        self._serial -= 1
        entry = phase + marshal.dumps(self._serial, MARSHAL_VERSION)
        self.memory[: len(entry)] = entry

    def publish(self, choices: Sequence[Choice] | None, executions: int = 0) -> None:
        self._serial -= 1
        self._end = 0
        self._append((self._serial, executions, choices))

    def journal(self, choice: Choice) -> None:
        """Add a choice to an input that was published as None, and is still being drawn."""
        self._append(choice)

    def turn_page(self, entry: bytes) -> None:
        self._turns += 1
        page = self._pages[1 + self._turns % (_PAGES - 1)]
        page[:] = bytes(_PAGE_SIZE)
        page.seek(0)
        page.write(marshal.dumps([self._turns, self.target], MARSHAL_VERSION) + entry)
        self.log = page.write

    def _append(self, value: Any) -> None:
        entry = marshal.dumps(value, MARSHAL_VERSION)
        end = self._end + len(entry)
        if end < _SIZE:
            self.memory[self._end : end + 1] = entry + _END
            self._end = end
            self._remember(entry)

    def _remember(self, entry: bytes) -> None:
        try:
            self.log(entry)
        except ValueError:
            self.turn_page(entry)

    def stamp(self) -> bytes | None:
        """Changes with each input and each phase. None at other times."""
        head = self.memory[:16]
        return None if head.startswith(_END) else head

    def is_tearing_down(self) -> bool:
        return self.memory[:1] == _TEARING_DOWN

    def is_in_stage(self) -> bool:
        return self.memory[:1] == _IN_STAGE

    def read(self) -> Running | None:
        stream = io.BytesIO(self.memory[:])
        try:
            _, executions, choices = marshal.load(stream)
            if choices is None:
                choices = list(iter(lambda: marshal.load(stream), None))
        except (EOFError, ValueError, TypeError):
            # No input, or killed halfway through a write.
            return None
        return Running(list(choices), executions)

    def history(self) -> History:
        return History([page[:] for page in self._pages if page[0]])
