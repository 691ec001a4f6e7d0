"""Watches one execution on Hypothesis's own path, and records the values that the test gets."""

import enum
import functools
import inspect
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from types import FunctionType
from typing import Any

import pytest
from hypothesis import control
from hypothesis.core import StateForActualGivenExecution
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.internal.reflection import get_pretty_function_description
from hypothesis.reporting import with_reporter
from hypothesis.stateful import Rule, RuleBasedStateMachine, VarReference
from hypothesis.strategies._internal import core
from hypothesis.strategies._internal.functions import FunctionStrategy
from hypothesis.strategies._internal.lazy import unwrap_strategies
from hypothesis.strategies._internal.random import ArtificialRandom, TrueRandom
from hypothesis.strategies._internal.strategies import SampledFromStrategy

from fuzzbridge.bridge.harness import harness_of
from fuzzbridge.choices.dissection import MOST_VALUES, ProviderCall
from fuzzbridge.findings.finding import Call, Draw, Step, Tree
from fuzzbridge.findings.values.capture import Calls, Capturer, finish
from fuzzbridge.findings.values.names import importable_name

# Methods of Random that choose among the caller's objects, and the parameter that holds those.
_POPULATIONS = {"choice": "seq", "choices": "population", "sample": "population", "shuffle": "x"}


@contextmanager
def watching(state: StateForActualGivenExecution, emit: Callable[[Call], None]) -> Iterator[None]:
    """Record one `state.execute_once(data, is_final=True)`, and print nothing.

    The process may hang or die in the test, so `emit` gets the call so far each time that control
    is about to pass to the user's code, and once more at the end.
    """
    with pytest.MonkeyPatch.context() as patches, with_reporter(lambda text: None):
        watcher, harness = _Watcher(state, emit, patches), harness_of(state)
        try:
            with harness.listening(watcher.consumed) if harness else nullcontext():
                yield
        finally:
            watcher.publish()


class _Watcher:
    def __init__(
        self, state: Any, emit: Callable[[Call], None], patches: pytest.MonkeyPatch
    ) -> None:
        self._state = state
        self._emit = emit
        self._patches = patches
        self._calls = Calls()
        self._values = Capturer(self._calls)
        self._drafts = Call()
        self._finished = Call()
        self._finished_at = (0, 0)
        self._results_logged = 0
        self._data: Any = None
        self._machine: Any = None
        self._open_draws = 0
        self._first_names: dict[str, str] = {}
        self._random_logs: dict[int, tuple[Any, list[Tree]]] = {}

        self._wrap(state, "_proxied_test", self._proxied_test)
        self._wrap(control.BuildContext, "record_call", self._record_call)
        patches.setattr(control, "report", self._note)
        # Hypothesis would print each draw and step, which runs reprs and doubles our record.
        patches.setattr(core, "should_note", lambda: False)
        patches.setattr(RuleBasedStateMachine, "_pretty_print", lambda machine, value: "")
        drawing = "__call__" if "__call__" in vars(core.DataObject) else "draw"
        self._wrap(core.DataObject, drawing, self._data_draw)
        self._wrap(core.DataObject, "__init__", self._new_data)
        self._wrap(core.PrettyIter, "__init__", self._new_iterator)
        self._wrap(core.RandomSeeder, "__init__", self._new_seeder)
        self._wrap(TrueRandom, "__init__", self._new_true_random)
        self._wrap(ArtificialRandom, "__init__", self._new_random)
        self._wrap(ArtificialRandom, "__copy__", self._copy_random)
        self._wrap(ArtificialRandom, "_hypothesis_do_random", self._random_call)
        self._wrap(FunctionStrategy, "do_draw", self._new_function)
        self._wrap(RuleBasedStateMachine, "check_invariants", self._check_invariants)
        self._wrap(RuleBasedStateMachine, "_add_results_to_targets", self._add_results)

    def _wrap(self, owner: Any, name: str, hook: Callable[..., Any]) -> None:
        """Have calls go to the hook, with the original as its first argument."""
        original = getattr(owner, name)
        if not isinstance(owner, type):
            self._patches.setitem(vars(owner), name, functools.partial(hook, original))
        else:
            self._patches.setattr(owner, name, lambda *args, **kw: hook(original, *args, **kw))

    def publish(self) -> None:
        drafts = self._drafts
        # Earlier trees change only when they come to be shared, or their functions are called.
        now = (self._values.shared_count, self._results_logged)
        kept = self._finished if now == self._finished_at else Call()
        steps = kept.steps[:-1]
        self._finished_at = now
        self._finished = Call(
            arguments=kept.arguments or _finish_each(drafts.arguments),
            draws=kept.draws
            + [Draw(draw.label, finish(draw.value)) for draw in drafts.draws[len(kept.draws) :]],
            machine=drafts.machine,
            steps=steps
            + [
                Step(step.rule, _finish_each(step.arguments), step.results, step.unpacks)
                for step in drafts.steps[len(steps) :]
            ],
            notes=drafts.notes.copy(),
        )
        self._emit(self._finished)

    def consumed(self, provider: Any, call: ProviderCall) -> None:
        if call.method and len(self._drafts.draws) < MOST_VALUES:
            bounds = ("..." if type(each) is list else f"{each}" for each in call.arguments)
            label = f"{call.method}({', '.join(bounds)})"
            self._drafts.draws.append(Draw(label, self._values.add(call.value)))
            self.publish()

    @property
    def _in_test(self) -> bool:
        """Whether the test's own code is running, and not a strategy's."""
        return self._data is not None and not self._open_draws

    def _proxied_test(self, original: Any, **options: Any) -> Any:
        test = original(**options)

        @functools.wraps(test)
        def watched(*args: Any, **kwargs: Any) -> Any:
            self._begin(kwargs)
            return test(*args, **kwargs)

        return watched

    def _begin(self, kwargs: dict[str, Any]) -> None:
        state = self._state
        self._data = control.current_build_context().data
        self._wrap(self._data, "draw", self._draw)
        body = inspect.unwrap(state.wrapped_test.hypothesis.inner_test)
        if state.print_given_args:
            self._name_globals(getattr(body, "__module__", ""))
            if state.stuff.selfy is not None:
                self._values.substitute(state.stuff.selfy, {"given": "runner"})
            given = state.stuff.given_kwargs
            for name in dict.fromkeys([*inspect.signature(body).parameters, *given]):
                if name in given:
                    self._drafts.arguments[name] = self._values.add(kwargs[name])
        else:
            factory = inspect.getclosurevars(body).nonlocals.get("state_machine_factory")
            self._drafts.machine = getattr(factory, "__name__", "Machine")
        self.publish()

    def _name_globals(self, module: str) -> None:
        """A global that equals only itself must come back as itself, not as a copy."""
        members = vars(sys.modules[module]) if module in sys.modules else {}
        for name, member in list(members.items()):
            kind: Any = type(member)
            if kind.__eq__ is not object.__eq__ or issubclass(kind, type | enum.Enum):
                continue
            if name.isidentifier() and not (kind is FunctionType and importable_name(member)):
                self._values.substitute(member, {"name": f"{module}:{name}"})

    def _record_call(
        self, original: Any, context: Any, value: Any, made_by: Any, **call: Any
    ) -> None:
        self._calls.record(value, made_by, call["args"], call["kwargs"])
        if type(value).__module__ != "builtins" or not hasattr(value, "__len__"):
            describe = functools.partial(get_pretty_function_description, made_by)
            self._calls.record_source(value, describe, call["args"], call["kwargs"])
        original(context, value, made_by, **call)

    def _note(self, text: str) -> None:
        self._drafts.notes.append(text)
        self.publish()

    def _draw(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        self._open_draws += 1
        try:
            value = original(*args, **kwargs)
        except UnsatisfiedAssumption:
            raise
        except Exception as error:
            if self._open_draws == 1:
                # Without a trace of this draw, the values would seem to be all that it takes.
                raised = f"<its strategy raised {type(error).__name__}>"
                self._drafts.draws.append(Draw(None, {"opaque": raised, "type": "error"}))
            raise
        finally:
            self._open_draws -= 1
        if self._in_test and type(value) is tuple and value and type(value[0]) is Rule:
            rule, arguments = value
            drafts = {name: self._rule_argument(each) for name, each in arguments.items()}
            parameters = inspect.signature(rule.function).parameters
            ordered = {name: drafts[name] for name in parameters if name in drafts} | drafts
            self._drafts.steps.append(Step(self._method_name(rule), ordered))
            self.publish()
        return value

    def _new_data(self, original: Any, data_object: Any, data: Any) -> None:
        original(data_object, data)
        self._values.substitute(data_object, {"given": "data"})

    def _data_draw(self, original: Any, data: Any, strategy: Any, *args: Any, **kwargs: Any) -> Any:
        value = original(data, strategy, *args, **kwargs)
        if self._in_test and data.conjecture_data is self._data:
            label = args[0] if args else kwargs.get("label")
            index = _index_among_elements(value, strategy)
            draft = (
                self._values.add(value) if index is None else self._values.add_element(value, index)
            )
            self._drafts.draws.append(Draw(None if label is None else str(label), draft))
            self.publish()
        return value

    def _check_invariants(self, original: Any, machine: Any, *args: Any) -> None:
        if self._machine is None and self._drafts.machine is not None:
            self._machine = machine
            self._drafts.machine = type(machine).__name__
            self._name_globals(type(machine).__module__)
            self._values.substitute(machine, {"given": "runner"})
        self.publish()
        original(machine, *args)

    def _method_name(self, rule: Any) -> str:
        """The rule's name on its class, which a function made by a factory does not know."""
        for name, member in inspect.getmembers_static(type(self._machine), inspect.isfunction):
            if any(marker is rule for marker in vars(member).values()):
                return name
        return str(rule.function.__name__)

    def _rule_argument(self, value: Any) -> Tree:
        if isinstance(value, VarReference):
            return {"variable": self._first_names[value.name]}
        if type(value) is list and value and all(isinstance(each, VarReference) for each in value):
            return [self._rule_argument(each) for each in value]
        return self._values.add(value)

    def _add_results(self, original: Any, machine: Any, targets: Any, results: Any) -> None:
        before = len(machine.names_list)
        original(machine, targets, results)
        if machine is not self._machine:
            return
        # Each target gives every result a name of its own. One name per result is enough.
        names = machine.names_list[before:]
        first = names[: len(names) // len(targets)]
        self._first_names.update(zip(names, first * len(targets), strict=True))
        for name in first:
            self._values.substitute(machine.names_to_values[name], {"variable": name})
        step = self._drafts.steps[-1]
        step.results = first
        # A single result arrives in a list, and those of multiple() in its tuple.
        step.unpacks = not isinstance(results, list)

    def _new_iterator(self, original: Any, iterator: Any, values: Any) -> None:
        original(iterator, values)
        self._calls.record(iterator, iter, [values], {})

    def _new_seeder(self, original: Any, seeder: Any, seed: int) -> None:
        original(seeder, seed)
        self._values.substitute(seeder, {"seed": seed})

    def _new_true_random(self, original: Any, generator: Any, seed: Any, **options: Any) -> None:
        original(generator, seed, **options)
        self._calls.record(generator, random.Random, [seed], {})

    def _new_random(self, original: Any, generator: Any, **options: Any) -> None:
        original(generator, **options)
        log: list[Tree] = []
        self._random_logs[id(generator)] = generator, log
        self._values.substitute(generator, {"random": log})

    def _copy_random(self, original: Any, generator: Any) -> Any:
        copy = original(generator)
        if id(generator) in self._random_logs:
            self._random_logs[id(copy)] = self._random_logs[id(generator)]
        return copy

    def _random_call(self, original: Any, generator: Any, method: str, kwargs: Any) -> Any:
        if not self._in_test or id(generator) not in self._random_logs:
            return original(generator, method, kwargs)
        owner, log = self._random_logs[id(generator)]
        if method not in _POPULATIONS:
            result = original(generator, method, kwargs)
            self._log(log, [method, self._values.add(result, inside=owner)])
            return result
        # Positions are logged, since the test's own objects cannot be stored as themselves.
        population = kwargs[_POPULATIONS[method]]
        positions: Any = range(len(population))
        if method == "shuffle":
            positions = list(positions)
        chosen = original(generator, method, kwargs | {_POPULATIONS[method]: positions})
        self._log(log, [method, positions if method == "shuffle" else chosen])
        if method == "shuffle":
            for at, element in enumerate([population[at] for at in positions]):
                population[at] = element
            return None
        return population[chosen] if method == "choice" else [population[at] for at in chosen]

    def _log(self, log: list[Tree], entry: Tree) -> None:
        log.append(entry)
        self._results_logged += 1
        self.publish()

    def _new_function(self, original: Any, strategy: Any, data: Any) -> Any:
        returns: list[Tree] = []

        def logged(value: Any) -> Any:
            if self._in_test:
                self._log(returns, self._values.add(value, inside=function))
            return value

        function = original(strategy, _LoggedData(data, logged))
        kind = "pure" if strategy.pure else _kind(function)
        self._values.substitute(function, {"function": kind, "returns": returns})
        return function


class _LoggedData:
    """Stands for the ConjectureData from which a generated function draws its results."""

    def __init__(self, data: Any, logged: Callable[[Any], Any]) -> None:
        self._data = data
        self._logged = logged

    def __getattr__(self, name: str) -> Any:
        return getattr(self._data, name)

    def draw(self, strategy: Any) -> Any:
        return self._logged(self._data.draw(strategy))


def _kind(function: Any) -> str:
    if inspect.iscoroutinefunction(function):
        return "coroutine"
    if inspect.isasyncgenfunction(function):
        return "async generator"
    return "generator" if inspect.isgeneratorfunction(function) else "plain"


def _index_among_elements(value: Any, strategy: Any) -> int | None:
    strategy = unwrap_strategies(strategy)
    if not isinstance(strategy, SampledFromStrategy) or type(value) in (int, str):
        return None
    return next((at for at, element in enumerate(strategy.elements) if element is value), None)


def _finish_each(drafts: dict[str, Tree]) -> dict[str, Tree]:
    return {name: finish(draft) for name, draft in drafts.items()}
