"""Runs a state machine on the choices that Hypothesis would use, without its bookkeeping."""

import inspect
from collections import defaultdict
from functools import lru_cache
from typing import Any

from hypothesis import stateful
from hypothesis import strategies as st
from hypothesis.errors import InvalidDefinition
from hypothesis.stateful import MultipleResults, RuleBasedStateMachine, RuleStrategy, VarReference

from fuzzbridge.bridge import shapes
from fuzzbridge.bridge.decoder import Decoder
from fuzzbridge.bridge.outcomes import refuse_result
from fuzzbridge.choices.domains import Booleans, Integers
from fuzzbridge.choices.record import Draw, Rejected, Series

_DISABLING = Integers(0, 254)
_STEP_CHANCE = 0.93

_reference = lru_cache(4096)(VarReference)

_STATEFUL = vars(stateful)
_STAND_INS: dict[str, Any] = {
    "RepresentationPrinter": lambda *_, **__: None,
    # This one is made last, so any machine that ours makes in turn is whole.
    "RuleStrategy": lambda _: _STATEFUL.update(_ORIGINALS),
}
_ORIGINALS: dict[str, Any] = {name: _STATEFUL[name] for name in _STAND_INS}


def is_machine(test: Any) -> bool:
    code = getattr(test, "__code__", None)
    return code is not None and "state_machine_factory" in code.co_freevars


class MachineRunner:
    """Call it to run one machine from start to tear-down."""

    def __init__(self, decoder: Decoder, test: Any) -> None:
        enclosed = inspect.getclosurevars(test).nonlocals
        self._factory = enclosed["state_machine_factory"]
        self._settings = enclosed["settings"]
        most = self._settings.stateful_step_count
        fewest = min(enclosed["_min_steps"] + 1, most)
        self._decoder, self._source = decoder, decoder.source
        # Hypothesis draws a stop flag even when the count of steps is fixed.
        series = Series(fewest, most - 0.5 if fewest == most else most, _STEP_CHANCE, marker=False)
        self._more = self._source.more(series)
        self._plans: dict[type, tuple[Draw, list[Any], list[Draw]]] = {}
        self._machine: Any = None
        self._rules: list[Any] = []
        self._flags: Booleans | None = None
        self._disabled: dict[str, bool] = {}
        self._candidates: set[str] = set()
        self.steps = 0
        if hasattr(self._factory, "setup_state"):
            # Validating text builds Unicode tables, which must not count as a slow first input.
            for rule in self._factory.setup_state().rules:
                for strategy in rule.arguments.values():
                    strategy.validate()

    def __call__(self) -> None:
        machine = self._machine = self._decoder.data.hypothesis_runner = self._make()
        pick, self._rules, arguments = self._plans.get(type(machine)) or self._plan(machine)
        self._flags = None
        count = 0
        is_inherited = type(machine).check_invariants is RuleBasedStateMachine.check_invariants
        check = _check_invariants if is_inherited else self._check_in_its_own_way
        try:
            check(machine)
            while self._more(count):
                count += 1
                if machine._initialize_rules_to_run:
                    rule, values = self._draw_initializer(machine)
                else:
                    at = self._pick_rule(pick)
                    rule, values = self._rules[at], arguments[at]()
                _run_rule(machine, rule, values)
                check(machine)
        finally:
            self.steps += count
            machine.teardown()

    def _make(self) -> Any:
        """Without the printer and the strategy of rules, which take longer than most steps."""
        _STATEFUL.update(_STAND_INS)
        try:
            return self._factory()
        finally:
            _STATEFUL.update(_ORIGINALS)

    def _check_in_its_own_way(self, machine: Any) -> None:
        machine.check_invariants(self._settings, lambda _: None, defaultdict(float))

    def _plan(self, machine: Any) -> tuple[Draw, list[Any], list[Draw]]:
        rules = RuleStrategy._setup_for(machine.__class__)[0]
        sample = shapes.filtered_sample(self._source, len(rules), self._available)
        # Hypothesis draws no index for a sample of one.
        pick = sample if len(rules) > 1 else self._only_rule
        plan = self._plans[type(machine)] = (pick, rules, [self._arguments(r) for r in rules])
        return plan

    def _arguments(self, rule: Any) -> Draw:
        parts = [(k, self._decoder.compile(s)) for k, s in rule.arguments_strategies.items()]

        def draw() -> dict[str, Any]:
            values = {}
            for name, part in parts:
                values[name] = part()
            return values

        return self._source.span(id(rule), draw, portable=False)

    def _draw_initializer(self, machine: Any) -> tuple[Any, dict[str, Any]]:
        waiting = machine._initialize_rules_to_run
        rule = waiting.pop(self._source.read(shapes.indexes(len(waiting))) if waiting[1:] else 0)
        return rule, self._decoder.data.draw(_initializer_arguments(rule))

    def _pick_rule(self, pick: Draw) -> int:
        if self._flags is None:
            # Hypothesis switches rules off at random; mutation of whole steps does that better.
            source, unread = self._source, self._source.unread
            if len(self._rules) > 1 and len(unread) > 1 and type(unread[-2]) is bool:
                # A later step has been moved to the front, and lacks this choice.
                unread.append(0)
            self._flags = Booleans(source.read_incidental(_DISABLING) / 255)
            self._disabled = {}
            self._candidates = {rule.function.__name__ for rule in self._rules}
        try:
            at: int = pick()
        except Rejected:
            if any(_is_valid(self._machine, rule) for rule in self._rules):
                raise
            raise InvalidDefinition("No progress can be made: no rule is available") from None
        return at

    def _only_rule(self) -> int:
        if self._available(0) is shapes.REFUSED:
            raise Rejected
        return 0

    def _available(self, at: int) -> object:
        rule = self._rules[at]
        if (rule.bundles or rule.preconditions) and not _is_valid(self._machine, rule):
            return shapes.REFUSED
        name, candidates = rule.function.__name__, self._candidates
        if name in self._disabled:
            return shapes.REFUSED if self._source.force(self._disabled[name]) else at
        assert self._flags is not None
        is_last = len(candidates) == 1 and name in candidates
        disabled = (
            self._source.force(False) if is_last else self._source.read_incidental(self._flags)
        )
        self._disabled[name] = disabled
        if disabled:
            candidates.discard(name)
            return shapes.REFUSED
        candidates.clear()
        return at


_INITIALIZER_ARGUMENTS: dict[int, tuple[st.SearchStrategy[Any], object]] = {}


def _initializer_arguments(rule: Any) -> st.SearchStrategy[Any]:
    if id(rule) not in _INITIALIZER_ARGUMENTS:
        _INITIALIZER_ARGUMENTS[id(rule)] = (st.fixed_dictionaries(rule.arguments), rule)
    return _INITIALIZER_ARGUMENTS[id(rule)][0]


def _is_valid(machine: Any, rule: Any) -> bool:
    for bundle in rule.bundles:
        if not machine.bundles.get(bundle.name):
            return False
    return not rule.preconditions or all(holds(machine) for holds in rule.preconditions)


def _run_rule(machine: Any, rule: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if type(value) is VarReference:
            values[name] = machine.names_to_values[value.name]
        elif isinstance(value, list) and all(type(item) is VarReference for item in value):
            values[name] = [machine.names_to_values[item.name] for item in value]
    result = rule.function(machine, **values)
    if rule.targets:
        results = result.values if isinstance(result, MultipleResults) else [result]
        # As Hypothesis does it, less the printing.
        for target in rule.targets:
            for each in results:
                machine.names_to_values[name := machine._new_name(target)] = each
                machine.bundles.setdefault(target, []).append(_reference(name))
    elif result is not None:
        refuse_result(rule.function, result)


def _check_invariants(machine: Any) -> None:
    for invariant in machine.invariants:
        if machine._initialize_rules_to_run and not invariant.check_during_init:
            continue
        if invariant.preconditions and not all(holds(machine) for holds in invariant.preconditions):
            continue
        if (result := invariant.function(machine)) is not None:
            refuse_result(invariant.function, result)
