"""What is stored for a test that is gone follows it to its new name, where that is clear."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import TargetResult
from fuzzbridge.findings.sources import read_source
from fuzzbridge.store import transfer
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.targets.collection import Collection
from fuzzbridge.triage import saved
from fuzzbridge.triage.verdicts import Judge
from fuzzbridge.workers.pool import Routine

_MOST_CANDIDATES = 12


@dataclass
class Orphans:
    remarks: list[str] = field(default_factory=list)
    unresolved: list[TargetResult] = field(default_factory=list)
    """Those with findings that nothing can replay. They fail the run."""


def follow(judge: Judge, collection: Collection, corpus: Corpus) -> Routine[Orphans]:
    root, stored, orphans = judge.pool.setup.root, corpus.target_ids(), Orphans()
    newcomers = [target.id for target in collection.targets if target.id not in stored]
    for old, was_looked_for in _gone(stored, collection, root):
        findings = [finding for _, finding in corpus.target(old).findings()]
        if new := (yield from _successor(judge, old, findings, newcomers, collection)):
            transfer.move_target(corpus.target(old), corpus.target(new))
            newcomers = [each for each in newcomers if each != new]
            orphans.remarks.append(f"{old} is now {new}. Its findings and inputs have moved along.")
            continue
        advice = "If it was renamed, use `fuzzbridge corpus move OLD NEW`."
        if was_looked_for and any(finding.known is None for finding in findings):
            folder = corpus.target(old).findings_folder
            reason = f"it has saved findings, and is no longer a test. {advice}"
            reason += f" If it was removed, delete {folder}"
            orphans.unresolved.append(TargetResult(old, reason=judge.pool.redactor.text(reason)))
        else:
            orphans.remarks.append(f"The corpus holds {old}, which is no longer a test. {advice}")
    judge.rest()
    return orphans


def _gone(stored: list[str], collection: Collection, root: Path) -> Iterator[tuple[str, bool]]:
    """Each with whether this run would have collected it."""
    ids = {target.id for target in (*collection.targets, *collection.superseded)}
    ids |= {left.id for left in collection.left_out if left.kind != "plain"}
    files = collection.files
    for old in stored:
        target = TargetId.parse(old).split_call()[0]
        if str(target) not in ids and target.path not in ids:
            file = root / target.path
            was_looked_for = any(map(file.is_relative_to, collection.whole_paths))
            # Its file may be there still, though the test has moved out.
            if not file.exists() or (
                was_looked_for and (target.path in files or _is_emptied(file, target))
            ):
                yield old, was_looked_for


def _is_emptied(file: Path, target: TargetId) -> bool:
    return target.function.encode() not in (read_source(str(file)) or b"")


def _successor(
    judge: Judge, old: str, findings: list[Finding], newcomers: list[str], collection: Collection
) -> Routine[str | None]:
    before = TargetId.parse(old)
    namesakes = [new for new in newcomers if TargetId.parse(new).name == before.name]
    if not findings:
        return namesakes[0] if len(namesakes) == 1 else None
    neighbours = [new for new in newcomers if TargetId.parse(new).path == before.path]
    # A run since the rename has stored inputs under the new name.
    others = [target.id for target in collection.targets if target.path == before.path]
    for candidates in (namesakes, neighbours, newcomers, others):
        matches = []
        for new in candidates if len(candidates) <= _MOST_CANDIDATES else ():
            if (yield from _fails_there(judge, findings, old, new)):
                matches.append(new)
        if matches:
            return matches[0] if len(matches) == 1 else None
    return namesakes[0] if len(namesakes) == 1 else None


def _fails_there(judge: Judge, findings: list[Finding], old: str, new: str) -> Routine[bool]:
    for finding in findings:
        # Matched as strictly as a known one.
        moved = replace(transfer.renamed(finding, old, new), known="")
        now = yield from saved.recheck(judge, moved)
        if now.failure is not None and now.verdict.outcome == "fails":
            return True
        if now.status != "fixed":
            return False
    return False
