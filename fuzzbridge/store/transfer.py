"""Merging other corpora into one, and moving what a renamed target has stored."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.errors import UsageError
from fuzzbridge.findings import ids
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.values.shape import shape
from fuzzbridge.store import layout
from fuzzbridge.store.corpus import Corpus, TargetStore
from fuzzbridge.store.ledger import read_ledger
from fuzzbridge.store.reader import Reader


@dataclass
class Merged:
    """What a merge added."""

    inputs: int = 0
    findings: int = 0
    remarks: list[str] = field(default_factory=list)


def merge(corpus: Corpus, sources: Iterable[Path]) -> Merged:
    """Copy in every corpus found at any depth under `sources`, which stay as they are."""
    reader = Reader()
    folders = [folder for source in sources for folder in _target_folders(source, reader)]
    corpus.check_writable()
    merged = Merged(remarks=reader.remarks)
    input_folders: dict[str, list[Path]] = {}
    findings: list[tuple[Path, Finding]] = []
    for folder in folders:
        if folder.parent.name != layout.INPUTS and not (folder / layout.TARGET_FILE).exists():
            findings += reader.findings(folder)
        elif target_id := reader.target_id(folder):
            input_folders.setdefault(target_id, []).append(folder)
    for path, finding in sorted(findings, key=lambda found: _best_first(found[1])):
        store = corpus.target(finding.target)
        if absorb_duplicate(store, finding):
            continue
        if finding.known is None and len(variants_of(store, finding)) >= limits.VARIANTS:
            reader.pass_over(f"{path}: the corpus has {limits.VARIANTS} variants of this finding")
            continue
        store.add_finding(finding)
        merged.findings += 1
    merged.remarks += reader.unreadable
    for target_id, own in input_folders.items():
        store = corpus.target(target_id)
        merged.inputs += store.add_inputs({found for each in own for found in reader.tapes(each)})
        pending = {found for each in own for found in reader.tapes(each / layout.PENDING)}
        for found in pending.difference(store.pending()):
            store.add_pending(found)
            merged.inputs += 1
    for part in {folder.parent for own in input_folders.values() for folder in own}:
        corpus.update_ledger(read_ledger(part, reader))
    return merged


def move(corpus: Corpus, old: str, new: str) -> list[tuple[str, str]]:
    """Rename an id, or a folder, file or test that several ids start with. Returns the pairs."""
    old, new = (name.removeprefix("./").removesuffix("/") for name in (old, new))
    if not new or old == new:
        raise UsageError("the new id must not be empty or the same as the old one")
    renames = [
        (target_id, new + target_id.removeprefix(old))
        for target_id in corpus.target_ids()
        # A move into a subfolder or a class leaves alone what is there already.
        if ids.is_under(target_id, old)
        and not (ids.is_under(new, old) and ids.is_under(target_id, new))
    ]
    if not renames:
        raise UsageError(
            f"{corpus.folder} holds nothing under {old}; see `fuzzbridge corpus stats`"
        )
    corpus.check_writable()
    # Shortest first, so that an id is vacated before a deeper one takes its place.
    for old_id, new_id in sorted(renames, key=lambda pair: len(pair[0])):
        move_target(corpus.target(old_id), corpus.target(new_id))
    return renames


def variants_of(store: TargetStore, finding: Finding) -> list[tuple[Path, Finding]]:
    identity = finding.failure.identity
    return [found for found in store.findings() if found[1].failure.identity == identity]


def absorb_duplicate(store: TargetStore, finding: Finding) -> bool:
    """Whether the store has this variant. If so, it takes on what `finding` knows."""
    for path, stored in variants_of(store, finding):
        if _is_same_variant(stored, finding):
            known = finding.known if stored.known is None else stored.known
            confirmed = finding.confirmed if stored.confirmed is None else stored.confirmed
            shrunk = stored.shrunk or finding.shrunk
            if (known, confirmed, shrunk) != (stored.known, stored.confirmed, stored.shrunk):
                store.update_finding(
                    path, replace(stored, known=known, confirmed=confirmed, shrunk=shrunk)
                )
            return True
    return False


def _is_same_variant(one: Finding, other: Finding) -> bool:
    # Before shrinking, a value's shape says little about its cause.
    if one.shrunk and other.shrunk and shape(one.call) == shape(other.call):
        return True
    return tape.encode(one.choices) == tape.encode(other.choices)


def _best_first(finding: Finding) -> tuple[bool, bool, int]:
    return finding.known is None, not finding.shrunk, len(tape.encode(finding.choices))


def _target_folders(source: Path, reader: Reader) -> list[Path]:
    if not source.is_dir():
        raise UsageError(f"{source} is not a folder")
    parts = list(_parts(source))
    if not parts:
        raise UsageError(f"found no corpus in {source}")
    for part in parts:
        layout.check_format(part)
    return [folder for part in parts for folder in reader.target_folders(part)]


def _parts(source: Path) -> Iterator[Path]:
    """Artifacts nest a corpus under other folders, or drop the part's own name."""
    for folder, children, names in os.walk(source):
        path = Path(folder)
        children.sort()
        if layout.FORMAT_FILE in names or (
            path.name in (layout.FINDINGS, layout.INPUTS)
            and any(map(layout.TARGET_FOLDER.fullmatch, children))
        ):
            children.clear()
            yield path


def renamed(finding: Finding, old: str, new: str) -> Finding:
    history = [
        replace(each, target=new) if each.target == old else each for each in finding.history
    ]
    return replace(finding, target=new, history=history)


def move_target(old: TargetStore, new: TargetStore) -> None:
    """Each file is written before its original goes, so an interrupted move can be repeated."""
    for path, finding in old.findings():
        moved = renamed(finding, old.id, new.id)
        if not absorb_duplicate(new, moved):
            new.add_finding(moved)
        old.remove_finding(path)
    for found in old.inputs():
        new.add_input(found)
        old.remove_input(found)
    for found in old.pending():
        new.add_pending(found)
        old.remove_pending(found)
    old.remove_empty_folders()
