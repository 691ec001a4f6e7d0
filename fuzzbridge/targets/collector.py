"""A pytest plugin that sorts the collected tests into targets and what is left out."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks
from hypothesis import is_hypothesis_test

from fuzzbridge.bridge import handover
from fuzzbridge.bridge.local_constants import without_constants
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.targets import callers, scripts
from fuzzbridge.targets.collection import Collection, LeftOut, Target
from fuzzbridge.targets.harnesses import HarnessFile, HarnessItem, with_side_files
from fuzzbridge.targets.items import ids_of, node_id, reason_of
from fuzzbridge.targets.syntax import is_harness_file, is_script, mentions_atheris

_HARNESSES = "harnesses"
_PRELOAD_ADVICE = "Set LD_PRELOAD to asan_with_fuzzer.so or ubsan_with_fuzzer.so in atheris.path()."


class Collector:
    def __init__(
        self, root: Path, corpus: Path, files: Sequence[str] | None, *, is_filtered: bool
    ) -> None:
        """With `files`, it collects all of those and nothing else, whatever the arguments say.

        `is_filtered` says that the user has deselected tests on the command line.
        """
        self._root, self._corpus, self._files = root, corpus, files
        self._is_filtered = is_filtered
        self.collection = Collection()
        self.items: dict[str, pytest.Function] = {}
        self.plain: dict[str, pytest.Item] = {}
        """The tests that are no targets."""
        self._collected: list[pytest.Item] = []
        self._by_default = False
        self._while_collecting = pytest.MonkeyPatch()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Iterator[None]:
        config, harnesses = session.config, self._root / _HARNESSES
        self._by_default = config.args_source is not pytest.Config.ArgsSource.ARGS
        paths = [Path(os.path.abspath(word)) for word in config.args if "::" not in word]
        if self._files is not None:
            config.args, paths = [str(self._root / file) for file in self._files], []
        elif self._by_default:
            if harnesses.is_dir() and not any(map(harnesses.is_relative_to, paths)):
                config.args = [*config.args, str(harnesses)]
            paths.append(harnesses)
        self.collection.whole_paths = paths
        config.args = [_from_here(argument) for argument in config.args]
        try:
            return (yield)
        finally:
            self._while_collecting.undo()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """pytest would spend time on each of a corpus's many files."""
        is_corpus = collection_path == self._corpus and not any(self._corpus.glob("*.py"))
        return is_corpus or None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        self._collected = items.copy()
        with without_constants():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, Any]:
        nodes = yield
        is_module = file_path.suffix == ".py" and file_path.stem not in ("conftest", "__init__")
        folders = Path(os.path.relpath(file_path.parent, self._root)).parts
        if (
            is_module
            and not any(isinstance(n, pytest.Module) for n in nodes)
            and (_HARNESSES in folders or (not self._by_default and is_harness_file(file_path)))
        ):
            nodes.append(
                parent.ihook.pytest_pycollect_makemodule(module_path=file_path, parent=parent)
            )
        return nodes

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> pytest.Module | None:
        if is_script(module_path):
            return HarnessFile.from_parent(parent, path=module_path)
        if mentions_atheris(module_path):
            scripts.intercept(self._while_collecting)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        try:
            report = yield
        except SystemExit as exit_:
            reason = f"it called sys.exit({exit_.code!r}) while it was imported"
            report = pytest.CollectReport(collector.nodeid, "failed", reason, None)
        if isinstance(collector, pytest.Module):
            self.collection.modules.add(node_id(collector, self._root))
        if not report.passed:
            kind: Any = "skipped" if report.skipped else "broken"
            reason = reason_of(report)
            if re.search("undefined symbol: __(sancov|sanitizer|asan|ubsan)_", reason):
                reason += f"\n{_PRELOAD_ADVICE}"
            self.collection.left_out.append(LeftOut(node_id(collector, self._root), reason, kind))
        return report

    def classify(self, session: pytest.Session) -> None:
        """Call it once collection is over."""
        selected = dict.fromkeys(session.items)
        ids = ids_of(list(dict.fromkeys([*self._collected, *selected])), self._root)
        for item in (*selected, *(item for item in ids if item not in selected)):
            is_wanted = item in selected or self._files is not None
            if left := self._admit(ids[item], item, is_wanted):
                self.collection.left_out.append(left)

    def _admit(self, target_id: str, item: pytest.Item, is_wanted: bool) -> LeftOut | None:
        if not isinstance(item, pytest.Function) or not (
            is_hypothesis_test(item.obj)
            or isinstance(item, HarnessItem)
            or callers.calls_property(item.obj, item.cls)
            or callers.calls_atheris(item.obj, item.cls)
        ):
            self.plain[target_id] = item
            return LeftOut(
                target_id, "not a Hypothesis test", "plain" if is_wanted else "deselected"
            )
        self.items[target_id] = item
        if not is_wanted:
            reason = "deselected by the project's pytest configuration"
            return LeftOut(target_id, reason, "deselected" if self._is_filtered else "skipped")
        try:
            if (reason_to_skip := _why_skipped(item)) is not None:
                del self.items[target_id]
                return LeftOut(target_id, reason_to_skip, "skipped")
        except (Exception, pytest.fail.Exception) as error:
            return LeftOut(target_id, f"its marks are wrong: {error}", "broken")
        target = Target(
            target_id,
            is_caller=not is_hypothesis_test(item.obj),
            has_examples=handover.has_examples(item.obj),
        )
        try:
            if isinstance(item, HarnessItem):
                target = item.described(target)
            elif target.is_caller and callers.calls_atheris(item.obj, item.cls):
                target = with_side_files(target, item.path, scripts.read_options(item.path))
        except UsageError as error:
            return LeftOut(target_id, str(error), "broken")
        is_superseded = isinstance(item, HarnessItem) and item.kind == "superseded"
        (self.collection.superseded if is_superseded else self.collection.targets).append(target)
        return None


def _from_here(argument: str) -> str:
    """pytest refuses a path with a bracket in it, even one in the name of the project's folder."""
    file, name = TargetId.parse(argument)
    return str(TargetId(os.path.relpath(file), name)) if "[" in file else argument


def _why_skipped(item: pytest.Function) -> str | None:
    if skip := evaluate_skip_marks(item):
        return f"marked skip: {skip.reason}"
    if xfail := evaluate_xfail_marks(item):
        return f"marked xfail: {xfail.reason}".removesuffix(": ")
    for owner in (item.obj, item.cls):
        if getattr(owner, "__unittest_skip__", False):
            return f"marked skip: {getattr(owner, '__unittest_skip_why__', '')}"
        if getattr(owner, "__unittest_expecting_failure__", False):
            return "marked expectedFailure"
    if not is_hypothesis_test(item.obj) and callers.expects_failure(item.obj):
        return "it expects its property to fail"
    if not handover.generates(item.obj):
        return "its settings leave out the generate phase"
    return None
