"""Turns an exception, or the stack of a dead or stuck process, into a failure with an identity."""

import hashlib
import linecache
import os
import re
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from pathlib import Path

from fuzzbridge.findings.finding import Failure, Frame, Kind
from fuzzbridge.findings.origins import Origin, is_bridge, is_scaffolding, origin_of

Place = tuple[str, int, str]
"""A file, a line and a function."""

_LONGEST_MESSAGE = 4000
_MOST_FRAMES = 40
_MOST_DUMPED = 100
"""faulthandler writes no more frames than this."""
_FEWEST_ROUNDS = 4
_DUMPED_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_DEFINITION = re.compile(r"\s*(?:async\s+)?(?:def|class)\s")


def members(error: BaseException) -> Iterator[tuple[BaseException, list[Place]]]:
    """Each single exception in what may be a group, with the stack that led to it."""
    places = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if not isinstance(error, BaseExceptionGroup):
        yield error, places
        return
    for member in error.exceptions:
        for single, inner in members(member):
            yield single, places + inner


def identities(error: BaseException, root: Path) -> list[str]:
    return [_identify(single, places, root)[0] for single, places in members(error)]


def diagnose(error: BaseException, root: Path) -> list[Failure]:
    failures = []
    for single, places in members(error):
        identity, place = _identify(single, places, root)
        failures.append(
            Failure(
                kind="memory" if isinstance(single, MemoryError) else "exception",
                type=type(single).__name__,
                message=_message(single),
                identity=identity,
                location=_location(place, root),
                frames=_frames(places, root),
                label=_label(single),
            )
        )
    return failures


def diagnose_death(kind: Kind, type_: str, message: str, dump: str, root: Path) -> Failure:
    """`dump` holds faulthandler's output, with any number of samples of the stack."""
    stacks = list(_dumped_stacks(dump))
    samples = [stack for stack in map(_user_places, stacks) if stack]
    places = samples[-1] if samples else []
    place: Place | None
    if stacks and len(stacks[-1]) >= _MOST_DUMPED and (cycle := _cycle(places)):
        # The way into the recursion has been cut off the dump.
        place, exact = min(cycle, key=lambda place: (place[2], place)), False
    elif kind == "crash":
        place, exact = (places[-1] if places else None), True
    else:
        place, exact = _stable_place(samples), False
    identity = _identity(kind if kind == "memory" else type_, place, root, exact=exact)
    return Failure(kind, type_, message, identity, _location(place, root), _frames(places, root))


def _stable_place(samples: list[list[Place]]) -> Place | None:
    """A stuck process stops at a random depth. What all the samples share is the stable part."""
    shared = os.path.commonprefix([[(f, name) for f, _, name in stack] for stack in samples])  # noqa: RUF071
    if not shared:
        return None
    # Library calls come and go within one slow loop.
    places = [p for p in samples[-1][: len(shared)] if origin_of(p[0]) is Origin.USER]
    cycle = _cycle(samples[-1])
    return cycle[0] if cycle and _function(places[-1]) in map(_function, cycle) else places[-1]


def _dumped_stacks(dump: str) -> Iterator[list[Place]]:
    for sample in re.split(r"(?m)^.*\(most recent call first\):$", dump)[1:]:
        # faulthandler writes other scripts as backslash escapes.
        frames = _DUMPED_FRAME.findall(sample)
        yield [(_unescaped(f), int(line), _unescaped(name)) for f, line, name in reversed(frames)]


def _unescaped(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode("unicode_escape", "replace")


def _identify(error: BaseException, places: list[Place], root: Path) -> tuple[str, Place | None]:
    places = _user_places(places)
    # Generated code, such as a dataclass's __init__, has no source that could name a bug.
    place = next((p for p in reversed(places) if not p[0].startswith("<string")), None)
    if isinstance(error, MemoryError):
        return _identity("memory", place, root, exact=False), place
    if isinstance(error, RecursionError) and (cycle := _cycle(places)):
        # Where the stack overflows is chance. Where the recursion begins is not.
        return _identity("RecursionError", cycle[0], root, exact=False), cycle[0]
    name = f"{type(error).__qualname__} {_label(error)}"
    return _identity(name, place, root, exact=True), place


def _label(error: BaseException) -> str:
    return str(vars(error).get("fuzzbridge_label", ""))


def _user_places(places: Sequence[Place]) -> list[Place]:
    """From the user's first frame on, less the tools' frames and what only they called."""
    kept: list[Place] = []
    in_tool = True
    for place in dropwhile(lambda p: origin_of(p[0]) is not Origin.USER, _in_test(places)):
        if is_scaffolding(place[0]):
            if not in_tool and _is_proxy(kept[-1]):
                kept.pop()
            in_tool = True
        elif not in_tool or origin_of(place[0]) is Origin.USER:
            kept.append(place)
            in_tool = False
    return kept


def _is_proxy(place: Place) -> bool:
    """Hypothesis's wrappers pose as the first line of the function that they wrap."""
    line = linecache.getline(place[0], place[1]).strip()
    return line.startswith("@") or bool(_DEFINITION.match(line) and line.endswith((":", "(", ",")))


def _in_test(places: Sequence[Place]) -> Sequence[Place]:
    """A dumped stack begins in the command line, far outside the execution."""
    starts = [at for at, place in enumerate(places) if place[2] in ("_execute", "execute_on")]
    ours = [at for at in starts if origin_of(places[at][0]) is Origin.TOOL]
    return places[ours[0] :] if ours else places


def _cycle(places: Sequence[Place]) -> list[Place]:
    """The frames of the recursion in which a stack ends, outermost first, the user's if any."""
    counts = Counter(map(_function, places[-_MOST_DUMPED:]))
    cycle = [place for place in places if counts[_function(place)] >= _FEWEST_ROUNDS]
    return [place for place in cycle if origin_of(place[0]) is Origin.USER] or cycle


def _function(place: Place) -> tuple[str, str]:
    return place[0], place[2]


def _identity(name: str, place: Place | None, root: Path, *, exact: bool) -> str:
    parts = [name]
    if place is not None:
        file, line, function = place
        parts += [_portable_name(file, root), function]
        if exact:
            parts += _line_identity(file, line)
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:12]


def _line_identity(file: str, line: int) -> list[str]:
    """The line's text, and how often it has come before under the same definition."""
    lines = linecache.getlines(file)
    if not 0 < line <= len(lines):
        return []
    text, repeats, header = lines[line - 1].strip(), 0, ""
    for at in range(line - 2, -1, -1):
        if _DEFINITION.match(lines[at]):
            header = lines[at]
            break
        repeats += lines[at].strip() == text
    # Methods of one name in different classes may well share a line.
    classes = (lines[at] for at in range(line - 1, -1, -1) if lines[at].startswith("class "))
    owner = next(classes, "") if header[:1].isspace() else ""
    return [text, str(repeats), re.split(r"[(:]", owner)[0]]


def _portable_name(file: str, root: Path) -> str:
    """The same for a library's file on every machine."""
    return re.split(r"(?:-packages|python3\.\d+)/", _shown_name(file, root))[-1]


def _shown_name(file: str, root: Path) -> str:
    return file.removeprefix(f"{root}{os.sep}")


def _location(place: Place | None, root: Path) -> str:
    return "" if place is None else f"{_shown_name(place[0], root)}:{place[1]}"


def _frames(places: Sequence[Place], root: Path) -> tuple[Frame, ...]:
    places = _user_places(places)
    if len(places) > _MOST_FRAMES:
        places = places[: _MOST_FRAMES // 2] + places[-_MOST_FRAMES // 2 :]
    return tuple(
        Frame(_shown_name(file, root), line, function, linecache.getline(file, line).strip()[:500])
        for file, line, function in places
    )


def _message(error: BaseException) -> str:
    # traceback copes with an exception whose __str__ raises.
    text = str(traceback.TracebackException(type(error), error, None, compact=True))
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."


def is_ours(error: BaseException) -> bool:
    """Whether the exception may be a fault of fuzzbridge: our code raised it, or no user's ran."""
    if isinstance(error, RecursionError | MemoryError):
        return False
    for _, places in members(error):
        files = [file for file, _, _ in places if origin_of(file) is not Origin.SHARED]
        if _user_places(places) and not is_bridge(files[-1]):
            return False
    return True
