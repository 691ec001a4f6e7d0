"""Collects code that was written for atheris as pytest items."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from hypothesis import is_hypothesis_test

from fuzzbridge.bridge import handover
from fuzzbridge.bridge.harness import Harness
from fuzzbridge.errors import UsageError
from fuzzbridge.targets.collection import Target
from fuzzbridge.targets.scripts import Caller, Script, number_in

ARGUMENTS = pytest.StashKey[tuple[str, ...]]()
"""Those for scripts."""

# A wrapper may turn away an input that is too short or too long.
_PROBE_SIZES = (64, 8, 1, 1024, 4096)


class HarnessFile(pytest.Module):
    def _getobj(self) -> ModuleType:
        return ModuleType(self.path.stem)

    def collect(self) -> Iterator[pytest.Function]:
        script = Script(self.path, arguments=self.config.stash.get(ARGUMENTS, ()))
        try:
            script.run()
        except SystemExit as exit_:
            raise self.CollectError(f"it exited with {exit_.code!r} before atheris.Fuzz") from None
        except UsageError as error:
            raise self.CollectError(str(error)) from None
        if (harness := script.harness) is None:
            if b"__main__" not in self.path.read_bytes():
                return  # It is a helper of other harnesses.
            pytest.skip("it neither calls atheris.Setup nor defines TestOneInput")
        if test := handover.test_behind(harness.function):
            yield self._item(script, test.__name__, test, "property")
            return
        name = getattr(harness.function, "__name__", "")
        if test := _wrapped_by(harness.function):
            own = test.__name__ + "_property" * (test.__name__ == name)
            yield self._item(script, own, _through(harness, test), "wrapper")
        yield self._item(script, name, harness.as_test(), "superseded" if test else "bytes")

    def _item(self, script: Script, name: str, test: Any, kind: str) -> "HarnessItem":
        name = name if name.isidentifier() else "TestOneInput"
        setattr(self.obj, name, test)
        item = HarnessItem.from_parent(self, name=name, callobj=test)
        item.script, item.kind = script, kind
        return item


class HarnessItem(pytest.Function):
    script: Script
    kind: str
    """A function of `bytes`, a `property`, the `wrapper` of one, or the latter's bytes, which
    are `superseded`."""

    def described(self, target: Target) -> Target:
        if self.kind in ("property", "wrapper"):
            return replace(target, is_caller=False, reading="fuzz-one-input")
        return with_side_files(target, self.path, self.script.flags)

    def runtest(self) -> None:
        search, script = super().runtest, self.script

        def on_fuzz(again: Harness) -> None:
            vars(script.harness).update(vars(again))
            search()

        if script.unwinds and self.kind in ("bytes", "superseded"):
            Script(self.path, on_fuzz, arguments=script.arguments).run()
            return
        with pytest.MonkeyPatch.context() as patches:
            script.enter(patches)
            search()


def with_side_files(target: Target, script: Path, flags: dict[str, str]) -> Target:
    """With what OSS-Fuzz would find beside the script, and with libFuzzer's limits."""

    def beside(*endings: str) -> list[Path]:
        sides = (script.with_name(script.stem + ending) for ending in endings)
        return [side for side in sides if side.exists()]

    named = [Path(flags["dict"]).absolute()] if flags.get("dict") else []
    return replace(
        target,
        reading="raw",
        dictionaries=tuple(dict.fromkeys(beside(".dict") + named)),
        seeds=tuple(beside("_seed_corpus", "_seed_corpus.zip")),
        timeout=number_in(flags, "timeout") or None,
        memory=number_in(flags, "rss_limit_mb") * 2**20 or None,
    )


@contextmanager
def fuzzing_in_test(item: pytest.Function) -> Iterator[None]:
    """For a test that calls `Setup` and `Fuzz`. The latter then calls a property of bytes."""
    with Caller(item.path, lambda harness: harness.as_test()()).intercepted():
        yield


def _through(harness: Harness, test: Any) -> Callable[[], None]:
    """The wrapper still has its say on each failure, as a decorator of the test would."""

    def call_wrapper() -> None:
        calls: list[None] = []

        def call_test() -> None:
            calls.append(None)
            test()

        with handover.calling_instead(test, harness.function, call_test):
            for size in _PROBE_SIZES:
                if not calls:
                    harness.function(bytes(size))

    return call_wrapper


def _wrapped_by(function: Any) -> Any:
    """The one test to whose `fuzz_one_input` it passes its input, if it does no more with it."""
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
        [parameter] = inspect.signature(function).parameters
        variables = inspect.getclosurevars(function)
    except (OSError, TypeError, ValueError, SyntaxError):
        return None
    known, tests, nodes = (
        {**variables.globals, **variables.nonlocals},
        [],
        list(ast.walk(definition)),
    )
    uses = {node for node in nodes if isinstance(node, ast.Name) and node.id == parameter}
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id="len"), args=[argument]):
                uses.discard(argument)
            case ast.Call(func=callee, args=[argument]) if argument in uses:
                if test := _test_behind(ast.unparse(callee), known):
                    tests.append(test)
                    uses.discard(argument)
    return tests[0] if len(tests) == 1 and not uses else None


def _test_behind(callee: str, known: dict[str, Any]) -> Any:
    first, *rest = callee.removesuffix(".hypothesis.fuzz_one_input").split(".")
    value = known.get(first)
    for name in rest:
        value = getattr(value, name, None)
    if callee.endswith(".hypothesis.fuzz_one_input"):
        return value if is_hypothesis_test(value) else None
    return None if rest else handover.test_behind(value)
