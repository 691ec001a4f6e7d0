"""Whose code a source file holds."""

import importlib.util
import os
import sys
import sysconfig
from enum import Enum, auto
from functools import cache

_TOOLS = (
    "hypothesis",
    "_hypothesis_pytestplugin",
    "_hypothesis_globals",
    "pytest",
    "_pytest",
    "pluggy",
    "pytest_asyncio",
    "atheris",
)
OWN_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
# The engine calls none of these during an execution, so a test that does is testing them.
_OWN_READERS = tuple(
    OWN_FOLDER + os.path.normpath(name)
    for name in ("choices/tape", "choices/packed", "store", "findings/values")
)
_STDLIB = sysconfig.get_path("stdlib") + os.sep
_BUNDLE: str = getattr(sys, "_MEIPASS", "")


class Origin(Enum):
    TOOL = auto()
    """fuzzbridge, Hypothesis and pytest."""
    SHARED = auto()
    """What both the tools and the test may call: above all, the standard library."""
    USER = auto()
    """The project, and the packages that it has installed."""


@cache
def origin_of(filename: str) -> Origin:
    if _BUNDLE and not filename.startswith("<"):
        # PyInstaller puts all modules in one folder, and names their files relative to it.
        filename = os.path.join(_BUNDLE, filename)
        top = filename.removeprefix(_BUNDLE + os.sep).partition(os.sep)[0]
        if top.removesuffix(".py") in sys.stdlib_module_names:
            return Origin.SHARED
    if filename.startswith(_OWN_READERS):
        return Origin.SHARED
    if filename.startswith(_tool_paths()):
        return Origin.TOOL
    if filename.startswith(_STDLIB):
        return Origin.USER if "-packages" + os.sep in filename else Origin.SHARED
    return Origin.SHARED if filename.startswith("<") else Origin.USER


@cache
def is_scaffolding(filename: str) -> bool:
    """Whether a frame in this file says nothing of where a bug lies."""
    return origin_of(filename) is Origin.TOOL or filename.startswith(
        (f"{_STDLIB}unittest{os.sep}", "<hypothesis", "<frozen importlib")
    )


def is_bridge(filename: str) -> bool:
    """Whether the file is one of ours that a test enters when it draws."""
    return filename.startswith(f"{OWN_FOLDER}bridge{os.sep}")


@cache
def _tool_paths() -> tuple[str, ...]:
    paths = [OWN_FOLDER]
    for name in _TOOLS:
        spec = importlib.util.find_spec(name)
        if spec and spec.origin:
            is_package = spec.submodule_search_locations is not None
            paths.append(os.path.dirname(spec.origin) + os.sep if is_package else spec.origin)
    return tuple(paths)
