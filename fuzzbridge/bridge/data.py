"""Stand-ins for Hypothesis's per-test objects, so that its own code draws from our source."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, NoReturn

from hypothesis.control import BuildContext
from hypothesis.internal.conjecture.data import MAX_DEPTH, ConjectureData
from hypothesis.internal.conjecture.providers import COLLECTION_DEFAULT_MAX_SIZE
from hypothesis.internal.intervalsets import IntervalSet
from hypothesis.lowlevel.lowlevel import _ONE_FROM_MANY_LABEL
from hypothesis.strategies import DataObject, SearchStrategy
from hypothesis.strategies._internal.strategies import SampledFromStrategy

from fuzzbridge.bridge.construction import Range
from fuzzbridge.bridge.source import Replay
from fuzzbridge.choices.domains import Alphabet, Binaries, Booleans, Floats, Integers, Texts
from fuzzbridge.choices.record import Draw, Rejected, Series

_UNKNOWN_SERIES = Series()
_UNTRACKED: Any = nullcontext({})
_integers = lru_cache(4096)(Integers)
_booleans = lru_cache(256)(Booleans)


def alphabet_of(intervals: IntervalSet) -> Alphabet:
    # Kept on the set itself, since hashing hundreds of intervals on each draw is slow.
    attributes = vars(intervals)
    if "fuzzbridge_alphabet" not in attributes:
        attributes["fuzzbridge_alphabet"] = Alphabet(intervals.intervals)
    alphabet: Alphabet = attributes["fuzzbridge_alphabet"]
    return alphabet


def indexes_of(strategy: SampledFromStrategy[Any]) -> Integers:
    attributes, elements = vars(strategy), strategy.elements
    if "fuzzbridge_indexes" not in attributes:
        attributes["fuzzbridge_indexes"] = Integers(0, len(elements) - 1, 0, "index", 0, elements)
    indexes: Integers = attributes["fuzzbridge_indexes"]
    return indexes


class TapeData(ConjectureData):
    """Serves every execution: it keeps none of the history that the real one does."""

    def __init__(self, source: Replay, compile: Callable[[SearchStrategy[Any]], Draw]) -> None:
        self._source = source
        self._compile = compile
        super().__init__(random=None)
        self.observability = None
        self._shared_data_strategy = _TapeDataObject(self, source)
        self.used = False
        """Whether a strategy may have left state here since `reset`."""
        self.nesting = 0
        self.is_held = False
        """Whether a value has been made that draws while the test runs."""

    def reset(self) -> None:
        self.used = False
        self.depth = self.nesting = self.unique_element_depth = 0
        self.events.clear()
        self.target_observations.clear()
        self._shared_strategy_draws.clear()
        self.states_for_ids = self.seeds_to_states = None

    def draw(self, strategy: SearchStrategy[Any], *_: Any, **__: Any) -> Any:
        if type(strategy) is Range:
            return self._source.read(strategy.domain)
        if type(strategy) is SampledFromStrategy and not strategy._transformations:
            # These are often made for one draw, so compiling them would not pay.
            return strategy.elements[self._source.read(indexes_of(strategy))]
        return self.nested(self._compile(strategy))

    def nested(self, draw: Draw) -> Any:
        """Draw at a point where a strategy can recurse.

        Hypothesis counts at least one level here too, so this cap is never the tighter one.
        """
        if self.nesting >= MAX_DEPTH:
            raise Rejected
        self.nesting += 1
        try:
            return draw()
        finally:
            self.nesting -= 1

    def draw_integer(
        self,
        min_value: int | None = None,
        max_value: int | None = None,
        *,
        shrink_towards: int = 0,
        forced: int | None = None,
        **_: Any,
    ) -> Any:
        if forced is not None:
            return self._source.force(forced)
        return self._source.read(_integers(min_value, max_value, shrink_towards))

    def draw_boolean(self, p: float = 0.5, *, forced: bool | None = None, **_: Any) -> Any:
        if forced is not None:
            return self._source.force(forced)
        return self._source.read(_booleans(p))

    def draw_float(
        self,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        *,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float = math.ulp(0.0),
        forced: float | None = None,
        **_: Any,
    ) -> Any:
        if forced is not None:
            return self._source.force(forced)
        low, high = float(min_value), float(max_value)
        return self._source.read(Floats(low, high, allow_nan, smallest_nonzero_magnitude))

    def draw_string(
        self,
        intervals: IntervalSet,
        *,
        min_size: int = 0,
        max_size: int = COLLECTION_DEFAULT_MAX_SIZE,
        forced: str | None = None,
        **_: Any,
    ) -> Any:
        if forced is not None:
            return self._source.force(forced)
        return self._source.read(Texts(alphabet_of(intervals), min_size, max_size))

    def draw_bytes(
        self,
        min_size: int = 0,
        max_size: int = COLLECTION_DEFAULT_MAX_SIZE,
        *,
        forced: bytes | None = None,
        **_: Any,
    ) -> Any:
        if forced is not None:
            return self._source.force(forced)
        return self._source.read(Binaries(min_size, max_size))

    def start_span(self, label: int) -> None:
        self.depth += 1
        if label == _ONE_FROM_MANY_LABEL:
            self._source.cut(_UNKNOWN_SERIES)

    def stop_span(self, *, discard: bool = False) -> None:
        self.depth -= 1

    def track_arg_label(self, label: str) -> Any:
        return _UNTRACKED

    def track_arg_span(self) -> Any:
        return nullcontext(0)

    def conclude_test(self, *_: Any, **__: Any) -> NoReturn:
        raise Rejected


class _TapeDataObject(DataObject):
    def __init__(self, data: TapeData, source: Replay) -> None:
        super().__init__(data)
        self._read = source.read

    def __call__(self, strategy: SearchStrategy[Any], *_: Any, **__: Any) -> Any:
        if type(strategy) is Range:
            return self._read(strategy.domain)
        return self.conjecture_data.draw(strategy)

    draw = __call__

    def __repr__(self) -> str:
        return "data(...)"


class TapeContext(BuildContext):
    """Lets `assume`, `note`, `event` and `target` work, and remembers nothing for printing."""

    def record_call(self, *_: Any, **__: Any) -> None:
        pass
