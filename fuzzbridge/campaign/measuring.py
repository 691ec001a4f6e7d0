"""Replays the corpus, uninstrumented, under coverage.py."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coverage import Coverage, CoverageData
from coverage.exceptions import CoverageException, CoverageWarning

import fuzzbridge
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.campaign.corpus_replay import for_each_target, import_problems, sweep
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.store import layout
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.target import Target
from fuzzbridge.triage.verdicts import is_fatal
from fuzzbridge.workers.pool import Routine
from fuzzbridge.workers.process import Watch


@dataclass
class Measured:
    coverage: Coverage
    inputs: int = 0
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Targets that could not be replayed."""


@dataclass
class _Meter:
    coverage: Coverage
    executor: Executor

    def run(self, saved: bytes, choices: list[Choice]) -> None:
        self.executor.run(choices)

    def take(self) -> bytes:
        with warnings.catch_warnings(action="ignore", category=CoverageWarning):
            return self.coverage.get_data().dumps()


@contextlib.contextmanager
def as_configured(root: Path) -> Iterator[None]:
    """coverage.py reads its configuration, and the paths in it, from the working directory."""
    try:
        with (
            contextlib.chdir(root),
            warnings.catch_warnings(action="ignore", category=CoverageWarning),
        ):
            yield
    except CoverageException as error:
        raise UsageError(f"coverage.py: {error}") from error


def measure(
    paths: tuple[str, ...], sources: Sequence[str], corpus: Corpus, settings: Settings
) -> Measured:
    # It runs from before the imports, and on into each fork, so fixtures are counted too.
    with as_configured(settings.root):
        coverage = _configured(sources)
        coverage.start()
    measured = Measured(coverage)
    dumps: list[bytes] = []

    def visit(target: Target, watch: Watch, _: float) -> Routine[None]:
        store = corpus.target(target.id)
        findings = [found for _, found in store.findings() if not is_fatal(found.failure)]
        tapes = store.inputs() + [tape.encode(found.choices) for found in findings]
        swept = yield from sweep(target, watch, tapes, lambda s, _: _Meter(coverage, s))
        dumps.extend(swept.readings)
        measured.inputs += len(swept.done)
        measured.remarks += [
            f"{target.id}: input {layout.input_name(saved)} hung or crashed, and is not counted"
            for saved in swept.fatal
        ]
        if swept.problem or not tapes:
            notes = measured.problems if swept.problem and not swept.skipped else measured.remarks
            notes.append(f"{target.id}: {swept.problem or 'nothing is stored for it'}")

    try:
        collection = for_each_target(paths, settings, visit)
    finally:
        coverage.stop()
    measured.problems += import_problems(collection)
    with as_configured(settings.root):
        data = coverage.get_data()
        for dump in dumps:
            part = CoverageData(no_disk=True)
            part.loads(dump)
            data.update(part)
    return measured


def _configured(sources: Sequence[str]) -> Coverage:
    coverage = Coverage(data_file=None, branch=True, source=list(sources) or None)
    if not (coverage.config.source or coverage.config.source_pkgs):
        own = str(Path(fuzzbridge.__file__).parent / "*")
        coverage.set_option("run:omit", [*coverage.config.run_omit, own])
    return coverage
