"""Findings as a pytest file that needs neither fuzzbridge nor the corpus, or as a patch."""

import ast
import codecs
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fuzzbridge.errors import UsageError
from fuzzbridge.export import cases, document, files
from fuzzbridge.export.cases import Case, Limits
from fuzzbridge.export.code import CannotExport
from fuzzbridge.export.confirm import Result, fails_alike, run_tests
from fuzzbridge.export.patch import Patch
from fuzzbridge.export.probe import Original, Survey, survey
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.values.tree import kind_of, trees_of, walk
from fuzzbridge.store.files import explained, write_atomically
from fuzzbridge.store.settings import Settings

_OTHER_HASH_SEEDS = ("1", "2", "3")
_SUBPROCESS_START_SECONDS = 30
_NOT_RUN = Result("not run")


@dataclass(frozen=True)
class Outcome:
    finding: Finding
    status: Literal["fails", "passes", "patched", "present", "refused"]
    """A test "fails" as its finding did, or "passes". One that is "refused" is left out."""
    detail: str = ""
    """The test's name, or why it was refused."""


def export(findings: Sequence[Finding], output: Path, settings: Settings) -> list[Outcome]:
    """Add a test for each finding to `output`, after running it. One outcome per finding."""
    return _Export(output.absolute(), settings).run(findings)


def example_patch(findings: Sequence[Finding], settings: Settings) -> tuple[bytes, list[Outcome]]:
    """A diff, relative to the root, that adds each finding to its test as an `@example`."""
    root = settings.root.resolve()
    patch, found, outcomes = Patch(root), _survey(findings, root, settings), []
    for finding in findings:
        try:
            if files.is_harness(finding, root):
                raise CannotExport("an atheris harness takes no @example")
            if cases.needs_fuzzbridge(finding):
                raise CannotExport("one @example would not show it")
            added = patch.add(finding, _original(finding, found))
            outcomes.append(Outcome(finding, "patched" if added else "present"))
        except CannotExport as error:
            outcomes.append(Outcome(finding, "refused", str(error)))
    return patch.diff(), outcomes


@dataclass
class _Attempt:
    finding: Finding
    isolated: Case
    direct: Case | None
    chosen: Case | None = None
    result: Result = _NOT_RUN


class _Export:
    def __init__(self, output: Path, settings: Settings) -> None:
        self._output = output
        self._settings = settings
        self._root = settings.root.resolve()
        with explained(f"cannot read {output}"):
            content = output.read_bytes() if output.exists() else b""
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        try:
            self._existing = content.decode("utf-8-sig")
            ast.parse(self._existing)
        except (ValueError, SyntaxError) as error:
            raise UsageError(f"cannot add to {output}: it is not valid Python ({error})") from None

    def run(self, findings: Sequence[Finding]) -> list[Outcome]:
        wanted: dict[str, Finding] = {}
        for finding in findings:
            key = cases.key_of(finding)
            if f"_{key}(" not in self._existing and cases.mention_of(finding) not in self._existing:
                wanted.setdefault(key, finding)
        found = _survey(list(wanted.values()), self._root, self._settings)
        outcomes: dict[int, Outcome] = {}
        attempts = []
        for finding in wanted.values():
            try:
                attempts.append(self._attempt(finding, found))
            except CannotExport as error:
                outcomes[id(finding)] = Outcome(finding, "refused", str(error))
            except RecursionError:
                outcomes[id(finding)] = Outcome(finding, "refused", "a value is nested too deeply")
        self._choose(attempts)
        outcomes.update((id(attempt.finding), _outcome(attempt)) for attempt in attempts)
        if chosen := [attempt.chosen for attempt in attempts if attempt.chosen]:
            write_atomically(self._output, self._mark + self._text(chosen).encode())
        return [outcomes.pop(id(each), Outcome(each, "present")) for each in findings]

    def _text(self, chosen: list[Case]) -> str:
        return document.extended(self._existing, chosen, self._root, self._output)

    def _limits(self, finding: Finding) -> Limits:
        timeout = self._settings.for_target(finding.target).timeout
        return Limits(*finding.limits(timeout, self._settings.memory))

    def _attempt(self, finding: Finding, found: Survey) -> _Attempt:
        if cases.needs_fuzzbridge(finding):
            return _Attempt(finding, cases.replaying_case(finding), None)
        limits = self._limits(finding)
        harmless = finding.failure.kind == "exception"
        if files.is_harness(finding, self._root):
            provider = files.uses_provider(finding.target, self._root)
            direct = cases.harness_case(finding, None, provider=provider) if harmless else None
            return _Attempt(finding, cases.harness_case(finding, limits, provider=provider), direct)
        original = _original(finding, found)
        isolated = cases.hypothesis_case(finding, original, limits)
        if (
            harmless
            and original.callable_directly
            and not document.reserved_names() & set(original.fixtures)
            and self._shares_conftests(finding)
        ):
            return _Attempt(finding, isolated, cases.hypothesis_case(finding, original, None))
        return _Attempt(finding, isolated, None)

    def _shares_conftests(self, finding: Finding) -> bool:
        folders = (self._root / TargetId.parse(finding.target).path).parents
        return all(
            self._output.resolve().is_relative_to(folder)
            for folder in folders
            if folder.is_relative_to(self._root) and (folder / "conftest.py").exists()
        )

    def _choose(self, attempts: list[_Attempt]) -> None:
        """Prefer a plain call, where that fails as it should whatever the hash seed is."""
        plain = [(attempt, attempt.direct) for attempt in attempts if attempt.direct]
        passing = []
        for hash_seed in (None, *_OTHER_HASH_SEEDS):
            results = self._try(plain, hash_seed)
            failing = []
            for (attempt, case), result in zip(plain, results, strict=True):
                if fails_alike(result, attempt.finding.failure):
                    attempt.result = result
                    failing.append((attempt, case))
                elif hash_seed is None and result.outcome == "passed":
                    passing.append(attempt)
            plain = failing
        for attempt, case in plain:
            attempt.chosen = case
        rest = [(attempt, attempt.isolated) for attempt in attempts if not attempt.chosen]
        for (attempt, case), result in zip(rest, self._try(rest, "0"), strict=True):
            attempt.result = result
            if result.outcome == "passed":
                attempt.chosen = attempt.direct if any(attempt is a for a in passing) else case
            elif cases.needs_fuzzbridge(attempt.finding):
                attempt.chosen = case if "STILL FAILING" in result.output else None
            elif fails_alike(result, attempt.finding.failure):
                attempt.chosen = case

    def _try(self, trials: list[tuple[_Attempt, Case]], hash_seed: str | None) -> list[Result]:
        """Run the cases under that hash seed, or else each under its finding's."""

        def seed_of(trial: tuple[_Attempt, Case]) -> str:
            return hash_seed or trial[0].finding.hash_seed

        results: dict[str, Result] = {}
        for seed, group in itertools.groupby(sorted(trials, key=seed_of), seed_of):
            batch = list(group)
            results |= run_tests(
                self._text([case for _, case in batch]),
                [case.name for _, case in batch],
                beside=self._output,
                root=self._root,
                hash_seed=seed,
                arguments=self._settings.pytest_arguments,
                seconds=sum(
                    self._limits(attempt.finding).seconds
                    + _SUBPROCESS_START_SECONDS * (case is attempt.isolated)
                    for attempt, case in batch
                ),
            )
        return [results[case.name] for _, case in trials]


def _outcome(attempt: _Attempt) -> Outcome:
    finding, result = attempt.finding, attempt.result
    if attempt.chosen:
        status: Literal["passes", "fails"] = "passes" if result.outcome == "passed" else "fails"
        return Outcome(finding, status, attempt.chosen.name)
    if result.outcome == "skipped":
        return Outcome(finding, "refused", "its test is skipped")
    how = "fails in another way" if result.outcome == "failed" else "does not run"
    return Outcome(finding, "refused", f"the exported test {how}: {result.gist}")


def _survey(findings: Sequence[Finding], root: Path, settings: Settings) -> Survey:
    names: dict[str, list[str]] = {}
    for finding in findings:
        if files.path_of(finding.target, root) is None or files.is_harness(finding, root):
            continue
        named = names.setdefault(finding.target, [])
        if finding.call.machine is not None:
            named.append(cases.machine_name(finding))
        for node in walk(trees_of(finding.call)):
            kind = kind_of(node)
            if kind in ("name", "enum", "call", "new") and node[kind] not in named:
                named.append(node[kind])
    return survey(root, names, settings.pytest_arguments)


def _original(finding: Finding, found: Survey) -> Original:
    if finding.target not in found.originals:
        error = found.errors.get(TargetId.parse(finding.target).path)
        raise CannotExport(f"its test does not import: {error}" if error else "its test is gone")
    original = found.originals[finding.target]
    if finding.call.machine is None and set(original.given) != set(finding.call.arguments):
        if not finding.call.arguments:
            raise CannotExport(
                "it holds no values: the failure lies in a strategy. "
                "Commit its file instead, which `run` and `replay` check"
            )
        raise CannotExport("its test no longer takes the saved arguments")
    return original
