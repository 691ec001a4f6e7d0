"""Runs a test on symbolic choices, through Hypothesis's CrossHair backend."""

import importlib.util
import pkgutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from hypothesis import settings
from hypothesis.errors import BackendCannotProceed, DeadlineExceeded
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.outcomes import fails
from fuzzbridge.choices.tape import Choice

_DEADLINE = 700
"""Milliseconds. The backend gives a path twice as long."""


@cache
def is_available() -> bool:
    return importlib.util.find_spec("hypothesis_crosshair_provider") is not None


class Explorer:
    """Each run takes a path that no earlier one took."""

    def __init__(self) -> None:
        self.is_over = False
        self.starts: list[list[Choice]] = []
        """Inputs whose paths are to be taken first, so that the next ones branch off them."""
        self.has_failed = False
        """Whether the last path did. That says nothing until its choices have been run."""
        self._provider: Any = None
        self._choices: list[Choice] = []

    def run(self, state: State) -> None:
        self._choices, self.has_failed = [], False
        usual, state.settings = state.settings, settings(state.settings, deadline=_DEADLINE)
        with self._tolerant():
            if self._provider is None:
                kind: Any = AVAILABLE_PROVIDERS["crosshair"]
                self._provider = (pkgutil.resolve_name(kind) if type(kind) is str else kind)(None)
            while self.starts:
                self._provider.replay_choices(tuple(self.starts.pop()))
            data = ConjectureData(random=None, provider=self._provider)
            choices, outcome = reference.execute_on(state, data)
            if isinstance(outcome, BackendCannotProceed):
                self.is_over = outcome.scope in ("verified", "exhausted")
            else:
                self._choices = choices
                self.has_failed = fails(outcome) and not isinstance(outcome, DeadlineExceeded)
        state.settings = usual

    def realize(self) -> list[Choice]:
        """Choices that take the last path, if there are any. It can take longer than the run."""
        with self._tolerant():
            concrete = [self._provider.realize(choice) for choice in self._choices]
            if all(type(each) in Choice.__args__ for each in concrete):
                return concrete
        return []

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except BackendCannotProceed:
            pass
        except KeyboardInterrupt:
            raise
        except BaseException:
            # The solver lags behind new releases of Python and of Hypothesis.
            self.is_over = True
