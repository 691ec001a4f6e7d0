"""Runs code that was written for atheris, up to its call of `Fuzz`."""

import configparser
import dis
import functools
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import pytest

from fuzzbridge.bridge.harness import Harness, mutations
from fuzzbridge.bridge.recursion import Stack
from fuzzbridge.choices.provider import FuzzedDataProvider
from fuzzbridge.errors import UsageError


class _FuzzCalled(BaseException):
    pass


@dataclass
class Caller:
    """A script or a test, and what it has told `Setup`."""

    path: Path
    on_fuzz: Callable[[Harness], None] = lambda harness: None
    flags: dict[str, str] = field(default_factory=dict)
    """Those of libFuzzer."""
    harness: Harness | None = None
    stack: Stack = field(default_factory=lambda: Stack(sys.getrecursionlimit()))
    _interception: pytest.MonkeyPatch = field(default_factory=pytest.MonkeyPatch)

    @contextmanager
    def intercepted(self) -> Iterator[None]:
        intercept(self._interception)
        _running.append(self)
        try:
            yield
        finally:
            _running.pop()
            self._interception.undo()

    def set_up(self, flags: Sequence[str], function: Any, options: dict[str, Any]) -> None:
        # libFuzzer takes the last of two, and OSS-Fuzz's flags are in sys.argv.
        pairs = (flag[1:].partition("=") for flag in flags)
        self.flags = read_options(self.path) | {name: value for name, _, value in pairs}
        self.harness = Harness(
            function,
            Stack(self.stack.limit, 1),
            _tamed_atheris(),
            number_in(self.flags, "max_len") or None,
            bool(number_in(self.flags, "only_ascii")),
            options.get("custom_mutator"),
            options.get("custom_crossover"),
        )

    def fuzz(self, caller: FrameType) -> None:
        if self.harness is None:
            raise RuntimeError("atheris.Setup must be called before atheris.Fuzz")
        self.harness.stack = self.stack.called_by(caller)
        # A search that starts from here needs the real functions.
        self._interception.undo()
        try:
            self.on_fuzz(self.harness)
        finally:
            intercept(self._interception)


@dataclass
class Script(Caller):
    arguments: Sequence[str] = ()
    unwinds: bool = False
    """Whether leaving `Fuzz` ran its `with` or `try` blocks, which may have undone its set-up."""
    module: ModuleType = field(default_factory=lambda: ModuleType("__main__"))
    _ending: BaseException | None = None

    def run(self) -> None:
        # OSS-Fuzz builds with PyInstaller, which leaves `os` and `sys` there. Some rely on it.
        names = vars(self.module)
        names.update(__file__=str(self.path), os=os, sys=sys)
        code = compile(self.path.read_bytes(), self.path, "exec", dont_inherit=True)
        with pytest.MonkeyPatch.context() as patches, self.intercepted():
            self.enter(patches)
            try:
                self.stack.call(exec, code, names)
            except BaseException:
                # The real `Fuzz` never returns, so whatever follows it does not count.
                if self._ending is None:
                    raise
        if self.stack.set_by not in (None, names):
            # A module will not be imported again for the next script.
            sys.setrecursionlimit(max(self.stack.limit, sys.getrecursionlimit()))
        if not isinstance(self._ending, _FuzzCalled | None):
            raise self._ending
        if self.harness is None and "TestOneInput" in names:
            self.set_up((), names["TestOneInput"], {})

    def fuzz(self, caller: FrameType) -> None:
        """Keeping the exception keeps the variables of its callers alive."""
        if self._ending is None:
            self.unwinds = _is_guarded(caller)
            try:
                super().fuzz(caller)
            except BaseException as error:
                self._ending = error
                raise
            self._ending = _FuzzCalled()
        raise self._ending

    def set_up(self, flags: Sequence[str], function: Any, options: dict[str, Any]) -> None:
        if self._ending is None:
            super().set_up(flags, function, options)

    def enter(self, patches: pytest.MonkeyPatch) -> None:
        """Make it the program that is running."""
        patches.setitem(sys.modules, "__main__", self.module)
        patches.setattr(sys, "argv", [str(self.path), *self.arguments])
        if sys.path[0] != str(self.path.parent):
            sys.path.insert(0, str(self.path.parent))


def read_options(script: Path) -> dict[str, str]:
    """libFuzzer's flags in the file that OSS-Fuzz would find beside the script."""
    file, parser = script.with_suffix(".options"), configparser.ConfigParser(interpolation=None)
    try:
        parser.read(file, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        raise UsageError(f"{file.name} cannot be read: {error}") from None
    options = dict(parser["libfuzzer"]) if parser.has_section("libfuzzer") else {}
    if "dict" in options:
        # The build copies it beside the fuzzer, so it need not be here.
        beside = script.parent / options.pop("dict")
        options |= {"dict": str(beside)} if beside.is_file() else {}
    return options


def number_in(flags: dict[str, str], name: str) -> int:
    """Zero if it is not given."""
    if not (text := flags.get(name, "0")).isdecimal():
        raise UsageError(f"libFuzzer's {name} must be a whole number, not {text!r}")
    return int(text)


_running: list[Caller] = []


def intercept(patches: pytest.MonkeyPatch) -> None:
    """Until the patches are undone, `Setup` and `Fuzz` start no search."""
    patches.setattr(_tamed_atheris(), "Setup", _setup)
    patches.setattr(_tamed_atheris(), "Fuzz", _fuzz)


def _setup(args: Sequence[str], test_one_input: Any, **options: Any) -> list[str]:
    """Returns the arguments that are not libFuzzer's, as atheris does."""
    flags = [word for word in args if word.startswith("-") and word[1:2] not in ("", "-")]
    if _running:
        _running[-1].set_up(flags, test_one_input, options)
    return [word for word in args if word not in flags]


def _fuzz() -> None:
    if _running:
        _running[-1].fuzz(sys._getframe(1))


def _is_guarded(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_code is not Stack.call.__code__:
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
            Setup=_setup, Fuzz=_fuzz, FuzzedDataProvider=FuzzedDataProvider, ALL_REMAINING=2**64 - 1
        )
    vars(sys.modules["atheris"]).update(
        Mutate=lambda data, max_size: mutations[-1](data, max_size),
        instrument_imports=lambda *_, **__: nullcontext(),
        instrument_func=lambda func: func,
        instrument_all=lambda: None,
        enabled_hooks=set(),
    )
    return sys.modules["atheris"]
