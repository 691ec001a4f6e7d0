"""Keeps the corpus's ledger up to date during a run."""

import time
from collections.abc import Mapping

from fuzzbridge.campaign.schedule import Share
from fuzzbridge.findings.stacks import is_in_project
from fuzzbridge.search.plan import Reached
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.ledger import Account

_SAVE_SECONDS = 30.0


class Bookkeeper:
    def __init__(self, corpus: Corpus, *, is_timed: bool) -> None:
        """A run that counts executions keeps no books, so that a seed repeats it."""
        self._corpus, self._is_timed = corpus, is_timed
        self.earlier = corpus.ledger() if is_timed else {}
        self._run = 1 + max((account.run for account in self.earlier.values()), default=0)
        self._unsaved: dict[str, Account] = {}
        self._next_save = time.monotonic() + _SAVE_SECONDS

    def note(
        self, target: str, seconds: float, share: Share, reached: Mapping[str, Reached]
    ) -> None:
        """After a turn, with the totals of this run."""
        before = self.earlier.get(target, Account())
        files = {
            name: (file.digest, sorted(file.functions))
            for name, file in reached.items()
            if is_in_project(name)
        }
        numbers = (before.seconds + seconds, share.overhead, share.gain_rate)
        total, overhead, gain_rate = (round(number, 3) for number in numbers)
        self._unsaved[target] = Account(self._run, total, overhead, gain_rate, files)
        if time.monotonic() > self._next_save:
            self.save()

    def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        self._corpus.update_ledger(unsaved if self._is_timed else {})
        self._next_save = time.monotonic() + _SAVE_SECONDS
