"""Turns an exception, or the stack of a dead or stuck process, into a failure with an identity."""

import ast
import hashlib
import re
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzzbridge.findings import stacks
from fuzzbridge.findings.finding import Failure, Frame, Kind
from fuzzbridge.findings.origins import Origin, is_bridge, origin_of
from fuzzbridge.findings.sites import Spot, site_of, stuck_site
from fuzzbridge.findings.stacks import Place, places_of, shown_name, user_places

_LONGEST_MESSAGE = 4000
_MOST_FRAMES = 40
_LONGEST_CHAIN = 20
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{6,}|(?<= id=')\d{9,}")


def members(error: BaseException) -> Iterator[tuple[BaseException, list[Place]]]:
    """Each single exception in what may be a group, with the stack that led to it."""
    places = places_of(error)
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            for single, inner in members(member):
                yield single, places + inner
    elif isinstance(error, Warning) and error.__cause__ and not user_places(places):
        # How pytest tells of an exception in a thread or a finalizer.
        yield from members(error.__cause__)
    else:
        yield error, places


class Identifier:
    """Names failures, and remembers the answers: a search meets each one again and again."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[object, list[str]] = {}

    def __call__(self, error: BaseException) -> list[str]:
        path: list[object] = []
        for link in _chain(error):
            if isinstance(link, BaseExceptionGroup | RecursionError):
                return self._identities(error)
            path += (type(link), vars(link).get("fuzzbridge_label"))
            step = link.__traceback__
            while step is not None:
                path += (step.tb_frame.f_code.co_filename, step.tb_lineno)
                step = step.tb_next
        if (key := tuple(path)) not in self._known:
            if len(self._known) > 10_000:
                self._known.clear()
            self._known[key] = self._identities(error)
        return self._known[key]

    def _identities(self, error: BaseException) -> list[str]:
        return [failure.identity for failure in diagnose(error, self._root)]


def diagnose(error: BaseException, root: Path) -> list[Failure]:
    failures: dict[str, Failure] = {}
    for single, places in members(error):
        cause = None
        if (origin := _root_cause(single, places)) is not None:
            cause = _failure(*next(members(origin)), root, None)
        failure = _failure(single, places, root, cause)
        failures.setdefault(failure.identity, failure)
    return list(failures.values())


def diagnose_death(
    kind: Kind, type_: str, message: str, samples: Sequence[Sequence[Place]], root: Path
) -> Failure:
    """`samples` are stacks of the process, the latest last."""
    kept = [stack for stack in map(user_places, samples) if stack]
    places = kept[-1] if kept else []
    if samples and len(samples[-1]) == stacks.MOST_DUMPED and (cycle := stacks.cycle_of(places)):
        # The way into the recursion has been cut off the dump.
        site = [Spot.at(min(cycle, key=lambda place: (place.function, place))).loosely()]
    elif kind == "crash" or type_ == "MemoryLeak":
        site = site_of(places, root)
    else:
        site = [spot.loosely() if kind == "memory" else spot for spot in stuck_site(kept)]
    name = "memory" if type_ == "OutOfMemory" else type_
    return _assembled(kind, type_, message, [name], site, places, root)


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (link := _predecessor(chain[-1])) is not None and len(chain) < _LONGEST_CHAIN:
        chain.append(link)
    return chain


def _predecessor(error: BaseException) -> BaseException | None:
    return error.__context__ if error.__cause__ is None else error.__cause__


def _root_cause(error: BaseException, places: list[Place]) -> BaseException | None:
    """What a handler wrapped. An exception that merely fell during a handler has none."""
    cause = None
    for link in _chain(error)[1:]:
        if error.__cause__ is None and not _is_deliberate(places):
            break
        if places_of(link):
            cause = error = link
            places = places_of(link)
    return cause


def _is_deliberate(places: list[Place]) -> bool:
    return bool(places) and isinstance(Spot.at(places[-1]).statement, ast.Raise | ast.Assert)


def _failure(
    error: BaseException, places: list[Place], root: Path, cause: Failure | None
) -> Failure:
    places, label = user_places(places), str(vars(error).get("fuzzbridge_label", ""))
    kind: Kind = "exception"
    names = [type(error).__qualname__, label, cause.identity if cause else ""]
    if isinstance(error, RecursionError) and (cycle := stacks.cycle_of(places)):
        # Where the stack overflows is chance. Where the recursion begins is not.
        names, site, cause = ["RecursionError"], [Spot.at(cycle[0]).loosely()], None
    elif isinstance(error, MemoryError):
        kind, names, site = "memory", ["memory"], [s.loosely() for s in site_of(places, root)[:1]]
    else:
        site = site_of(places, root)
    message = _message(error)
    return _assembled(kind, type(error).__name__, message, names, site, places, root, label, cause)


def _assembled(
    kind: Kind,
    type_: str,
    message: str,
    names: list[str],
    site: list[Spot],
    places: list[Place],
    root: Path,
    label: str = "",
    cause: Failure | None = None,
) -> Failure:
    key = "\0".join([*names, *(part for spot in site for part in spot.key())])
    if len(places) > _MOST_FRAMES:
        places = places[: _MOST_FRAMES // 2] + places[-_MOST_FRAMES // 2 :]
    spots = [Frame(shown_name(s.place.file, root), s.place.line, s.function, s.code) for s in site]
    return Failure(
        kind,
        type_,
        message,
        identity=hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:12],
        location=f"{spots[0].file}:{spots[0].line}" if spots else "",
        frames=tuple(
            Frame(shown_name(p.file, root), p.line, p.function, p.code[:500]) for p in places
        ),
        label=label,
        site=tuple(spots),
        cause=cause,
    )


def _message(error: BaseException) -> str:
    # traceback copes with an exception whose __str__ raises.
    described = traceback.TracebackException(type(error), error, None, compact=True, limit=0)
    notes = getattr(error, "__notes__", ())
    text = "\n".join([str(described), *map(str, notes if isinstance(notes, list) else ())])
    text = without_addresses(text)
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("...", text)


def is_ours(error: BaseException) -> bool:
    """Whether the exception may be a fault of fuzzbridge: our code raised it, or no user's ran."""
    if isinstance(error, RecursionError | MemoryError):
        return False
    for _, places in members(error):
        files = [place.file for place in places if origin_of(place.file) is not Origin.SHARED]
        if user_places(places) and not is_bridge(files[-1]):
            return False
    return True
