"""Finds the errors with which a subject says that it turns a value down."""

import builtins
import re
import sys
from collections import ChainMap
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias, TypeGuard

from fuzzbridge.bridge.ghostwriter import public_home
from fuzzbridge.checks import CheckFailed
from fuzzbridge.draft.evidence import Evidence
from fuzzbridge.draft.subjects import Subject, is_in_package

Errors: TypeAlias = set[type[Exception]]


def documented(subject: Subject) -> Errors:
    """Any that the docstring names, in whichever style."""
    scopes = [vars(sys.modules[subject.module]), vars(builtins)]
    scopes += [subject.function.__globals__] if subject.function else []
    names = ChainMap(*scopes, {kind.__name__: kind for kind in _all_errors(subject.package)})
    found = []
    for path, word in re.findall(r"((?:\w+\.)*)(\w*(?:[A-Z]|error)\w*)", subject.docstring):
        found.append(getattr(sys.modules.get(path[:-1]), word, None) or names.get(word))
    return {kind for kind in found if is_specific(kind)}


def expected(evidence: Evidence) -> Errors:
    """Those that tests expect, other than for a value of the wrong type."""
    usual = {(name, type(value)) for call in evidence.calls for name, value in call.items()}
    return {
        kind
        for values, kind in evidence.refused
        if values and is_specific(kind) and kind not in (TypeError, AttributeError)
        if not usual or usual.issuperset((name, type(value)) for name, value in values.items())
    }


@cache
def own_errors(package: str) -> frozenset[type[Exception]]:
    """A private one is not meant to get out."""
    public = (each for each in _all_errors(package) if not each.__name__.startswith("_"))
    return frozenset(roots(kind for kind in public if is_specific(kind)))


def roots(kinds: Iterable[type[Exception]]) -> list[type[Exception]]:
    named = {
        kind
        for kind in kinds
        if getattr(sys.modules.get(public_home(kind)), kind.__name__, None) is kind
    }
    return sorted((kind for kind in named if named.isdisjoint(kind.__mro__[1:])), key=spelling)


def spelling(kind: type[Exception]) -> str:
    return f"{public_home(kind)}.{kind.__name__}".removeprefix("builtins.")


def is_specific(kind: object) -> TypeGuard[type[Exception]]:
    """A test that allowed any of the others could never fail."""
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        return False
    return kind not in (Exception, AssertionError) and not issubclass(kind, CheckFailed | Warning)


def _all_errors(package: str, base: type[Exception] = Exception) -> Iterator[type[Exception]]:
    for kind in base.__subclasses__():
        if is_in_package(kind, package) and ".test" not in kind.__module__:
            yield kind
        yield from _all_errors(package, kind)
