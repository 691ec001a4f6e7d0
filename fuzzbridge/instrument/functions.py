"""Finds the live functions of a source file, however and whenever they were made."""

import gc
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from types import FunctionType
from weakref import ref

from fuzzbridge.instrument import freezing

_frozen: defaultdict[str, list["ref[FunctionType]"]] = defaultdict(list)
"""By file."""


def index_and_freeze() -> None:
    """Freezing hides what the imports made from later scans, which are then quick."""
    for function in _unfrozen_functions():
        _frozen[function.__code__.co_filename].append(ref(function))
    gc.freeze()


@cache
def index_imported_functions() -> None:
    """Call it before any fixture has run: what is frozen is never collected."""
    index_and_freeze()
    freezing.stay_frozen()


def functions_of(filenames: Collection[str]) -> list[FunctionType]:
    index_imported_functions()
    imported = (function() for name in filenames for function in _frozen.get(name, ()))
    later = (each for each in _unfrozen_functions() if each.__code__.co_filename in filenames)
    # The order decides which counter a branch gets, so it must not depend on hashes or addresses.
    return sorted(dict.fromkeys([*filter(None, imported), *later]), key=_position)


def _position(function: FunctionType) -> tuple[str, int]:
    return function.__code__.co_filename, function.__code__.co_firstlineno


def _unfrozen_functions() -> list[FunctionType]:
    return [each for each in freezing.unfrozen_objects() if type(each) is FunctionType]
