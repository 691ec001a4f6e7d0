"""Adds an item for each saved finding, and with `--fuzz-corpus`, for each target's inputs."""

import os
import unittest
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Any, cast

import pytest

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.plugin.project import root_of
from fuzzbridge.plugin.replays import Replays
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import load_settings
from fuzzbridge.targets.items import ids_of

_REPLAYING = pytest.StashKey[Callable[[pytest.Function], AbstractContextManager[None]]]()


class Apart(pytest.Item):
    """One whose test runs in another process."""

    check: Callable[[], None]

    def runtest(self) -> None:
        self.check()

    def reportinfo(self) -> tuple[Path, int, str]:
        # Under the session, its name is a whole id.
        file, name = TargetId.parse(self.name)
        if self.parent is self.session and name:
            return self.config.rootpath / file, 0, name
        return self.path, 0, self.name


class Collecting:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._root = config, root_of(config)
        self._findings: dict[str, list[tuple[Path, Finding]]] = defaultdict(list)
        self._stored: dict[str, list[str]] = defaultdict(list)
        """By test, the targets that have no item yet."""
        self._problems: list[str] = []
        self._files: dict[Path, bool] = {}
        """Whether each module could be collected."""
        try:
            settings = load_settings(self._root)
            self._corpus = Corpus(settings.corpus)
            for path, finding in self._corpus.all_findings():
                self._findings[finding.target].append((path, finding))
            ids = self._corpus.target_ids() if config.option.fuzz_corpus else self._findings
        except UsageError as error:
            self._problems.append(str(error))
            return
        self._problems += self._corpus.unreadable
        for target in ids:
            if not settings.for_target(target).exclude:
                self._stored[str(TargetId.parse(target).split_call()[0])].append(target)
        self._replays = Replays(config, settings)
        config.add_cleanup(self._replays.close)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(collector, pytest.Module):
            self._files[collector.path] = report.passed
        tests = [node for node in report.result if isinstance(node, pytest.Function)]
        for test, test_id in ids_of(tests, self._root).items() if self._stored else ():
            at = report.result.index(test) + 1
            targets = self._stored.pop(test_id, ())
            report.result[at:at] = [
                item
                for t in targets
                for item in self._items(t, collector, cast(pytest.Function, test))
            ]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        """For harnesses and bare state machines, which pytest does not collect, and lost tests."""
        for test_id, targets in self._stored.items():
            if self._is_selected(self._root / TargetId.parse(test_id).path):
                items += [item for target in targets for item in self._items(target, session, None)]
        if self._problems:
            fail = partial(pytest.fail, "\n".join(self._problems), pytrace=False)
            items.append(_apart(session, "fuzzbridge-corpus", fail))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Iterator[None]:
        with ExitStack() as stack:
            if _REPLAYING in item.stash:
                stack.enter_context(item.stash[_REPLAYING](item))
            return (yield)

    def _is_selected(self, file: Path) -> bool:
        config = self._config
        paths = [Path(os.path.abspath(word)) for word in config.args if "::" not in word]
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            paths.append(self._root / "harnesses")
        if file in self._files or not any(map(file.is_relative_to, paths)):
            return self._files.get(file, False) and any(map(file.is_relative_to, paths))
        below = [
            each for each in (file, *file.parents) if any(path in each.parents for path in paths)
        ]
        return not any(
            config.hook.pytest_ignore_collect(collection_path=p, config=config) for p in below
        )

    def _items(
        self, target: str, parent: pytest.Collector, test: pytest.Function | None
    ) -> Iterator[pytest.Item]:
        replays, (test_id, call) = self._replays, TargetId.parse(target).split_call()
        findings = self._findings[target]

        def item(label: str, here: Any, apart: Callable[[], None]) -> pytest.Item:
            label += f"#{call}" * (call > 1)
            name = test.name if test else str(test_id)
            name = f"{name[:-1]}-{label}]" if name.endswith("]") else f"{name}[{label}]"
            if test is None or here is None:
                return _apart(parent, name, apart, test)
            twin = _twin(test, name)
            twin.stash[_REPLAYING] = here
            return twin

        for path, finding in findings if self._config.option.fuzz_findings else ():
            here = (
                partial(replays.finding_here, path, finding)
                if replays.is_harmless(finding)
                else None
            )
            yield item(f"finding-{path.stem}", here, partial(replays.finding_apart, path, finding))
        if self._config.option.fuzz_corpus and (tapes := self._corpus.target(target).inputs()):
            known = [finding for _, finding in findings if finding.known is not None]
            corpus = (target, tapes, known)
            yield item(
                "corpus",
                partial(replays.corpus_here, *corpus),
                partial(replays.corpus_apart, *corpus),
            )


def _apart(
    parent: pytest.Collector, name: str, check: Callable[[], None], test: pytest.Item | None = None
) -> Apart:
    item = Apart.from_parent(
        parent, name=name, **({"nodeid": name} if parent is parent.session else {})
    )
    item.check = check
    for mark in test.own_markers if test else ():
        if mark.name != "usefixtures":
            item.own_markers.append(mark)
    return item


def _twin(test: pytest.Function, name: str) -> pytest.Function:
    """The same test, with the same fixtures, parameters and marks, under another name."""
    assert test.parent is not None
    options: dict[str, Any] = {
        "callspec": getattr(test, "callspec", None),
        "fixtureinfo": test._fixtureinfo,
    }
    options["originalname"] = test.originalname
    if test.cls is None:
        # A plugin may have made the test, as Schemathesis does.
        options["callobj"] = test.obj
    # unittest finds the method by the item's name, so there only the id can change.
    is_unittest = issubclass(test.cls or object, unittest.TestCase)
    kind = type(test) if type(test).__init__ is pytest.Function.__init__ else pytest.Function
    twin = kind.from_parent(test.parent, name=test.name if is_unittest else name, **options)
    # pytest may make the id from the original name and the parameters.
    named = Apart.from_parent(test.parent, name=name)
    for key in ("_id", "_nodeid"):
        if hasattr(named, key):
            setattr(twin, key, getattr(named, key))
    twin.extra_keyword_matches.add(name)
    twin.own_markers = test.own_markers.copy()
    return twin
