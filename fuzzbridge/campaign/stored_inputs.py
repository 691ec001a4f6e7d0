"""A target's stored inputs, as one run adds to them and takes back what it has outdone."""

from fuzzbridge.findings.results import TargetResult
from fuzzbridge.store.corpus import TargetStore

_FEWEST_TIDIED = 300


class StoredInputs:
    def __init__(self, result: TargetResult, store: TargetStore) -> None:
        self._result, self._store = result, store
        self.tapes: list[bytes] = []
        self.urgent: list[bytes] = []
        self._known: set[bytes] | None = None
        self._own: set[bytes] = set()
        """What this run's searches have stored. Nothing else is ever removed."""
        self._own_when_tidied = 0

    def load(self) -> None:
        if self._known is None:
            self.tapes, self.urgent = self._store.inputs(), self._store.pending()
            self._known, self._result.corpus = set(self.tapes), len(self.tapes)

    def holds(self, saved: bytes) -> bool:
        return saved in (self._known or ())

    def keep(self, saved: bytes) -> bool:
        """Says whether it is new."""
        if self._known is None or saved in self._known:
            return False
        self._store.add_input(saved)
        self._known.add(saved)
        self.tapes.append(saved)
        self._result.corpus = len(self.tapes)
        return True

    def keep_found(self, saved: bytes) -> bool:
        if is_new := self.keep(saved):
            self._own.add(saved)
        return is_new

    def is_untidy(self) -> bool:
        return len(self._own) > max(_FEWEST_TIDIED, 1.5 * self._own_when_tidied)

    def tidy(self, seen: list[bytes], held: list[bytes]) -> None:
        """`held` does all that a search has `seen` done. Another may have removed some of it."""
        for saved in held:
            self.keep_found(saved)
        outdone = self._own.intersection(seen).difference(held)
        for saved in outdone:
            self._store.remove_input(saved)
        self._own -= outdone
        # A new list, since the slices under way keep their places in the old one.
        self.tapes = [saved for saved in self.tapes if saved not in outdone]
        self._known, self._result.corpus = set(self.tapes), len(self.tapes)
        self._own_when_tidied = len(self._own)

    def drop_urgent(self) -> None:
        while self.urgent:
            self._store.remove_pending(self.urgent.pop())
