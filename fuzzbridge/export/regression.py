"""Findings as a pytest file, or as a patch. Verdicts decide what each has become."""

import ast
import codecs
import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fuzzbridge.choices.current_input import Input
from fuzzbridge.errors import UsageError
from fuzzbridge.export import cases, document
from fuzzbridge.export.code import CannotExport
from fuzzbridge.export.patch import Patch
from fuzzbridge.findings.finding import Failure, Finding, Launch
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.replay.jobs import Inspect, Original, Replay, Tries
from fuzzbridge.store.files import explained, remove, write_atomically
from fuzzbridge.store.given import Given
from fuzzbridge.store.settings import Settings
from fuzzbridge.triage.replays import Replayer, replaying
from fuzzbridge.triage.verdicts import Case

_OTHER_HASH_SEEDS = ("1", "2", "3")
# Hypothesis runs a failing property twice, and calls it flaky unless both fail.
_TWICE = Tries(2, 2, once_failed=2)


@dataclass(frozen=True)
class Outcome:
    finding: Finding
    status: Literal["plain", "fails", "passes", "patched", "present", "refused"]
    """A "plain" test is proven to fail as its finding does. Others replay the finding."""
    detail: str = ""
    """The test's name, or why it was refused."""


@dataclass
class _Subject:
    name: str
    finding: Finding
    """As its verdict has just shown it, so that no name in a file becomes code."""
    fails: bool
    original: Original | None
    plain: cases.Case | None = None


def export(findings: Sequence[Finding], output: Path, settings: Settings) -> list[Outcome]:
    """Add a test for each finding to `output`. One outcome per finding."""
    output, root = output.absolute(), settings.root.resolve()
    mark, existing = _read(output)
    wanted = {cases.key_of(finding): finding for finding in reversed(findings)}
    new = [f for f in findings if wanted[key := cases.key_of(f)] is f and not _holds(existing, key)]
    outcomes: dict[int, Outcome] = {}
    with _examined(new, settings, outcomes) as (replayer, subjects):
        _prove(replayer, list(subjects.values()), output, root)
    tests = []
    for finding in new:
        if subject := subjects.pop(id(finding), None):
            case = subject.plain or cases.replaying_case(subject.name, subject.finding)
            tests.append(case.text(subject.finding))
            status: Literal["plain", "fails", "passes"] = "fails" if subject.fails else "passes"
            outcomes[id(finding)] = Outcome(
                finding, "plain" if subject.plain else status, case.name
            )
    if tests:
        write_atomically(output, mark + document.extended(existing, tests, root, output).encode())
    return [outcomes.pop(id(each), Outcome(each, "present")) for each in findings]


def example_patch(findings: Sequence[Finding], settings: Settings) -> tuple[bytes, list[Outcome]]:
    """A diff, relative to the root, that adds each finding to its test as an `@example`."""
    root = settings.root.resolve()
    patch, outcomes = Patch(root), dict[int, Outcome]()
    with _examined(findings, settings, outcomes) as (replayer, subjects):
        doubted: set[int] = set()
        for key, subject in subjects.items():
            beside = root / TargetId.parse(subject.finding.target).path
            if _prove(replayer, [subject], beside, root, hash_seeds=()):
                doubted.add(key)
    for finding in findings:
        if id(finding) in subjects:
            subject = subjects[id(finding)]
            try:
                if subject.original is None or id(finding) in doubted:
                    raise CannotExport("one @example would not show it")
                added = patch.add(subject.finding, subject.original)
                outcomes[id(finding)] = Outcome(finding, "patched" if added else "present")
            except CannotExport as error:
                outcomes[id(finding)] = Outcome(finding, "refused", str(error))
    return patch.diff(), [outcomes[id(finding)] for finding in findings]


def _read(output: Path) -> tuple[bytes, str]:
    """Its byte order mark, and its text."""
    with explained(f"cannot read {output}"):
        content = output.read_bytes() if output.exists() else b""
    try:
        ast.parse(text := content.decode("utf-8-sig"))
    except (ValueError, SyntaxError) as error:
        raise UsageError(f"cannot add to {output}: it is not valid Python ({error})") from None
    return codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8), text


def _holds(text: str, key: str) -> bool:
    """Its docstring tells a test even after it has been renamed."""
    return f"_{key}(" in text or f"finding {key}" in text


@contextlib.contextmanager
def _examined(
    findings: Sequence[Finding], settings: Settings, refusals: dict[int, Outcome]
) -> Iterator[tuple[Replayer, dict[int, _Subject]]]:
    """Both dictionaries are by the findings' ids."""
    present, subjects = [], {}
    for finding in findings:
        if os.path.isfile(settings.root / TargetId.parse(finding.target).path):
            present.append(Given("", finding.target, finding))
        else:
            refusals[id(finding)] = Outcome(finding, "refused", "its test is gone")
    with replaying(present, settings) as replayer:
        for given in present:
            assert given.finding is not None
            try:
                subjects[id(given.finding)] = _subject(replayer, given, given.finding)
            except UsageError as error:
                refusals[id(given.finding)] = Outcome(given.finding, "refused", str(error))
        yield replayer, subjects


def _subject(replayer: Replayer, given: Given, saved: Finding) -> _Subject:
    now = replayer.replay(given)
    if now.status == "stale":
        raise UsageError(now.remark or "its strategy no longer makes this value")
    finding = replace(now.finding, known=saved.known) if now.finding else saved
    if now.finding is None and cases.is_one_call(saved):
        finding = now.verdict.applied_to(saved, saved.failure)
    subject = _Subject(cases.name_of(saved), finding, now.finding is not None, None)
    if cases.is_one_call(finding) and finding.failure.kind == "exception":
        judge, finish = replayer.judge, replayer.pool.finish
        worker = finish(judge.used(Case.of(finding)))
        subject.original = finish(judge.ask(worker, Inspect(finding.target))).value
    return subject


def _prove(
    replayer: Replayer,
    subjects: list[_Subject],
    beside: Path,
    root: Path,
    hash_seeds: Sequence[str] = _OTHER_HASH_SEEDS,
) -> bool:
    """Give each a plain test if that fails as its finding does. Says whether any did not."""
    for subject in subjects:
        finding, original = subject.finding, subject.original
        if (
            subject.fails
            and original
            and original.is_plain
            and _shares_conftests(finding, beside, root)
        ):
            with contextlib.suppress(CannotExport, RecursionError):
                subject.plain = cases.plain_case(subject.name, finding, original)
    tried = [subject for subject in subjects if subject.plain]
    if not tried:
        return False
    trial = beside.with_name(f"fuzzbridge_trial_{os.urandom(6).hex()}.py")
    tests = [subject.plain.text() for subject in tried if subject.plain]
    file, judge = Path(os.path.relpath(trial, root)).as_posix(), replayer.judge
    write_atomically(trial, document.extended("", tests, root, trial).encode(), durable=False)
    try:
        # A plain test runs under any hash seed, and beside the others.
        for hash_seed in (replayer.pool.launch.hash_seed, *hash_seeds):
            for subject in (each for each in tried if each.plain):
                case = Case([Input(f"{file}::{subject.name}", [])], launch=Launch(hash_seed))
                worker = replayer.pool.finish(judge.used(case))
                routine = judge.replay(worker, case, Replay("", (), tries=_TWICE))
                verdict = replayer.pool.finish(routine)
                wanted = _way(subject.finding.failure)
                if not (all(verdict.tries) and wanted in map(_way, verdict.failures)):
                    subject.plain = None
    finally:
        judge.rest()
        remove(trial)
    return any(subject.plain is None for subject in tried)


def _way(failure: Failure) -> object:
    """An identity may count the test's caller, which is another here."""
    return failure.type, failure.label, failure.location, failure.cause and _way(failure.cause)


def _shares_conftests(finding: Finding, beside: Path, root: Path) -> bool:
    return all(
        beside.resolve().is_relative_to(folder)
        for folder in (root / TargetId.parse(finding.target).path).parents
        if folder.is_relative_to(root) and (folder / "conftest.py").exists()
    )
