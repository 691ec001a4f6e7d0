"""Runs a script that was written for atheris, up to its call of `Fuzz`."""

import dis
import functools
import importlib.util
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import pytest

from fuzzbridge.targets.provider import FuzzedDataProvider


class _FuzzCalled(BaseException):
    pass


@dataclass
class Script:
    path: Path
    on_fuzz: Callable[["Script"], None] = lambda script: None
    function: Callable[[bytes], object] | None = None
    flags: dict[str, str] = field(default_factory=dict)
    """Those of libFuzzer that it gave to `Setup`."""
    unwinds: bool = False
    """Whether leaving `Fuzz` ran its `with` or `try` blocks, which may have undone its set-up."""
    module: ModuleType = field(default_factory=lambda: ModuleType("__main__"))
    _stack: BaseException | None = None
    _interception: pytest.MonkeyPatch = field(default_factory=pytest.MonkeyPatch)

    def run(self) -> None:
        # OSS-Fuzz builds with PyInstaller, which leaves `os` and `sys` there. Some rely on it.
        vars(self.module).update(__file__=str(self.path), os=os, sys=sys)
        code = compile(self.path.read_bytes(), self.path, "exec", dont_inherit=True)
        with pytest.MonkeyPatch.context() as patches:
            self.enter(patches)
            intercept(self._interception)
            _running.append(self)
            try:
                exec(code, vars(self.module))
            except _FuzzCalled as stack:
                # The real `Fuzz` never returns, so its callers' variables stay alive.
                self._stack = stack
            finally:
                _running.pop()
                self._interception.undo()
        self.function = self.function or getattr(self.module, "TestOneInput", None)

    def fuzz(self, caller: FrameType) -> None:
        self.unwinds = _is_guarded(caller)
        # A search that starts from here needs the real functions.
        self._interception.undo()
        self.on_fuzz(self)
        raise _FuzzCalled

    def enter(self, patches: pytest.MonkeyPatch) -> None:
        """Make it the program that is running."""
        patches.setitem(sys.modules, "__main__", self.module)
        patches.setattr(sys, "argv", [str(self.path)])
        if sys.path[0] != str(self.path.parent):
            sys.path.insert(0, str(self.path.parent))


_running: list[Script] = []


def intercept(patches: pytest.MonkeyPatch) -> None:
    """Until the patches are undone, `Setup` and `Fuzz` start no search."""
    patches.setattr(_tamed_atheris(), "Setup", _setup)
    patches.setattr(_tamed_atheris(), "Fuzz", _fuzz)


def _setup(args: list[str], test_one_input: Any, *_: Any, **__: Any) -> list[str]:
    if _running:
        pairs = (argument[1:].partition("=") for argument in args if argument.startswith("-"))
        _running[-1].flags = {name: value for name, _, value in pairs}
        _running[-1].function = test_one_input
    return args


def _fuzz() -> None:
    if _running:
        _running[-1].fuzz(sys._getframe(1))


def _is_guarded(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_code.co_filename != __file__:
        handlers = dis.Bytecode(frame.f_code).exception_entries  # type: ignore[attr-defined]
        if any(handler.start <= frame.f_lasti < handler.end for handler in handlers):
            return True
        frame = frame.f_back
    return False


@functools.cache
def _tamed_atheris() -> ModuleType:
    """From now on, `import atheris` succeeds, and gives a module that instruments nothing."""
    if importlib.util.find_spec("atheris") is not None:
        importlib.import_module("atheris")
    else:
        module = sys.modules["atheris"] = ModuleType("atheris")
        module.__spec__ = ModuleSpec("atheris", None)
        vars(module).update(
            Setup=_setup,
            Fuzz=_fuzz,
            Mutate=lambda data, max_size: data[:max_size],
            FuzzedDataProvider=FuzzedDataProvider,
            ALL_REMAINING=2**64 - 1,
        )
    vars(sys.modules["atheris"]).update(
        instrument_imports=lambda *_, **__: nullcontext(),
        instrument_func=lambda func: func,
        instrument_all=lambda: None,
        enabled_hooks=set(),
    )
    return sys.modules["atheris"]
