"""Stacks: taken from an exception or a dump, and cut down to the frames that concern the user."""

import os
import re
import sysconfig
import traceback
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from fuzzbridge.findings.origins import Origin, is_bridge, is_scaffolding, origin_of
from fuzzbridge.findings.sources import source_of

MOST_DUMPED = 100
"""faulthandler writes no more frames than this."""

_FEWEST_ROUNDS = 4
_DUMPED_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_END_OF_MAIN_THREAD = re.compile(r'(?m)^  (File "<string>", line 1 in <module>|\.\.\.)\r?$')
_DEFINITION = re.compile(r"(?:async\s+)?(?:def|class)\s")
_STDLIB = Path(sysconfig.get_path("stdlib")).as_posix() + "/"


class Place(NamedTuple):
    file: str
    line: int
    function: str

    @property
    def code(self) -> str:
        source = source_of(self.file)
        return source.line(self.line) if source else ""


def places_of(error: BaseException) -> list[Place]:
    return [
        Place(frame.f_code.co_filename, line or 0, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]


def dumped_stack(dump: str, *, is_growing: bool = False) -> list[Place]:
    """The last stack in faulthandler's output. Of several threads, that is the main one."""
    blocks = re.split(r"(?m)^.*\(most recent call first\):$", dump)
    if is_growing:
        blocks = list(filter(_END_OF_MAIN_THREAD.search, blocks))
    frames = next(filter(None, map(_DUMPED_FRAME.findall, reversed(blocks))), [])
    return [Place(_unescaped(f), int(line), _unescaped(name)) for f, line, name in frames[::-1]]


def _unescaped(text: str) -> str:
    """faulthandler writes other scripts as backslash escapes, and backslashes as they are."""
    return re.sub(
        r"\\(x[89a-f][0-9a-f]|u[0-9a-f]{4}|U000[0-9a-f]{5})",
        lambda escape: chr(int(escape[1][1:], 16)),
        text.rstrip("\r"),
    )


def is_importing(stack: Sequence[Place]) -> bool:
    return any(place.file.startswith("<frozen importlib") for place in stack)


def user_places(places: Sequence[Place]) -> list[Place]:
    """From the user's first frame on, less the tools' frames and what only they called."""
    kept: list[Place] = []
    in_tool = True
    for place in dropwhile(lambda p: origin_of(p.file) is not Origin.USER, _in_test(places)):
        if is_scaffolding(place.file):
            if not in_tool and _is_proxy(kept[-1]):
                kept.pop()
            in_tool = True
        elif not in_tool or origin_of(place.file) is Origin.USER:
            kept.append(place)
            in_tool = False
    return kept


def _is_proxy(place: Place) -> bool:
    """Hypothesis's wrappers pose as the first line of the function that they wrap."""
    line = place.code
    return line.startswith("@") or bool(_DEFINITION.match(line) and line.endswith((":", "(", ",")))


def _in_test(places: Sequence[Place]) -> Sequence[Place]:
    """A stack may begin in pytest, and pass through the test's decorators before it reaches us."""
    for at, place in enumerate(places):
        if place.function in ("_execute", "execute_on") and is_bridge(place.file):
            return places[at:]
    # Outside an execution, the hooks of plugins lie between pytest's frames.
    hooks = [at for at, place in enumerate(places) if place.function == "_multicall"]
    return places[hooks[-1] :] if hooks else places


def cycle_of(places: Sequence[Place]) -> list[Place]:
    """The frames of the recursion in which a stack ends, outermost first, the user's if any."""
    counts = Counter(map(function_of, places[-MOST_DUMPED:]))
    cycle = [place for place in places if counts[function_of(place)] >= _FEWEST_ROUNDS]
    return [place for place in cycle if origin_of(place.file) is Origin.USER] or cycle


def function_of(place: Place) -> tuple[str, str]:
    return place.file, place.function


def shown_name(file: str, root: Path) -> str:
    """The same on every machine, as far as that can be."""
    if file.startswith("<"):
        return file
    name = file.replace(os.sep, "/")
    if installed := re.search("(?:site|dist)-packages/(?!.*-packages/)(.*)", name):
        return f"site-packages/{installed[1]}"
    if name.startswith(_STDLIB):
        return f"<stdlib>/{name.removeprefix(_STDLIB)}"
    for folder, prefix in ((str(root), ""), (os.path.expanduser("~"), "~/")):
        for spelling in (file, os.path.realpath(file)):
            if spelling.startswith(folder + os.sep):
                return prefix + spelling.removeprefix(folder + os.sep).replace(os.sep, "/")
    return name


def is_in_project(shown: str) -> bool:
    return not (shown.startswith(("<", "~/", "../", "/")) or re.search("-packages/|^.:/", shown))
