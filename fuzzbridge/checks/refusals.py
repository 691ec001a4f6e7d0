"""Tells the ways in which code turns down a bad value from the ways in which it breaks."""

import dis
import errno
import functools
import reprlib
import sys
from collections.abc import Callable, Iterable
from pathlib import PurePath
from types import TracebackType
from typing import Any, ParamSpec

from fuzzbridge.checks.equality import show
from fuzzbridge.errors import UsageError

P = ParamSpec("P")

__tracebackhide__ = True

IS_FAILURE = "fuzzbridge_is_failure"
"""An attribute of an error that was raised on a value which the code itself had made."""
ON_REFUSAL = "fuzzbridge_on_refusal"
"""An attribute of a test that may raise: what to call when the code refuses an input.

It is a list, so that the copies that decorators make of it stay one object.
"""

_VALIDATING = (ValueError, TypeError, NotImplementedError, OverflowError, SyntaxError)
_NO_SUCH_FILE = (FileNotFoundError, IsADirectoryError, NotADirectoryError)
_RAISE = dis.opmap["RAISE_VARARGS"]
_TESTING = ("fuzzbridge", "hypothesis", "_pytest")
_SHALLOW = 64
_TOO_MANY_DIGITS = "Exceeds the limit ("
"""Python's own refusal to convert an integer of thousands of digits."""


def may_raise(*refusals: type[BaseException]) -> Callable[[Callable[P, Any]], Callable[P, None]]:
    """Put it under `@given`. The test passes on an input that the code refuses."""
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in refusals):
        raise UsageError(f"may_raise takes classes of exception, not {show(refusals)}")

    def decorate(test: Callable[P, Any]) -> Callable[P, None]:
        listeners: list[Callable[[], None]] = []

        @functools.wraps(test)
        def allowing_refusals(*arguments: P.args, **keywords: P.kwargs) -> None:
            try:
                test(*arguments, **keywords)
            except refusals as error:
                if hasattr(error, IS_FAILURE):
                    raise
            except Exception as error:
                if not is_refusal(error, refusals, [*arguments, *keywords.values()]):
                    raise
            else:
                return
            for listener in listeners:
                listener()

        setattr(allowing_refusals, ON_REFUSAL, listeners)
        return allowing_refusals

    return decorate


def is_refusal(
    error: BaseException, refusals: tuple[type[BaseException], ...], values: Iterable[object]
) -> bool:
    if isinstance(error, RecursionError):
        # Deep nesting overflows any recursive code. Endless recursion shows on small values too.
        return len(_sketch(values)) >= _SHALLOW
    if isinstance(error, Warning | MemoryError | ModuleNotFoundError):
        return True
    if type(error) is ValueError and str(error).startswith(_TOO_MANY_DIGITS):
        return True
    if isinstance(error, OSError) and error.errno == errno.EOVERFLOW:
        return OverflowError in refusals
    is_validation = (
        (isinstance(error, _NO_SUCH_FILE) and _names(values, error))
        or _is_of_a_dependency(error)
        or (isinstance(error, _VALIDATING) and is_deliberate(error))
    )
    return not hasattr(error, IS_FAILURE) and (isinstance(error, refusals) or is_validation)


def _names(values: Iterable[object], error: OSError) -> bool:
    """Whether the input names the file, as an include does. The code may add folder and suffix."""
    if not isinstance(error.filename, str | bytes | PurePath):
        return is_deliberate(error)
    stem = PurePath(_text(error.filename)).stem
    return any(stem in _text(value) for value in values)


def _text(value: object) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def _is_of_a_dependency(error: BaseException) -> bool:
    """Whether its class is that of a library to which the code has handed the value."""
    home, packages = type(error).__module__.partition(".")[0], _trail(error)[0]
    is_other = bool(packages[1:]) and home not in (*packages[:2], *_TESTING)
    is_slip = home in sys.stdlib_module_names or isinstance(error, AssertionError)
    return is_other and not is_slip


def is_deliberate(error: BaseException) -> bool:
    """Whether a `raise` statement made it, in the package that the test called."""
    packages, last = _trail(error)
    if last is None or len(packages) < 2 or packages[-1] != packages[1]:
        return False
    return last.tb_frame.f_code.co_code[last.tb_lasti] == _RAISE


def _trail(error: BaseException) -> tuple[list[str], TracebackType | None]:
    """The package of each frame from the test's own, and the last entry."""
    packages, last = [], None
    trace: TracebackType | None = error.__traceback__
    while trace is not None:
        module = str(trace.tb_frame.f_globals.get("__name__"))
        if not module.startswith("fuzzbridge.") or trace.tb_next is None:
            packages.append(module.partition(".")[0])
        trace, last = trace.tb_next, trace
    return packages, last


def _sketch(values: Iterable[object]) -> str:
    shortener = reprlib.Repr()
    vars(shortener).update({name: _SHALLOW for name in vars(shortener) if name.startswith("max")})
    return "".join(map(shortener.repr, values))
