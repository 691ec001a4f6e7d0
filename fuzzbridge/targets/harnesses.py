"""Collects a script that was written for atheris as one more pytest item."""

import ast
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pytest

from fuzzbridge.bridge import handover
from fuzzbridge.targets.scripts import Script
from fuzzbridge.targets.syntax import called_name


def mentions_atheris(path: Path) -> bool:
    return b"atheris" in path.read_bytes()


def is_harness_file(path: Path) -> bool:
    source = path.read_bytes()
    try:
        tree = ast.parse(source if b"atheris" in source or b"TestOneInput" in source else "")
    except (SyntaxError, ValueError):
        # Running it will tell the user what is wrong.
        return True
    nodes = list(ast.walk(tree))
    functions = [n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    # A Hypothesis test with an atheris entry point at its foot is collected as the test it is.
    if any(
        function.name.startswith("test") and "given" in map(called_name, function.decorator_list)
        for function in functions
    ):
        return False
    # It may leave the call of `Setup` to a helper.
    if "fuzz" in path.stem and "test" not in path.stem and b"import atheris" in source:
        return True
    return "Setup" in map(called_name, nodes) or any(
        function.name == "TestOneInput" and function in tree.body for function in functions
    )


class HarnessFile(pytest.Module):
    def _getobj(self) -> ModuleType:
        return ModuleType(self.path.stem)

    def collect(self) -> Iterator[pytest.Function]:
        script = Script(self.path)
        try:
            script.run()
        except SystemExit as exit_:
            raise self.CollectError(f"it exited with {exit_.code!r} before atheris.Fuzz") from None
        if script.function is None:
            if b"__main__" not in self.path.read_bytes():
                return  # It is a helper of other harnesses.
            pytest.skip("it neither calls atheris.Setup nor defines TestOneInput")
        if test := handover.test_behind(script.function):
            name, kind = test.__name__, pytest.Function
        else:
            name, kind = getattr(script.function, "__name__", ""), Harness
            longest = int(script.flags.get("max_len", 0)) or None
            test = handover.test_of_bytes(lambda data: script.function(data), longest)  # type: ignore[misc]
        name = name if name.isidentifier() else "TestOneInput"
        setattr(self.obj, name, test)
        item = kind.from_parent(self, name=name, callobj=test)
        if isinstance(item, Harness):
            item.script = script
        yield item


class Harness(pytest.Function):
    """A function of bytes."""

    script: Script

    def dictionaries(self) -> list[Path]:
        named = self.script.flags.get("dict")
        return self._side_files(".dict") + ([Path(named).absolute()] if named else [])

    def seeds(self) -> list[Path]:
        return self._side_files("_seed_corpus", "_seed_corpus.zip")

    def runtest(self) -> None:
        search = super().runtest

        def on_fuzz(again: Script) -> None:
            self.script.function = again.function
            search()

        if self.script.unwinds:
            Script(self.path, on_fuzz).run()
            return
        with pytest.MonkeyPatch.context() as patches:
            self.script.enter(patches)
            search()

    def _side_files(self, *endings: str) -> list[Path]:
        """Those that OSS-Fuzz would find beside the harness."""
        sides = (self.path.with_name(self.path.stem + ending) for ending in endings)
        return [side for side in sides if side.exists()]
