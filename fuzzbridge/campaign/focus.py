"""Which targets come near the changed lines, and so how much of the time each deserves."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from functools import cache
from pathlib import Path

from fuzzbridge.changes.change import Change
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import ChangeResult, SourceLine, TargetResult
from fuzzbridge.findings.sources import read_source
from fuzzbridge.findings.stacks import shown_name
from fuzzbridge.search.plan import Reached
from fuzzbridge.store.ledger import Account

# Each is shared among all the targets that get so far. A function's changed lines share 1.
_FOR_FUNCTION, _FOR_FILE, _FOR_ANY = 0.3, 0.06, 0.03


class Focus:
    def __init__(self, change: Change, root: Path) -> None:
        self._base, self._root, self.aims = change.base, root, change.aims
        self._files = {
            shown_name(str(f.path), root.resolve()): f for f in change.files.values() if f.aims
        }
        self._functions = {
            file.digest: Counter(statement.function for statement in file.aims.values())
            for file in self._files.values()
        }
        self._by_digest = {file.digest: file for file in self._files.values()}
        qualified = (name for each in self._functions.values() for name in each)
        self._names = {n for name in qualified for n in name.split(".") if not n.startswith("__")}
        paths = (file.path for file in self._files.values())
        self._modules = {p.parent.name if p.stem == "__init__" else p.stem for p in paths}
        self._marks: dict[str, dict[Hashable, float]] = {}
        self._sharers: Counter[Hashable] = Counter()
        self._near: set[str] = set()
        self._lines: dict[str, set[tuple[str, int]]] = {}
        self._words_of = cache(self._read_words)

    def rank(self, target_id: str, account: Account) -> int:
        """Before its first turn: the lower, the likelier it is to reach a changed line."""
        target = TargetId.parse(target_id)
        own = self._files.get(target.path)
        if own and any(target.function in name.split(".") for name in self._functions[own.digest]):
            return 0
        if account.reached:
            ran = [
                (f, account.reached[name][1])
                for name, f in self._files.items()
                if name in account.reached
            ]
            if any(self._functions[file.digest].keys() & functions for file, functions in ran):
                return 0
            return 6 if ran else 9
        words = self._words_of(target.path)
        if any(name.strip("_").lower() in target.name.lower() for name in self._names):
            return 1
        is_its_file = any(module.strip("_") in Path(target.path).stem for module in self._modules)
        return 8 - 3 * is_its_file - 2 * bool(words & self._names) - bool(words & self._modules)

    def note(self, target_id: str, reached: Iterable[Reached]) -> None:
        self._mark(target_id, None, _FOR_ANY)
        for digest, functions, lines in reached:
            if (counts := self._functions.get(digest)) is None:
                continue
            self._mark(target_id, digest, _FOR_FILE)
            for function in counts.keys() & functions:
                self._near.add(target_id)
                self._mark(target_id, (digest, function), _FOR_FUNCTION)
            for line in lines:
                self._lines.setdefault(target_id, set()).add((digest, line))
                self._mark(
                    target_id,
                    (digest, line),
                    1 / counts[self._by_digest[digest].aims[line].function],
                )

    def is_near(self, target_id: str) -> bool:
        """Whether it runs a function that has changed."""
        return target_id in self._near

    def interest(self, target_id: str) -> float:
        """A line that one target reaches is worth as much as one that a hundred do."""
        marks = self._marks.get(target_id, {}).items()
        return sum(worth / self._sharers[mark] for mark, worth in marks) or _FOR_ANY

    def result(self, targets: Iterable[TargetResult], test_files: Collection[str]) -> ChangeResult:
        result = ChangeResult(self._base, targets=sorted(self._lines))
        reached = set().union(*self._lines.values())
        # A hang or a crash leaves no counters to read.
        live = (f for t in targets for f in t.findings if f.status not in ("fixed", "stale"))
        failing = {(frame.file, frame.line) for f in live for frame in f.finding.failure.frames}
        for name, file in sorted(self._files.items()):
            for line in sorted(file.written) if name not in test_files else ():
                result.statements += 1
                lines = file.aims[line].lines
                if (file.digest, line) not in reached and not any(
                    (name, n) in failing for n in lines
                ):
                    result.unreached.append(SourceLine(name, line, file.source.line(line)))
        return result

    def _mark(self, target_id: str, mark: Hashable, worth: float) -> None:
        if mark not in (marks := self._marks.setdefault(target_id, {})):
            marks[mark] = worth
            self._sharers[mark] += 1

    def _read_words(self, path: str) -> set[str]:
        return set(
            re.findall(r"\w+", (read_source(str(self._root / path)) or b"").decode("latin-1"))
        )
