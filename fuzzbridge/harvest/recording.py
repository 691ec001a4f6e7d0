"""In a worker: notes the arguments that tests pass to chosen functions."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import inspect
import io
import os
import re
import traceback
import uuid
from collections.abc import Collection
from contextlib import suppress
from types import FrameType
from typing import Any

from fuzzbridge import limits
from fuzzbridge.findings.sources import read_source
from fuzzbridge.findings.values import literals
from fuzzbridge.findings.values.capture import capture
from fuzzbridge.findings.values.names import name_of
from fuzzbridge.harvest.calls import Function, Observation
from fuzzbridge.harvest.tracing import OnRaise, Tracer, arguments_of

_MOST_IN_A_TEST = 2000
_MOST_PARTS = 2000
_ATOMS = {
    *literals.TYPES,
    *(datetime.date, datetime.datetime, datetime.time, datetime.timedelta),
    *(bytearray, complex, decimal.Decimal, fractions.Fraction, uuid.UUID),
}
_TESTS = re.compile(r"(^|[._])(tests?|conftest)($|[._])")
_STREAMS = (io.StringIO, io.BytesIO, io.TextIOWrapper, io.BufferedReader)


class Recorder:
    def __init__(self, functions: Collection[Function]) -> None:
        self.tracer = Tracer(lambda frame: Function.running_in(frame) in functions, self._note)
        self._observations: list[Observation] = []
        self._counts: collections.Counter[int] = collections.Counter()

    def take(self, *, has_passed: bool) -> list[Observation]:
        """Those of one test. What a call raised in a failing one was not expected of it."""
        taken, self._observations = self._observations, []
        self._counts.clear()
        return [each for each in taken if has_passed or not each.raised]

    def _note(self, frame: FrameType) -> OnRaise | None:
        self._counts[id(frame.f_code)] += 1
        if self._counts[id(frame.f_code)] > _MOST_IN_A_TEST:
            return None
        values, kinds = {}, {}
        for name, value in arguments_of(frame).items():
            if type(value) in _STREAMS or not _is_data(value):
                kinds[name] = name_of(type(value))
                if (value := _content_of(value)) is None:
                    continue
            values[name] = capture(value)
        observations, at = self._observations, len(self._observations)
        observations.append(
            Observation(Function.running_in(frame), values, kinds, _is_direct(frame))
        )

        def note_error(kind: type[BaseException]) -> None:
            observations[at] = observations[at]._replace(raised=name_of(kind))

        return note_error


def _is_data(value: Any) -> bool:
    """Whether it is small, and can be looked into without running any of the project's code."""
    pending = [value]
    for _ in range(_MOST_PARTS):
        if not pending:
            return True
        kind = type(part := pending.pop())
        if kind in (list, tuple, set, frozenset, dict) and len(part) < _MOST_PARTS:
            pending += [*part, *(part.values() if kind is dict else ())]
        elif dataclasses.is_dataclass(kind) and hasattr(part, "__dict__"):
            pending += vars(part).values()
        elif issubclass(kind, tuple) and hasattr(kind, "_make"):
            pending += tuple.__iter__(part)
        elif kind in (str, bytes):
            if len(part) > limits.INPUT_BYTES:
                return False
        elif kind not in _ATOMS and not issubclass(kind, enum.Enum):
            return False
    return False


def _content_of(stream: Any) -> str | bytes | None:
    content = None
    with suppress(OSError, ValueError, AttributeError):
        if type(stream) in (io.StringIO, io.BytesIO):
            content = stream.getvalue()
        elif type(stream) in _STREAMS and type(name := stream.name) is str:
            is_small = os.path.isfile(name) and os.path.getsize(name) <= limits.INPUT_BYTES
            content = read_source(name) if is_small else None
    return content if content and len(content) <= limits.INPUT_BYTES else None


def _is_direct(frame: FrameType) -> bool:
    """A decorator's wrapper is no caller."""
    package = Function.running_in(frame).package
    for caller, _ in traceback.walk_stack(frame.f_back):
        home = Function.running_in(caller)
        if home.package != package or _TESTS.search(home.module):
            break
        if not (caller.f_code.co_flags & inspect.CO_VARARGS and caller.f_code.co_freevars):
            return False
    return True
