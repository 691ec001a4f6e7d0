"""One target's findings during a run: what is on disk, and what this run makes of each."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.results import FindingResult, FirstSeen, TargetResult
from fuzzbridge.findings.values.shape import shape
from fuzzbridge.search.crash_filter import trigger_of
from fuzzbridge.search.plan import Plan
from fuzzbridge.store.corpus import TargetStore
from fuzzbridge.triage.verdicts import hash_seed, is_fatal
from fuzzbridge.workers.process import Watch

_GRAVITY = ("new", "failing", "stale", "known", "fixed")
_MOST_SHAPES_TRIED = 3 * limits.VARIANTS


def stamped(finding: Finding, seed: int, watch: Watch) -> Finding:
    """With what it takes to repeat the finding elsewhere."""
    versions = {name: version(name) for name in ("fuzzbridge", "hypothesis")}
    versions["python"] = platform.python_version()
    finding = replace(finding, timeout=watch.timeout, memory=watch.memory)
    return replace(finding, seed=seed, hash_seed=hash_seed(), versions=versions)


class FindingSet:
    def __init__(self, store: TargetStore, result: TargetResult) -> None:
        self._store, self._result = store, result
        self._home = Path.cwd()
        self.entries = [
            FindingResult(finding, "known" if finding.known else "failing", self._shown(path))
            for path, finding in store.findings()
        ]
        """One for each file. Until it is checked again, a saved finding counts as failing."""
        self.fatal: set[bytes] = set()
        self.aliases: dict[str, str] = {}
        """The identity under which the search sees a hang or crash, and the confirmed one."""
        self._shapes_tried: dict[str, set[str]] = {}
        self.publish()

    def live(self, identity: str | None = None) -> list[FindingResult]:
        wanted = (identity, self.aliases.get(identity or ""))
        return [
            entry
            for entry in self.entries
            if entry.status not in ("fixed", "stale")
            and (identity is None or entry.finding.failure.identity in wanted)
        ]

    def add(self, finding: Finding, first_seen: FirstSeen | None) -> FindingResult:
        for entry in self.entries:
            # A flaky bug would otherwise leave one more file with each run.
            is_same = entry.finding.failure.identity == finding.failure.identity
            if is_same and entry.status == "fixed" and entry.finding.confirmed is False:
                entry.status, entry.first_seen = "failing", first_seen
                self.update(entry, finding)
                return entry
        entry = FindingResult(finding, "new", "", first_seen)
        self.entries.append(entry)
        try:
            entry.file = self._shown(self._store.add_finding(finding))
        except UsageError:
            entry.remark = "It could not be saved, so this report is its only record."
            raise
        finally:
            self.publish()
        return entry

    def update(self, entry: FindingResult, finding: Finding) -> None:
        if finding != entry.finding:
            self._store.update_finding(self.path_of(entry), finding)
            entry.finding = finding
        self.publish()

    def path_of(self, entry: FindingResult) -> Path:
        return self._home / entry.file

    def is_new_variant(self, finding: Finding) -> bool:
        """Also notes the shape, so that the search does not report it again."""
        identity, form = finding.failure.identity, shape(finding.call)
        tried = self._shapes_tried.setdefault(identity, set())
        tried.add(form)
        variants = self.live(identity)
        known = {shape(entry.finding.call) for entry in variants}
        return form not in known and len(variants) < limits.VARIANTS

    def hangs(self) -> frozenset[str]:
        failures = (entry.finding.failure for entry in self.live())
        hangs = {failure.identity for failure in failures if failure.kind == "timeout"}
        return frozenset(hangs | {seen for seen in self.aliases if self.aliases[seen] in hangs})

    def brief(self, plan: Plan, *, variants: bool) -> None:
        """Tell a search what it need not report, and what it should keep away from."""
        plan.fatal = self.fatal.copy()
        for entry in self.live():
            finding, identity = entry.finding, entry.finding.failure.identity
            tried = self._shapes_tried.setdefault(identity, set())
            tried.add(shape(finding.call))
            plan.shapes[identity] = tried.copy()
            is_full = len(self.live(identity)) >= limits.VARIANTS or len(tried) > _MOST_SHAPES_TRIED
            # Shapes tell causes apart only between values that have been shrunk.
            if is_full or not (variants and finding.shrunk):
                plan.settled.add(identity)
            if is_fatal(finding.failure):
                plan.fatal.add(tape.encode(finding.choices))
                plan.triggers.append(trigger_of(finding.choices))

    def publish(self) -> None:
        """Group the variants of each bug under the gravest, for the reports."""
        bugs: dict[str, list[FindingResult]] = {}
        for entry in sorted(self.entries, key=lambda entry: _GRAVITY.index(entry.status)):
            bugs.setdefault(entry.finding.failure.identity, []).append(entry)
        self._result.findings = [replace(first, variants=rest) for first, *rest in bugs.values()]

    def _shown(self, path: Path) -> str:
        return str(path.relative_to(self._home) if path.is_relative_to(self._home) else path)
