"""Compiles strategies into closures that make the values Hypothesis would, far sooner.

Strategies are matched by exact type. Any other runs its own `do_draw` on the same choices.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from hypothesis.internal.conjecture.providers import COLLECTION_DEFAULT_MAX_SIZE
from hypothesis.stateful import Bundle
from hypothesis.strategies import SearchStrategy
from hypothesis.strategies._internal import collections, core, misc, numbers, recursive, strings
from hypothesis.strategies._internal import strategies as basic
from hypothesis.strategies._internal.flatmapped import FlatMapStrategy
from hypothesis.strategies._internal.functions import FunctionStrategy
from hypothesis.strategies._internal.lazy import LazyStrategy, unwrap_strategies
from hypothesis.strategies._internal.random import RandomStrategy

from fuzzbridge.bridge import plain, shapes
from fuzzbridge.bridge.construction import Range
from fuzzbridge.bridge.data import TapeData, alphabet_of, indexes_of
from fuzzbridge.bridge.source import Replay
from fuzzbridge.choices.domains import Binaries, Booleans, Floats, Integers, Texts
from fuzzbridge.choices.record import Draw, Rejected

_CACHED_STRATEGIES = 4096
_INTERACTIVE = (core.DataStrategy, FunctionStrategy, RandomStrategy)


class Decoder:
    def __init__(self, source: Replay, *, compiled: bool = True) -> None:
        self.source = source
        self.data = TapeData(source, self.compile)
        self._compilers = _COMPILERS if compiled else {}
        # Keyed by id, so each entry also keeps its strategy alive.
        self._cache: dict[int, tuple[Draw, object]] = {}
        self._compiling = 0
        self.periods: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        """For the leaves of each recursive strategy, the branches that one level adds."""

    def compile(self, strategy: SearchStrategy[Any]) -> Draw:
        cached = self._cache.get(id(strategy))
        if cached is not None:
            return cached[0]
        if not self._compiling and len(self._cache) > _CACHED_STRATEGIES:
            self._cache.clear()
        # A strategy that contains itself meets this entry.
        self._cache[id(strategy)] = (lambda: self.data.nested(draw), strategy)
        self._compiling += 1
        try:
            draw: Draw = self._compile_anew(strategy)
        except BaseException:
            self._cache.clear()
            raise
        finally:
            self._compiling -= 1
        self._cache[id(strategy)] = (draw, strategy)
        return draw

    def _compile_anew(self, strategy: Any) -> Draw:
        if not (self._compilers and plain.is_plain(strategy)):
            basic.check_strategy(strategy, "strategy")
            strategy.validate()
            if strategy.is_empty:
                return _reject
        elif type(strategy) is LazyStrategy:
            return plain.compile_lazy(strategy, self.source, self.compile)
        unwrapped = unwrap_strategies(strategy)
        if unwrapped is not strategy:
            return self.compile(unwrapped)
        compiler = self._compilers.get(type(strategy))
        return (compiler and compiler(self, strategy)) or self._through_hypothesis(strategy)

    def _through_hypothesis(self, strategy: SearchStrategy[Any]) -> Draw:
        data, is_interactive = self.data, isinstance(strategy, _INTERACTIVE)

        def draw() -> Any:
            data.used = True
            data.is_held |= is_interactive
            return strategy.do_draw(data)

        return self.source.span(id(type(strategy)), draw)


def _reject() -> Any:
    raise Rejected


def _text(decoder: Decoder, strategy: Any) -> Draw | None:
    characters = unwrap_strategies(strategy.element_strategy)
    if not isinstance(characters, strings.OneCharStringStrategy):
        pieces = _list(decoder, strategy)
        return lambda: "".join(pieces())
    longest = COLLECTION_DEFAULT_MAX_SIZE if strategy.max_size is None else strategy.max_size
    return decoder.source.leaf(Texts(alphabet_of(characters.intervals), strategy.min_size, longest))


def _sampled(decoder: Decoder, strategy: Any) -> Draw:
    elements, source = strategy.elements, decoder.source
    if not strategy._transformations:
        index = source.leaf(indexes_of(strategy))
        return lambda: elements[index()]

    def transformed(index: int) -> Any:
        return _transform(decoder, strategy, elements[index])

    return source.span("sampled", shapes.filtered_sample(source, len(elements), transformed))


def _transform(decoder: Decoder, strategy: Any, element: Any) -> Any:
    value = strategy._transform(element, data=decoder.data)
    return shapes.REFUSED if value is basic.filter_not_satisfied else value


def _just(decoder: Decoder, strategy: Any) -> Draw:
    value = strategy.value
    if not strategy._transformations:
        return lambda: value

    def draw() -> Any:
        result = _transform(decoder, strategy, value)
        return _reject() if result is shapes.REFUSED else result

    return draw


def _one_of(decoder: Decoder, strategy: Any) -> Draw | None:
    options = strategy.element_strategies
    if len(options) == 1:
        return decoder.compile(options[0])
    if any(type(o).is_currently_empty is not SearchStrategy.is_currently_empty for o in options):
        return None
    branches = [decoder.compile(option) for option in options]
    period = (
        decoder.periods.get(options[0], 0) if type(options[0]) is recursive.LimitedStrategy else 0
    )
    branch = decoder.source.leaf(Integers(0, len(branches) - 1, role="branch", period=period))
    # The levels of one recursive strategy number their branches alike, so they share a label.
    parts = branches[:1] if period else branches
    return decoder.source.span("one_of", lambda: branches[branch()](), parts)


def _list(decoder: Decoder, strategy: Any) -> Draw:
    if strategy.element_strategy.is_empty:
        return list
    element = decoder.compile(strategy.element_strategy)
    return shapes.lists(decoder.source, element, strategy.min_size, strategy.max_size)


def _unique_list(decoder: Decoder, strategy: Any) -> Draw:
    if strategy.element_strategy.is_empty:
        return list
    element, suffixes = strategy.element_strategy, strategy.tuple_suffixes
    conditions: Any = ()
    if isinstance(element, basic.FilteredStrategy):
        # Hypothesis folds the element's filter and uniqueness into one round of retries.
        conditions, element = element.flat_conditions, element.filtered_strategy
    return shapes.unique_lists(
        decoder.source,
        decoder.compile(element),
        None if suffixes is None else decoder.compile(suffixes),
        conditions=conditions,
        keys=strategy.keys,
        fewest=strategy.min_size,
        most=strategy.max_size,
    )


def _fixed_dictionary(decoder: Decoder, strategy: Any) -> Draw | None:
    if strategy.optional is not None:
        return None
    source, kind = decoder.source, type(strategy.mapping)
    fields = [(key, decoder.compile(value)) for key, value in strategy.mapping.items()]
    last = len(fields) - 1
    swaps = [(at, source.leaf(Integers(at, last, role="index"))) for at in range(last)]

    def draw() -> Any:
        pairs = [(key, value()) for key, value in fields]
        for at, partner in swaps:
            other = partner()
            pairs[at], pairs[other] = pairs[other], pairs[at]
        return kind(pairs)

    return source.span("fixed_dictionary", draw, [value for _, value in fields])


def _filtered(decoder: Decoder, strategy: Any) -> Draw:
    source, inner = decoder.source, decoder.compile(strategy.filtered_strategy)
    attempt, conditions = source.span("attempt", inner, [inner]), strategy.flat_conditions

    def draw() -> Any:
        for _ in range(shapes.RETRIES):
            value = attempt()
            for condition in conditions:
                if not condition(value):
                    break
            else:
                return value
            source.discard()
        raise Rejected(condition)

    return draw


def _limited(decoder: Decoder, strategy: Any) -> Draw:
    base, budget = decoder.compile(strategy.base_strategy), strategy._threadlocal

    def draw() -> Any:
        # Drawn out of context there is no budget, and the value is only a proposal.
        left = getattr(budget, "marker", 0)
        if left <= 0 and getattr(budget, "currently_capped", False):
            raise recursive.LimitReached
        budget.marker = left - 1
        return base()

    return decoder.source.span("leaf", draw, [base])


def _recursive(decoder: Decoder, strategy: Any) -> Draw | None:
    if strategy.min_leaves:
        return None
    source, budget = decoder.source, strategy.limited_base._threadlocal
    levels = strategy.strategy
    period = (len(levels.element_strategies) - 1) // (len(levels.original_strategies) - 1)
    decoder.periods[strategy.limited_base] = period
    tree, leaves = decoder.compile(strategy.strategy), strategy.max_leaves
    attempt = source.span("attempt", tree, [tree])

    def draw() -> Any:
        was_capped = getattr(budget, "currently_capped", False)
        budget.currently_capped = True
        try:
            while True:
                budget.marker = leaves
                try:
                    return attempt()
                except recursive.LimitReached:
                    source.discard()
        finally:
            budget.currently_capped = was_capped

    return draw


def _composite(decoder: Decoder, strategy: Any) -> Draw:
    definition, arguments, keywords = strategy.definition, strategy.args, strategy.kwargs
    draw = decoder.data.draw
    kind = getattr(definition, "__code__", "composite")
    return decoder.source.span(id(kind), lambda: definition(draw, *arguments, **keywords))


def _flatmap(decoder: Decoder, strategy: Any) -> Draw:
    base, expand, draw = decoder.compile(strategy.base), strategy.expand, decoder.data.draw
    if str(getattr(expand, "__module__", "")).startswith("hypothesis.extra."):
        expand = _remembering(expand)
    return decoder.source.span("flatmap", lambda: draw(expand(base())), [base])


def _remembering(expand: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Hypothesis's own make the same strategy of the same shape, and validating it is slow."""
    known = lru_cache(256, typed=True)(expand)

    def expand_once(value: Any) -> Any:
        parts = value if type(value) is tuple else (value,)
        return known(value) if all(type(part) is int for part in parts) else expand(value)

    return expand_once


def _bundle(decoder: Decoder, strategy: Any) -> Draw | None:
    if strategy._transformations:
        return None
    data, source = decoder.data, decoder.source

    def draw() -> Any:
        machine = data.hypothesis_runner
        members = machine.bundle(strategy.name)
        if not members:
            raise Rejected
        at = -1 - source.read(shapes.indexes(len(members)))
        reference = members.pop(at) if strategy.consume else members[at]
        return reference if strategy.draw_references else machine.names_to_values[reference.name]

    return draw


_COMPILERS: dict[type, Callable[[Decoder, Any], Draw | None]] = {
    misc.BooleansStrategy: lambda decoder, _: decoder.source.leaf(Booleans()),
    numbers.IntegersStrategy: lambda decoder, s: decoder.source.leaf(Integers(s.start, s.end)),
    Range: lambda decoder, s: decoder.source.leaf(s.domain),
    numbers.FloatStrategy: lambda decoder, s: decoder.source.leaf(
        Floats(float(s.min_value), float(s.max_value), s.allow_nan, s.smallest_nonzero_magnitude)
    ),
    strings.BytesStrategy: lambda decoder, s: decoder.source.leaf(Binaries(s.min_size, s.max_size)),
    strings.OneCharStringStrategy: lambda decoder, s: decoder.source.leaf(
        Texts(alphabet_of(s.intervals), 1, 1)
    ),
    strings.TextStrategy: _text,
    basic.SampledFromStrategy: _sampled,
    misc.JustStrategy: _just,
    basic.OneOfStrategy: _one_of,
    basic.MappedStrategy: lambda decoder, s: shapes.mapped(
        decoder.compile(s.mapped_strategy), s.pack
    ),
    basic.FilteredStrategy: _filtered,
    collections.TupleStrategy: lambda decoder, s: shapes.tuples(
        decoder.source, [decoder.compile(part) for part in s.element_strategies]
    ),
    collections.ListStrategy: _list,
    collections.UniqueListStrategy: _unique_list,
    collections.FixedDictStrategy: _fixed_dictionary,
    core.BuildsStrategy: lambda decoder, s: shapes.builds(
        decoder.source, decoder.compile, s.target, s.args, s.kwargs
    ),
    core.CompositeStrategy: _composite,
    FlatMapStrategy: _flatmap,
    recursive.LimitedStrategy: _limited,
    recursive.RecursiveStrategy: _recursive,
    Bundle: _bundle,
}
