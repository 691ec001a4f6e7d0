"""What one target's next time slice is told."""

import math
import zlib

from fuzzbridge.campaign.options import Options
from fuzzbridge.campaign.tally import Tally
from fuzzbridge.findings.results import TargetResult
from fuzzbridge.findings.sources import Aims
from fuzzbridge.search.plan import Plan, Reach
from fuzzbridge.store.dictionary import read_dictionary
from fuzzbridge.store.seeds import read_seeds
from fuzzbridge.targets.collection import Target

_FIRST_TURN_OF_CALLER = 0.5


class Planner:
    def __init__(
        self, target: Target, options: Options, result: TargetResult, tally: Tally, *, is_new: bool
    ) -> None:
        """One that `is_new` has had no turn in an earlier run."""
        self._options, self._result, self._tally, self._is_new = options, result, tally, is_new
        settings = options.settings.for_target(target.id)
        dictionaries = (*settings.dictionaries, *target.dictionaries)
        self._words = [word for path in dictionaries for word in read_dictionary(path)]
        self._samples = read_seeds([*settings.seeds, *target.seeds], result.remarks)
        self._is_brief = target.is_caller and options.runs is None
        self._longest = math.inf
        self.slices = 0
        self.solves = True
        """Until a worker goes wrong for no reason that can be found."""

    def plan(self, seconds: float, reach: Reach, aims: Aims | None, *, wary: bool) -> Plan:
        options, tally = self._options, self._tally
        self.slices += 1
        seed = f"{options.seed} {self.slices} {self._result.id}"
        # Only the search's own feedbacks can tell what an input is still good for.
        is_guided = options.engine == "portable" and reach is Reach.INSTRUMENTED
        return Plan(
            seed=zlib.crc32(seed.encode("utf-8", "replace")),
            seconds=min(
                seconds, self._longest, _FIRST_TURN_OF_CALLER if self._is_brief else math.inf
            ),
            runs=None if options.runs is None else options.runs - self._result.executions,
            engine=options.engine,
            reach=reach,
            opening=not tally.has_opened,
            urgent=tally.stored.urgent.copy(),
            inputs=[*tally.stored.tapes, *tally.take_retries()],
            samples=self._samples,
            words=self._words,
            solves=self.solves,
            wary=wary,
            aims=aims,
            is_watched=options.is_watched,
            imports=self._is_new and self.slices == 1,
            tidies=is_guided and options.runs is None and tally.stored.is_untidy(),
        )

    def note_calls_known(self) -> None:
        """A test that calls properties has a brief first turn, to show how many there are."""
        self._is_brief = False

    def shorten(self, seconds: float) -> None:
        """After a slice of so many seconds ran out of memory."""
        self._longest = min(self._longest, seconds) / 3
