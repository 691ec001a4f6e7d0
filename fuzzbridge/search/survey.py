"""What a search has reached, in terms of the source: files, functions and changed lines."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.stacks import is_in_project, shown_name
from fuzzbridge.instrument.counters import BUCKETS, reached
from fuzzbridge.search.corpus import Corpus
from fuzzbridge.search.feedbacks.branches import Branches
from fuzzbridge.search.plan import Reached
from fuzzbridge.search.runner import Runner

_MOST_PATHS = 200


class Survey:
    def __init__(self, corpus: Corpus, runner: Runner) -> None:
        self._branches, self._runner = corpus.feedback(Branches), runner
        self._failing: set[int] = set()
        """The corpus knows nothing of what only failing inputs reach."""
        self._paths: Counter[bytes] = Counter()

    def note_failure(self, choices: list[Choice], counts: bytes) -> None:
        runner = self._runner
        if runner.plan.aims is None and not runner.plan.is_watched:
            return
        self._failing.update(reached(counts))
        near = [at for at in runner.steering.counters if at < len(counts)]
        path = bytes(counts[at] for at in near).translate(BUCKETS)
        if runner.plan.aims is not None and (path in self._paths or len(self._paths) < _MOST_PATHS):
            # An old bug may fail at the same assertion as a new one, and far more often.
            self._paths[path] += 1
            if self._paths[path].bit_count() == 1:
                runner.progress.suspects.append(tape.encode(choices))

    def counters(self) -> set[int]:
        passing = (feature[0] for feature in self._branches.best) if self._branches else ()
        return self._failing.union(passing)  # type: ignore[arg-type]

    def files(self, root: Path) -> Iterator[tuple[str, Reached]]:
        """Those of the project, and those that have changed."""
        counters = self.counters()
        for file in filter(None, self._runner.instrumenter.files.values()):
            name = shown_name(file.name, root)
            if file.digest and (file.compiled.aims or is_in_project(name)):
                units = (u for u in file.units.values() if not counters.isdisjoint(u.counters))
                aims = {line for counter, line in file.aims() if counter in counters}
                yield name, Reached(file.digest, {u.plain.co_qualname for u in units}, aims)
