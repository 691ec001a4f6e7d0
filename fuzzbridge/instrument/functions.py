"""Finds the live functions of a source file, however and whenever they were made."""

import gc
from collections import defaultdict
from types import FunctionType

_by_file: defaultdict[str, list[FunctionType]] = defaultdict(list)


def index_new_functions() -> None:
    """Look through the objects made since the last call.

    Freezing hides what has been seen from the next scan, and from the garbage collector, which
    would otherwise copy every page that a forked worker shares with its parent.
    """
    for function in [
        candidate for candidate in gc.get_objects() if type(candidate) is FunctionType
    ]:
        _by_file[function.__code__.co_filename].append(function)
    gc.freeze()


def functions_of(filename: str) -> list[FunctionType]:
    return _by_file[filename]
