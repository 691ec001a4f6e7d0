"""Definitions that exported tests use. Each file gets a copy of those that it needs.

They must work without fuzzbridge. Hypothesis is imported late, so that a pytest started by
`in_subprocess` is the first to import it.
"""

import collections
import functools
import importlib
import importlib.util
import inspect
import random
import sys
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parent


def load(path: str) -> Any:
    """Import one of the project's files, as pytest would."""
    file = top = ROOT / path
    while ((top := top.parent) / "__init__.py").exists():
        pass
    name = ".".join(file.relative_to(top).with_suffix("").parts)
    for module in list(sys.modules.values()):
        if type(module) is type(sys) and vars(module).get("__file__") == str(file):
            return module
    sys.path[:0] = [folder for folder in (str(top), str(ROOT)) if folder not in sys.path]
    if name not in sys.modules:
        pytest.register_assert_rewrite(name)
        spec = importlib.util.find_spec(name)
        if spec and spec.origin == str(file):
            return importlib.import_module(name)
    # Another module has that name.
    spec = importlib.util.spec_from_file_location(path.replace(".", "_"), file)
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def one_example(test: Any) -> Any:
    """The test's settings, changed so that only explicit examples run."""
    from hypothesis import HealthCheck, Phase, settings

    return settings(
        test._hypothesis_internal_use_settings,
        phases=[Phase.explicit],
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def replay(test: Any, /, **arguments: Any) -> None:
    """Run a @given test once, with these values in place of generated ones."""
    from hypothesis import example

    values = {name: arguments.pop(name) for name in test.hypothesis._given_kwargs}
    layer = test
    with pytest.MonkeyPatch.context() as patch:
        while hasattr(layer := getattr(layer, "__func__", layer), "hypothesis"):
            patch.setattr(layer, "_hypothesis_internal_use_settings", one_example(layer))
            patch.setattr(layer, "hypothesis_explicit_examples", [], raising=False)
            layer = getattr(example(**values)(layer), "__wrapped__", None)
        test(**arguments)


def replay_steps(machine_class: Any, steps: Any) -> None:
    """Run a state machine's steps, with its invariants after each and its teardown at the end."""
    from hypothesis import assume, given, note, settings, strategies

    class State:
        def __init__(self, machine: Any) -> None:
            self._machine = machine
            self._check()

        def _check(self) -> None:
            self._machine.check_invariants(settings.default, note, collections.defaultdict(float))

        def __getattr__(self, name: str) -> Any:
            machine, method = self._machine, getattr(type(self._machine), name)
            rule = getattr(method, "hypothesis_stateful_rule", None)
            if rule is None:
                rule = method.hypothesis_stateful_initialize_rule
                machine._initialize_rules_to_run.remove(rule)
            assume(all(holds(machine) for holds in rule.preconditions))

            def step(**arguments: Any) -> Any:
                result = rule.function(machine, **arguments)
                self._check()
                return result

            return step

    @given(strategies.none())
    def run(_: None) -> None:
        machine = machine_class()
        try:
            steps(State(machine))
        finally:
            machine.teardown()

    replay(run, _=None)


def next_recorded(values: Any) -> Any:
    """A test that asks for more than was recorded has got past its failure, and ends there."""
    from hypothesis import assume

    assume(len(values) > 0)
    value = values.pop(0)
    return value.get() if isinstance(value, Later) else value


class Later:
    """A recorded value that an earlier step has to make first."""

    def __init__(self, get: Any) -> None:
        self.get = get


class Element:
    """A draw from `sampled_from` that must give the test's own object, and not a copy."""

    def __init__(self, index: int) -> None:
        self.index = index


class Draws:
    """Stands for `data()`, and gives the recorded values in order."""

    def __init__(self, *values: Any) -> None:
        self.values = list(values)

    def __repr__(self) -> str:
        return "data(...)"

    def draw(self, strategy: Any, label: Any = None) -> Any:
        value = next_recorded(self.values)
        if not isinstance(value, Element):
            return value
        while not hasattr(strategy, "elements"):
            strategy = strategy.wrapped_strategy
        return strategy.elements[value.index % len(strategy.elements)]

    __call__ = draw


def returning(*results: Any, kind: str = "plain") -> Any:
    """Stands for a value of `functions()`, and gives the recorded results in order."""
    left = list(results)
    answers: dict[Any, Any] = {}

    def pure(*args: Any, **kwargs: Any) -> Any:
        key = (*args, *(kwargs[name] for name in sorted(kwargs)))
        if key not in answers:
            answers[key] = next_recorded(left)
        return answers[key]

    def plain(*args: Any, **kwargs: Any) -> Any:
        return next_recorded(left)

    def generator(*args: Any, **kwargs: Any) -> Any:
        yield from next_recorded(left)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return next_recorded(left)

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        for value in next_recorded(left):
            yield value

    functions = (plain, pure, generator, coroutine, async_generator)
    return {function.__name__: function for function in functions}[kind.replace(" ", "_")]


def scripted_random(*calls: tuple[str, Any]) -> Any:
    """Stands for a value of `randoms()`. Choices among objects are recorded as positions."""
    left = collections.defaultdict(list)
    for method, result in calls:
        left[method].append(result)

    def answer(method: str, self: Any, *args: Any, **kwargs: Any) -> Any:
        result = next_recorded(left[method])
        if method not in ("choice", "choices", "sample", "shuffle"):
            return result
        bound = inspect.signature(getattr(random.Random, method)).bind(self, *args, **kwargs)
        objects = bound.args[1]
        if method == "choice":
            return objects[result % len(objects)]
        chosen = [objects[at % len(objects)] for at in result]
        if method != "shuffle":
            return chosen
        objects[:] = chosen
        return None

    def scripted(method: str) -> Any:
        return lambda *args, **kwargs: answer(method, *args, **kwargs)

    methods = {name: scripted(name) for name in {*left, "random", "getrandbits"}}
    methods["__copy__"] = methods["__deepcopy__"] = lambda self, memo=None: self
    return type("ScriptedRandom", (random.Random,), methods)()


def seeded(test: Any, seed: int) -> Any:
    """The test, with the global generators seeded as `random_module()` seeded them."""

    @functools.wraps(test)
    def run(**fixtures: Any) -> None:
        body = test.hypothesis.inner_test

        @functools.wraps(body)
        def seed_first(*args: Any, **kwargs: Any) -> Any:
            for name in {"random", "numpy.random"} & sys.modules.keys():
                sys.modules[name].seed(seed)
            return body(*args, **kwargs)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(test.hypothesis, "inner_test", seed_first)
            test(**fixtures)

    return run


def restore(
    value: Any, *, items: Any = (), pairs: Any = (), attributes: Any = (), state: Any = None
) -> Any:
    """Give an object its contents, as `copy` does."""
    for name in attributes:
        object.__setattr__(value, name, attributes[name])
    if state is not None:
        value.__setstate__(state)
    for item in items:
        value.append(item)
    for key, item in pairs:
        value[key] = item
    return value
