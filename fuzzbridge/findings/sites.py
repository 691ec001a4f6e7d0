"""Picks the few statements of a stack that tell one bug from another."""

import ast
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.findings.sources import Function, source_of, statements_of, text_of
from fuzzbridge.findings.stacks import Place, cycle_of, function_of, is_in_project, shown_name

_HELPER_STATEMENTS = 4
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


@dataclass
class Spot:
    """A place, and what its source says of it."""

    place: Place
    scopes: list[ast.stmt]
    """The definitions around it, outermost first."""
    statement: ast.stmt | None
    """None where only the function counts."""

    @classmethod
    def at(cls, place: Place) -> "Spot":
        source = source_of(place.file)
        path = source.enclosing(place.line) if source else []
        scopes: list[ast.stmt] = [n for n in path if isinstance(n, Function | ast.ClassDef)]
        return cls(place, scopes, path[-1] if path else None)

    @property
    def function(self) -> str:
        """A comprehension has a frame of its own only in some Pythons."""
        return getattr(self.scopes[-1], "name", "") if self.scopes else self.place.function

    @property
    def code(self) -> str:
        return text_of(self.statement) if self.statement else ""

    def loosely(self) -> "Spot":
        return Spot(self.place, self.scopes, None)

    def key(self) -> list[str]:
        """Leaves out what changes with formatting, or with where the project is installed."""
        names = [getattr(scope, "name", "") for scope in self.scopes] or [self.place.function]
        key = [os.path.basename(self.place.file), *names, code := self.code]
        if self.statement and self.scopes:
            line = self.statement.lineno
            earlier = (each for each in statements_of(self.scopes[-1]) if each.lineno < line)
            key.append(str(sum(text_of(each) == code for each in earlier)))
        return key


def site_of(places: Sequence[Place], root: Path) -> list[Spot]:
    """Innermost first: where it failed, and who is to blame if that is shared code."""
    # Generated code has no source that could name a bug. Cython's is just not installed.
    real = [p for p in places if source_of(p.file) or p.file.endswith((".pyx", ".pxi"))]
    real = real or [place for place in places if not place.file.startswith("<")]
    if not real:
        return []
    users = [place for place in real[::-1] if origin_of(place.file) is Origin.USER]
    own = [place for place in users if is_in_project(shown_name(place.file, root))]
    site = [] if users[:1] == real[-1:] else [Spot.at(real[-1])]
    is_beyond_test = len(set(map(function_of, users))) > 1
    if is_beyond_test and site and isinstance(site[0].statement, ast.Raise):
        # The standard library has many ways to turn down what one statement has passed it.
        site = []
    site += _with_callers(users)
    return site + (_with_callers(own) if own[:1] != users[:1] else [])


def _with_callers(places: Sequence[Place]) -> list[Spot]:
    """The first of these, and its caller if it is a helper that fails on others' behalf."""
    site = [Spot.at(place) for place in places[:1]]
    for caller in map(Spot.at, places[1:]):
        callee = site[-1]
        if not callee.scopes:
            break
        if caller.scopes[-1:] == callee.scopes[-1:]:
            continue
        body = list(statements_of(callee.scopes[-1]))
        returns = any(isinstance(each, ast.Return) and each.value for each in body)
        is_check = isinstance(callee.statement, ast.Raise | ast.Assert) and not returns
        if len(site) > 1 or is_check:
            site.append(caller)
            # Behind a function that always raises stands the check that decided to.
            if len(site) == 2 and not any(isinstance(s, ast.If | ast.Assert) for s in body):
                continue
        elif len(body) <= _HELPER_STATEMENTS and not any(isinstance(s, _LOOPS) for s in body):
            site.append(caller.loosely())
        break
    return site


def stuck_site(samples: Sequence[Sequence[Place]]) -> list[Spot]:
    """A stuck process stops at a random depth. What all the samples share is the stable part."""
    levels = zip(*(map(function_of, stack) for stack in samples), strict=False)
    shared = [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]
    # Library calls come and go within one slow loop.
    depths = [at for at, (file, _) in enumerate(shared) if origin_of(file) is Origin.USER]
    if not depths:
        return []
    place, cycle = samples[-1][depths[-1]], cycle_of(samples[-1])
    if function_of(place) in map(function_of, cycle):
        return [Spot.at(cycle[0]).loosely()]
    spot, lines = Spot.at(place), [stack[depths[-1]].line for stack in samples]
    source = source_of(place.file)
    path = source.enclosing(min(lines), max(lines)) if source else []
    inside = (
        path[path.index(spot.scopes[-1]) + 1 :] if spot.scopes and spot.scopes[-1] in path else []
    )
    loops = [each for each in inside[::-1] if isinstance(each, ast.While)]
    loops_first = [*loops, *(each for each in inside if isinstance(each, _LOOPS)), *inside[-1:]]
    spot.statement = next(iter(loops_first), None)
    if spot.statement is not None:
        spot.place = place._replace(line=spot.statement.lineno)
    return [spot]
