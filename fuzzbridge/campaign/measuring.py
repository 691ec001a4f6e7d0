"""Replays the corpus, uninstrumented, under coverage.py."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coverage import Coverage, CoverageData

from fuzzbridge.campaign.corpus_replay import Visit, for_each_target, import_problems
from fuzzbridge.choices import tape
from fuzzbridge.store import layout
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import Settings
from fuzzbridge.workers.coverage_py import as_configured, configured
from fuzzbridge.workers.pool import Routine


@dataclass
class Measured:
    coverage: Coverage
    inputs: int = 0
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Targets that could not be replayed."""


def measure(
    paths: tuple[str, ...], sources: Sequence[str], corpus: Corpus, settings: Settings
) -> Measured:
    with as_configured(settings.root):
        coverage = configured(sources)
    measured = Measured(coverage)
    dumps: list[bytes] = []

    def replay(visit: Visit) -> Routine[None]:
        target = visit.target
        store = corpus.target(target.id)
        findings = [found for _, found in store.findings() if not found.failure.is_fatal]
        tapes = store.inputs() + [tape.encode(found.choices) for found in findings]
        observed = yield from visit.observe(tapes, "coverage")
        dumps.extend(observed.coverage)
        measured.inputs += len(observed.done)
        measured.remarks += [
            f"{target.id}: input {layout.input_name(saved)} hung or crashed, and is not counted"
            for saved in observed.fatal
        ]
        if observed.problem or not tapes:
            notes = (
                measured.problems if observed.problem and not observed.skipped else measured.remarks
            )
            notes.append(f"{target.id}: {observed.problem or 'nothing is stored for it'}")

    # Workers measure from before their imports, so fixtures are counted too.
    collection = for_each_target(paths, settings, replay, tuple(sources))
    measured.problems += import_problems(collection)
    with as_configured(settings.root):
        data = coverage.get_data()
        for dump in dumps:
            part = CoverageData(no_disk=True)
            part.loads(dump)
            data.update(part)
    return measured
