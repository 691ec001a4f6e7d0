"""Gives a function its plain code back before that is pickled or compiled by numba."""

import re
import sys
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

_TAKERS = ("numba", "cloudpickle", "dill", "joblib", "ray", "pyspark", "torch")
_TAKING_MODULE = re.compile(r"^(numba|dill|torch\._dynamo)\b|cloudpickle")

listeners: list[Callable[[FunctionType], None]] = []


def watch_departures() -> None:
    """An audit hook slows every execution a little, so it waits until a taker is imported."""
    if any(name in sys.modules for name in _TAKERS):
        _install()


@cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "object.__getattr__" and arguments[1] == "__code__" and listeners:
        reader = sys._getframe(1).f_globals.get("__name__", "")
        if _TAKING_MODULE.search(str(reader)):
            for listener in listeners:
                listener(arguments[0])
