"""Spares Hypothesis the parsing of modules for constants that are of no use to us."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import pytest
from hypothesis.internal.conjecture import providers

from fuzzbridge.findings.origins import Origin, origin_of


@contextmanager
def without_constants() -> Iterator[None]:
    """Hypothesis's plugin parses every local module for its generator, which we do not use."""
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(providers, "_get_local_constants", lambda: None, raising=False)
        yield


def pass_over_foreign_modules() -> None:
    """Hypothesis takes up to a second to find the project's constants among so many modules."""
    _mark_as_seen(len(sys.modules))


@lru_cache(1)
def _mark_as_seen(count: int) -> None:
    seen: set[int] = getattr(providers, "_seen_modules", set())
    for module in list(sys.modules.values()):
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        if type(file) is str and ("site-packages" in file or origin_of(file) is not Origin.USER):
            seen.add(id(module))
