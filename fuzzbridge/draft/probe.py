"""Runs a sketch on a few values, to learn whether it claims what the code means to do."""

import copy
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

from fuzzbridge.bridge.ghostwriter import random_values
from fuzzbridge.checks.equality import show
from fuzzbridge.checks.refusals import is_refusal
from fuzzbridge.checks.side_effects import SideEffect, guarded
from fuzzbridge.clock import clock
from fuzzbridge.draft.decisions import LeftOut
from fuzzbridge.draft.refusals import Errors
from fuzzbridge.draft.sketch import SAME, Sketch

_RANDOM, _SAMPLES, _FEWEST, _SECONDS = 100, 60, 12, 0.5


@dataclass
class Outcomes:
    passed: int = 0
    iterators: int = 0
    """Of those that passed, the calls that returned one."""
    errors: list[tuple[BaseException, dict[str, Any]]] = field(default_factory=list)

    @property
    def count(self) -> int:
        return self.passed + len(self.errors)

    def failures(self, refusals: Errors) -> list[tuple[BaseException, dict[str, Any]]]:
        kinds = tuple(refusals)
        return [
            (e, values) for e, values in self.errors if not is_refusal(e, kinds, values.values())
        ]

    def complaint(self, refusals: Errors, tolerance: float) -> str:
        """Empty unless more than this share fail."""
        failures = self.failures(refusals)
        if len(failures) <= tolerance * self.count:
            return ""
        [(kind, count)] = Counter(type(error) for error, _ in failures).most_common(1)
        example = min((show(values, 60) for e, values in failures if type(e) is kind), key=len)
        share = f"{count} of {self.count} values, such as {example}"
        return f"raises {kind.__name__} on {share}, so it may take only some values of its types"


@dataclass
class Probe:
    random: Outcomes
    sampled: Outcomes
    """With the values of the project's tests in place of random ones."""

    @property
    def is_lazy(self) -> bool:
        both = (self.random, self.sampled)
        return 0 < sum(each.iterators for each in both) == sum(each.passed for each in both)


def probe(sketch: Sketch, before_call: Callable[[], None]) -> Probe:
    written, generator = sketch.written(None), Random(0)
    names: dict[str, Any] = {"__name__": "drafted"}

    def draw() -> dict[str, Any] | None:
        before_call()
        return guarded(random_values, names[written.name], generator)

    def run(inputs: Iterator[dict[str, Any] | None]) -> Outcomes:
        outcomes, started = Outcomes(), clock()
        for values in filter(None, inputs):
            try:
                result = guarded(names[written.name].hypothesis.inner_test, **values)
                outcomes.passed += 1
                outcomes.iterators += isinstance(result, Iterator)
            except MemoryError:
                raise LeftOut("runs out of memory on some values of its types") from None
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                raise LeftOut("takes the name of a file") from None
            except ImportError as error:
                raise LeftOut(f"imports a module that is not there: {error.name!r:.60}") from None
            except (Exception, SystemExit) as error:
                outcomes.errors.append((error, values))
            if outcomes.count >= _FEWEST and clock() - started > _SECONDS:
                break
        return outcomes

    try:
        exec("\n".join([*sorted(written.imports), SAME, written.source]), names)
        random = run(draw() for _ in range(_RANDOM))
        sampled = run((drawn := draw()) and drawn | each for each in _samples(sketch))
    except SideEffect as stopped:
        raise LeftOut(f"has side effects: it was stopped before {stopped}") from None
    except LeftOut:
        raise
    except Exception as error:
        cause = str(error).partition(";")[0] or type(error).__name__
        raise LeftOut(f"its arguments cannot be generated: {cause:.200}") from None
    if random.count < _FEWEST:
        raise LeftOut("its arguments cannot be generated: nearly all are rejected")
    return Probe(random, sampled)


def _samples(sketch: Sketch) -> Iterator[dict[str, Any]]:
    calls = [samples for samples in sketch.samples if samples]
    count = min(_SAMPLES, max(map(len, calls), default=0))
    for parts in itertools.islice(zip(*map(itertools.cycle, calls), strict=False), count):
        yield copy.deepcopy({name: value for part in parts for name, value in part.items()})
