"""One target's findings during a run: what is on disk, and what this run makes of each."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Finding, Launch
from fuzzbridge.findings.results import STATUSES, FindingResult, FirstSeen, TargetResult
from fuzzbridge.findings.values.shape import shape
from fuzzbridge.search.plan import Plan, trigger_of
from fuzzbridge.store.corpus import TargetStore
from fuzzbridge.store.settings import Settings
from fuzzbridge.workers.monitor import Limits

_MOST_SHAPES_TRIED = 3 * limits.VARIANTS
_MEMORY_MARGIN = 0.8
"""Of the limit, so that a memory finding fails where the process starts smaller too."""


def stamped(finding: Finding, seed: int, launch: Launch, under: Limits) -> Finding:
    """With what it takes to repeat the finding elsewhere."""
    versions = {name: version(name) for name in ("fuzzbridge", "hypothesis")}
    versions["python"] = platform.python_version()
    # Limits that play no part stay out, or one bug's file would differ from branch to branch.
    failure = finding.failure
    needs_timeout = failure.kind == "timeout" or under.timeout > Settings.timeout
    memory = under.memory if under.memory > Settings.memory else None
    if failure.kind == "memory":
        memory = int(under.memory * _MEMORY_MARGIN) if failure.is_fatal else under.memory
    finding = replace(finding, timeout=under.timeout if needs_timeout else None, memory=memory)
    finding = replace(finding, hash_seed=launch.hash_seed, script_arguments=launch.arguments)
    return replace(finding, seed=seed, versions=versions)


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
        """The identity under which the search sees a failure, and the saved one."""
        self.dismissed: set[str] = set()
        """Identities that the search sees, and that pytest does not count as failures."""
        self.wreckage: set[str] = set()
        self.in_question: set[str] = set()
        """Identities that are being confirmed."""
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
            # It passed its replay by luck, or only that one input was mended.
            if (
                entry.status == "fixed"
                and entry.finding.failure.identity == finding.failure.identity
            ):
                known = entry.finding.known
                entry.status, entry.first_seen = "known" if known else "failing", first_seen
                self.update(entry, replace(finding, known=known))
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

    def restore_files(self) -> None:
        """The corpus may have been deleted during the run, as by `git clean`."""
        for entry in self.entries:
            if entry.file and not self.path_of(entry).exists():
                entry.file = self._shown(self._store.add_finding(entry.finding))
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
        return frozenset(
            hangs | self.wreckage | {seen for seen in self.aliases if self.aliases[seen] in hangs}
        )

    def brief(self, plan: Plan, *, variants: bool) -> None:
        """Tell a search what it need not report, and what it should keep away from."""
        plan.fatal, plan.wreckage = self.fatal.copy(), self.wreckage.copy()
        for entry in self.live():
            finding, identity = entry.finding, entry.finding.failure.identity
            tried = self._shapes_tried.setdefault(identity, set())
            tried.add(shape(finding.call))
            plan.shapes[identity] = tried.copy()
            is_full = len(self.live(identity)) >= limits.VARIANTS or len(tried) > _MOST_SHAPES_TRIED
            is_plain = not (
                finding.history
                or finding.rate
                or finding.explicit
                or finding.failure.stage != "input"
            )
            # Shapes tell causes apart only between values that have been shrunk.
            if is_full or not (variants and finding.shrunk and is_plain):
                plan.settled.add(identity)
            if finding.failure.is_fatal and not finding.explicit:
                cause = finding.history[-1].choices if finding.history else finding.choices
                plan.fatal.add(tape.encode(cause))
                plan.triggers.append(trigger_of(cause))
            elif self.wreckage:
                # It may be what spoils the process, which then costs as much as a crash.
                plan.fatal.add(tape.encode(finding.choices))
                plan.triggers.append(trigger_of(finding.choices))
            elif is_plain and (plan.aims or plan.is_watched):
                plan.failing.append(finding.choices)
        aliases = {seen for seen in self.aliases if self.live(seen)}
        for identity in (aliases | self.dismissed | self.in_question) - plan.shapes.keys():
            plan.shapes[identity] = set()
            plan.settled.add(identity)

    def publish(self) -> None:
        """Group the variants of each bug under the gravest, for the reports."""
        bugs: dict[str, list[FindingResult]] = {}
        for entry in sorted(self.entries, key=lambda entry: STATUSES.index(entry.status)):
            bugs.setdefault(entry.finding.failure.identity, []).append(entry)
        self._result.findings = [replace(first, variants=rest) for first, *rest in bugs.values()]

    def _shown(self, path: Path) -> str:
        return str(path.relative_to(self._home) if path.is_relative_to(self._home) else path)
