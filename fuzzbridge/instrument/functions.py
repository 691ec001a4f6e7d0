"""Finds the live functions of a source file, however and whenever they were made."""

import gc
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from types import FunctionType
from weakref import ref


@cache
def index_imported_functions() -> dict[str, list["ref[FunctionType]"]]:
    """Call it before any fixture has run.

    Freezing hides what the imports made from later scans, which are then quick. What is frozen is
    never collected, so it must not be the tests' own objects.
    """
    by_file = defaultdict(list)
    for function in _unfrozen_functions():
        by_file[function.__code__.co_filename].append(ref(function))
    gc.freeze()
    return by_file


def functions_of(filenames: Collection[str]) -> list[FunctionType]:
    index = index_imported_functions()
    imported = (function() for name in filenames for function in index.get(name, ()))
    later = (each for each in _unfrozen_functions() if each.__code__.co_filename in filenames)
    # The order decides which counter a branch gets, so it must not depend on hashes or addresses.
    return sorted([*filter(None, imported), *later], key=_position)


def _position(function: FunctionType) -> tuple[str, int]:
    return function.__code__.co_filename, function.__code__.co_firstlineno


def _unfrozen_functions() -> list[FunctionType]:
    return [candidate for candidate in gc.get_objects() if type(candidate) is FunctionType]
