"""Lets an exported test load a file that imports atheris. Like `support`, this is copied."""

import contextlib
import os
import runpy
import sys
import types
from collections.abc import Iterator
from typing import Any

import pytest

from fuzzbridge.export.support import ROOT


@contextlib.contextmanager
def without_atheris(**members: Any) -> Iterator[None]:
    """Meanwhile, `import atheris` gives a module that neither instruments nor fuzzes."""
    atheris = types.ModuleType("atheris")
    vars(atheris).update(
        dict.fromkeys(("Setup", "Fuzz", "FuzzedDataProvider", "Mutate", "instrument_all"), idle),
        instrument_imports=lambda *args, **kwargs: contextlib.nullcontext(),
        instrument_func=lambda function: function,
        enabled_hooks=set(),
        ALL_REMAINING=2 * sys.maxsize + 1,
    )
    vars(atheris).update(members)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "atheris", atheris)
        yield


def idle(*args: Any, **kwargs: Any) -> None:
    pass


def run_harness(path: str, name: str, data: bytes, **members: Any) -> None:
    """Run an atheris harness as a script, with `data` as the only input of its `Fuzz()`."""
    functions = []

    class Finished(BaseException):
        pass

    def set_up(args: list[str], test_one_input: Any, *more: Any, **options: Any) -> list[str]:
        functions.append(test_one_input)
        return args

    def fuzz() -> None:
        functions[-1](data)
        raise Finished

    file = ROOT / path
    with (
        without_atheris(Setup=set_up, Fuzz=fuzz, **members),
        pytest.MonkeyPatch.context() as patch,
        contextlib.suppress(Finished),
    ):
        patch.setattr(sys, "argv", [str(file)])
        patch.setattr(sys, "path", [str(file.parent), str(ROOT), *sys.path])
        # A helper that an earlier harness imported still holds that one's Setup and Fuzz.
        for helper in file.parent.glob("*.py"):
            loaded = getattr(sys.modules.get(helper.stem), "__file__", None)
            if loaded == str(helper) and b"atheris" in helper.read_bytes():
                patch.delitem(sys.modules, helper.stem)
        runpy.run_path(str(file), {"os": os, "sys": sys}, run_name="__main__")[name](data)
