"""Stops a test from changing files, starting processes or using the network."""

import functools
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from hypothesis import currently_in_test_context, event, reject

P = ParamSpec("P")
T = TypeVar("T")

__tracebackhide__ = True

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_EVENTS = frozenset(
    f"{module}.{name}"
    for module, names in {
        "os": "chdir chflags chmod chown exec fork forkpty kill killpg link mkdir posix_spawn "
        "putenv remove removexattr rename rmdir setxattr spawn startfile symlink system truncate "
        "unsetenv utime",
        "socket": "bind connect getaddrinfo gethostbyaddr gethostbyname getnameinfo sendmsg "
        "sendto sethostname",
        "shutil": "copyfile copytree make_archive move rmtree unpack_archive",
        "subprocess": "Popen",
        "_posixsubprocess": "fork_exec",
        "_winapi": "CreateFile CreateJunction CreateProcess TerminateProcess",
        "winreg": "CreateKey DeleteKey DeleteValue SaveKey SetValue",
        "sqlite3": "connect",
        "syslog": "syslog",
        "webbrowser": "open",
    }.items()
    for name in names.split()
) | {"open"}
# These write their caches as a test imports a module, or first draws text.
_CACHING = (
    "importlib._bootstrap_external",
    "_frozen_importlib_external",
    "_pytest.assertion.rewrite",
    "hypothesis.configuration",
    "hypothesis.internal.charmap",
    "hypothesis.internal.constants_ast",
)


class SideEffect(BaseException):
    """`except Exception` in the code under test must not catch it."""


class _Guard:
    def __init__(self) -> None:
        self.depth = 0
        self.stopped: list[str] = []
        self.bystanders: set[threading.Thread] = set()
        """The threads that were running before the test."""
        sys.addaudithook(self._hook())

    def _hook(self) -> Callable[[str, tuple[Any, ...]], None]:
        def audit(name: str, arguments: tuple[Any, ...]) -> None:
            if name in _EVENTS and self.depth and self._forbids(name, arguments):
                self.stopped.append(name)
                raise SideEffect(name)

        return audit

    def _forbids(self, name: str, arguments: tuple[Any, ...]) -> bool:
        # A number is a descriptor of the test runner's, which the file would close.
        if name == "open" and not arguments[2] & _WRITING and not isinstance(arguments[0], int):
            return False
        if name == "sqlite3.connect" and arguments[0] == ":memory:":
            return False
        if threading.current_thread() in self.bystanders:
            return False
        for frame, _ in traceback.walk_stack(sys._getframe(2)):
            module = str(frame.f_globals.get("__name__"))
            if module.startswith(_CACHING):
                return False
            if module.partition(".")[0] not in sys.stdlib_module_names:
                break
        return True


_guard = functools.cache(_Guard)


def guarded(function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
    """Raises SideEffect if the call tried one, even if it caught that and went on."""
    guard = _guard()
    if not guard.depth:
        guard.stopped.clear()
        is_alone = threading.active_count() == 1
        others = () if is_alone else threading.enumerate()
        guard.bystanders = {each for each in others if each is not threading.current_thread()}
    guard.depth += 1
    try:
        return function(*arguments, **keywords)
    finally:
        guard.depth -= 1
        if guard.stopped:
            raise SideEffect(guard.stopped[0])


def no_side_effects(test: Callable[P, T]) -> Callable[P, T]:
    """Put it under `@given`. An input that leads to a side effect is stopped, and rejected."""

    @functools.wraps(test)
    def without_side_effects(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return guarded(test, *arguments, **keywords)
        except SideEffect as stopped:
            if not currently_in_test_context():
                raise AssertionError(f"stopped before {stopped}") from stopped
            event("stopped before", str(stopped))
        reject()

    return without_side_effects
