"""Has pytest collect the project once, and hands over the targets before any fixture runs."""

import contextlib
import io
import os
import re
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks
from hypothesis import is_hypothesis_test

from fuzzbridge.bridge import handover
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.store.settings import Settings, load_settings, project_root
from fuzzbridge.targets import machines, neutral, scripts
from fuzzbridge.targets.harnesses import Harness, HarnessFile, is_harness_file, mentions_atheris
from fuzzbridge.targets.target import Target, reason_of

Result = TypeVar("Result")

_HARNESSES = "harnesses"
_PRELOAD_ADVICE = "Set LD_PRELOAD to asan_with_fuzzer.so or ubsan_with_fuzzer.so in atheris.path()."


@dataclass(frozen=True)
class Selection:
    paths: tuple[str, ...] = ()
    keyword: str = ""
    marks: str = ""


@dataclass(frozen=True)
class LeftOut:
    id: str
    reason: str
    kind: Literal["skipped", "plain", "broken"]


@dataclass
class Collection:
    targets: list[Target] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def chosen(self, settings: Settings) -> "Collection":
        """With the targets that the settings exclude left out. Refuses if there never were any."""
        if not self.targets and all(left.kind == "plain" for left in self.left_out):
            count = len(self.left_out)
            detail = f"no test, of {count} collected, uses" if count else "no test was found with"
            raise UsageError(
                f"nothing to fuzz: {detail} @given, a state machine or an atheris harness"
            )
        chosen = Collection(left_out=self.left_out.copy())
        for target in self.targets:
            if settings.for_target(target.id).exclude:
                chosen.left_out.append(LeftOut(target.id, "excluded in pyproject.toml", "skipped"))
            else:
                chosen.targets.append(target)
        return chosen


def with_targets(selection: Selection, action: Callable[[Collection], Result]) -> Result:
    """`action` runs inside pytest's session, so that it can fork workers that run the items."""
    for path in selection.paths:
        if not os.path.exists(file := TargetId.parse(path).path):
            raise UsageError(f"{file}: no such file or folder")
    plugin = _Plugin(action, by_default=not selection.paths)
    arguments = [*neutral.ARGUMENTS]
    for flag, expression in (("-k", selection.keyword), ("-m", selection.marks)):
        arguments += [flag, expression] if expression else []
    with (
        tempfile.TemporaryDirectory(prefix="fuzzbridge-", ignore_cleanup_errors=True) as scratch,
        contextlib.redirect_stderr(plugin.complaints),
    ):
        plugins = [plugin, machines, neutral.Neutralizer(Path(scratch))]
        try:
            status = pytest.main([*arguments, "--", *selection.paths], plugins=plugins)
        except Exception as error:
            if not (plugin.results or plugin.error):
                raise UsageError(f"pytest could not start: {error!r}") from error
    if plugin.error is not None:
        raise plugin.error
    if plugin.results:
        return plugin.results[0]
    broken = [f"{left.id}: {left.reason}" for left in plugin.collection.left_out]
    complaint = "\n".join(broken) or plugin.complaints.getvalue().strip().removeprefix("ERROR: ")
    if complaint.endswith(".toml: Invalid statement (at line 1, column 1)"):
        complaint += ". If it starts with a byte order mark, save it without: pytest refuses one."
    raise UsageError(complaint[-2000:] or f"pytest ended with {status!r} while collecting")


def _from_here(argument: str) -> str:
    """pytest refuses a path with a bracket in it, even one in the name of the project's folder."""
    file, separator, rest = argument.partition("::")
    return os.path.relpath(file) + separator + rest if "[" in file else argument


class _Complaints(io.TextIOWrapper):
    """pytest's stderr. Modules and log handlers keep hold of it, so it must not grow for ever."""

    def __init__(self) -> None:
        super().__init__(open(os.devnull, "wb"), errors="replace")  # noqa: SIM115
        self._latest = ""

    def write(self, text: str) -> int:
        self._latest = (self._latest + text)[-4000:]
        return len(text)

    def getvalue(self) -> str:
        return self._latest


class _Plugin(Generic[Result]):
    def __init__(self, action: Callable[[Collection], Result], *, by_default: bool) -> None:
        self._action, self._by_default, self._root = action, by_default, project_root()
        self.collection = Collection()
        self.complaints = _Complaints()
        self.results: list[Result] = []
        self.error: BaseException | None = None
        self._corpus = load_settings(self._root).corpus
        self._while_collecting = pytest.MonkeyPatch()
        # Many projects are only ever tested with `python -m pytest`, from their root.
        sys.path.append(str(self._root))

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Iterator[None]:
        config, harnesses = session.config, self._root / _HARNESSES
        paths = [Path(argument).absolute() for argument in config.args]
        if (
            self._by_default
            and harnesses.is_dir()
            and not any(map(harnesses.is_relative_to, paths))
        ):
            config.args = [*config.args, str(harnesses)]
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
    def pytest_collection_modifyitems(self) -> Iterator[None]:
        with handover.without_constants():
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
        if is_harness_file(module_path):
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
        if not report.passed:
            kind: Any = "skipped" if report.skipped else "broken"
            reason = reason_of(report)
            if re.search("undefined symbol: __(sancov|sanitizer|asan|ubsan)_", reason):
                reason += f"\n{_PRELOAD_ADVICE}"
            self.collection.left_out.append(LeftOut(self._id(collector), reason, kind))
        return report

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self.error = excinfo.value

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.error = UsageError(f"pytest or a plugin failed while collecting: {excinfo.exconly()}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            for target_id, item in {self._id(item): item for item in session.items}.items():
                self._classify(target_id, item)
            self.results.append(self._action(self.collection))
        except BaseException as error:
            self.error = error
        return True

    def _id(self, node: pytest.Item | pytest.Collector) -> str:
        _, separator, rest = node.nodeid.partition("::")
        return Path(os.path.relpath(node.path, self._root)).as_posix() + separator + rest

    def _classify(self, target_id: str, item: pytest.Item) -> None:
        left_out = self.collection.left_out
        if not isinstance(item, pytest.Function) or not (
            is_hypothesis_test(item.obj) or machines.calls_runner(item.obj)
        ):
            left_out.append(LeftOut(target_id, "not a Hypothesis test", "plain"))
            return
        try:
            reason = _why_skipped(item)
        except (Exception, pytest.fail.Exception) as error:
            left_out.append(LeftOut(target_id, f"its marks are wrong: {error}", "broken"))
            return
        if reason is not None:
            left_out.append(LeftOut(target_id, reason, "skipped"))
            return
        target = Target(target_id, item)
        if isinstance(item, Harness):
            target.is_harness = True
            target.dictionaries, target.seeds = item.dictionaries(), item.seeds()
        self.collection.targets.append(target)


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
    if not (is_hypothesis_test(item.obj) or machines.runs_one_machine(item.obj)):
        return "it may run several state machines, or expect one to fail"
    if not handover.generates(item.obj):
        return "its settings leave out the generate phase"
    return None
