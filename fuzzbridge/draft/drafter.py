"""Decides which tests each subject gets."""

import inspect
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import get_origin

from fuzzbridge.checks.equality import show
from fuzzbridge.checks.refusals import IS_FAILURE, is_deliberate
from fuzzbridge.draft.decisions import Decision, Decisions, LeftOut, Test, Trying
from fuzzbridge.draft.effects import effect_of
from fuzzbridge.draft.hints import built_classes
from fuzzbridge.draft.probe import Probe, probe
from fuzzbridge.draft.properties import Guess, Properties
from fuzzbridge.draft.refusals import Errors, documented, expected, is_specific, own_errors
from fuzzbridge.draft.sketch import Sketch
from fuzzbridge.draft.subjects import Subject
from fuzzbridge.harvest.calls import Observations

_OFTEN, _MOST, _NEARLY_ALL = 0.05, 0.5, 0.8
_PATH = re.compile(r"path|file|fname|folder|(^|_)(dir|directory|dirname|base|root)$")
_PATTERN = re.compile(r"pattern|regex")
_FORMAT = re.compile(r"(fmt|format)(_?str(ing)?|_spec)?")
_SUPPORT = 3
"""The accepted values on which a guess must have held."""


class Drafter:
    def __init__(
        self,
        subjects: Sequence[Subject],
        observations: Observations,
        decisions: Decisions,
        send: Callable[[Trying | Decision], None],
        before_call: Callable[[], None],
    ) -> None:
        self._subjects, self._properties = subjects, Properties(subjects, observations)
        self._decisions, self._send, self._before_call = decisions, send, before_call

    def run(self) -> None:
        made = self._decisions.made
        for subject in self._subjects:
            if str(subject) not in made:
                try:
                    tests = self._tests_for(subject)
                    decision = Decision(str(subject), tests, "", subject in self._properties.narrow)
                except LeftOut as reason:
                    decision = Decision(str(subject), [], str(reason))
                except Exception as error:
                    # Any attribute of the project's objects may run its code.
                    decision = Decision(str(subject), [], f"cannot be inspected: {show(error)}")
                made[str(subject)] = decision
                self._send(decision)
            elif made[str(subject)].is_narrow:
                self._properties.narrow.add(subject)

    def _tests_for(self, subject: Subject) -> list[Test]:
        properties, owner = self._properties, subject.owner
        if reason := subject.trouble or effect_of(subject.package, [subject.value]):
            raise LeftOut(reason)
        if owner is not None and self._decisions.made[str(owner)].reason:
            raise LeftOut("its class is left out")
        if inspect.isabstract(subject.value):
            raise LeftOut("is abstract")
        if properties.evidence(subject).is_internal and (reason := self._why_a_helper(subject)):
            raise LeftOut(f"{reason}, and only its own package calls it")
        if not (subject.parameters or owner):
            if subject.is_class:
                return []
            raise LeftOut("takes no arguments")
        tests = self._raising(subject)
        with suppress(LeftOut):
            if subject.is_class and tests and (sketch := properties.attributes(subject)):
                tests.append(self._without_crashes(sketch))
        for guesses in (properties.round_trips(subject), properties.idempotence(subject)):
            tests += self._first_that_holds(guesses)
        return tests

    def _why_a_helper(self, subject: Subject) -> str:
        """Its callers have checked what they pass, and the tests of those reach it."""
        if subject.owner is not None:
            return "is a method"
        if subject.is_class:
            return "" if subject.value.__doc__ else "has no docstring"
        is_listed = subject.name in getattr(sys.modules[subject.module], "__all__", ())
        is_function = subject.path == subject.name
        return "is in no `__all__`" if is_function and self._has_doors and not is_listed else ""

    @cached_property
    def _has_doors(self) -> bool:
        return any(self._properties.evidence(each).calls for each in self._subjects)

    def _raising(self, subject: Subject) -> list[Test]:
        wide = self._properties.only_raises(subject)
        if subject.is_class and not wide.has_input:
            return []
        try:
            return [self._without_crashes(wide)]
        except LeftOut as reason:
            self._properties.narrow.add(subject)
            with suppress(LeftOut):
                narrow = self._properties.only_raises(subject)
                if narrow.given != wide.given:
                    return [self._without_crashes(narrow)]
            raise reason

    def _without_crashes(self, sketch: Sketch) -> Test:
        tried = self._probe(sketch)
        if tried.is_lazy and not sketch.subject.is_class:
            sketch.consume_result()
            tried = self._probe(sketch)
        stated, allowed = self._refusals(sketch, tried)
        tolerance = min(each.tolerance for each in sketch.given.values())
        limits = [(tried.random, allowed, tolerance), (tried.sampled, allowed, 0)]
        # Code that turns nearly everything down by accident has not thought about bad values.
        limits += [(tried.random, stated, _NEARLY_ALL)] * (sketch.subject.owner is None)
        for outcomes, refusals, share in limits:
            if complaint := outcomes.complaint(refusals, share):
                raise LeftOut(complaint)
        if tried.random.passed < _MOST * tried.random.count and (table := _second_table(sketch)):
            raise LeftOut(f"turns down most values of `{table}`, whose type says too little")
        return sketch.written(allowed)

    def _first_that_holds(self, guesses: Iterable[Guess]) -> Iterator[Test]:
        for guess in guesses:
            with suppress(LeftOut):
                tried = self._probe(guess.sketch)
                allowed = self._refusals(guess.sketch, tried)[1]
                failures = len(tried.random.failures(allowed))
                passed = tried.sampled.passed + tried.random.passed * guess.trusts_random
                is_meant = failures <= guess.tolerance * (failures + passed) and passed >= _SUPPORT
                if is_meant and not tried.sampled.failures(allowed):
                    yield guess.sketch.written(allowed)
                    return

    def _probe(self, sketch: Sketch) -> Probe:
        """Nothing runs unless its code shows no side effect."""
        if not sketch.has_input:
            raise LeftOut("takes only settings, and no input to vary")
        hints = (each.hint for each in sketch.given.values())
        roots = [*(s.value for s in sketch.called), *(c for h in hints for c in built_classes(h))]
        attributes = (line.rpartition(".")[2] for line in sketch.body)
        takes_path = any(_PATH.search(n) for n, each in sketch.given.items() if not each.is_option)
        if effect := effect_of(sketch.subject.package, roots, attributes, takes_path=takes_path):
            raise LeftOut(effect)
        candidate = sketch.written(None).source
        if candidate in self._decisions.fatal:
            raise LeftOut(self._decisions.fatal[candidate])
        self._send(Trying(candidate))
        return probe(sketch, self._before_call)

    def _refusals(self, sketch: Sketch, tried: Probe) -> tuple[Errors, Errors]:
        """Those that its docstring, tests and behaviour show; and those with the customary ones."""
        own = own_errors(sketch.subject.package)
        promised = {kind for subject in sketch.called for kind in documented(subject)}
        shown = {kind for s in sketch.called for kind in expected(self._properties.evidence(s))}
        errors = [error for error, _ in tried.random.errors if not hasattr(error, IS_FAILURE)]
        deliberate = Counter(type(error) for error in errors if is_deliberate(error))
        for kind in filter(is_specific, set(map(type, errors)) - {TypeError}):
            # The package's own, or that of a library to which it hands the value.
            is_custom = kind.__module__.partition(".")[0] not in sys.stdlib_module_names
            if is_custom or deliberate[kind] > _OFTEN * tried.random.count:
                shown.add(kind)
        stated, allowed = promised | shown, {*promised, *shown, *own}
        inputs = (each.hint for each in sketch.given.values() if each.is_input)
        if not stated - {TypeError} or not all(hint in (str, bytes) for hint in inputs):
            allowed.add(OverflowError)
        if any(each.hint in (int, float) for each in sketch.given.values() if not each.is_option):
            # A number is often a position or a divisor, which the caller must get right.
            allowed |= {IndexError, ZeroDivisionError}
        if any(each.name in ("encoding", "errors") for each in sketch.subject.parameters):
            allowed.add(UnicodeError)
        if any(_PATTERN.search(name) for name in sketch.given):
            allowed.add(re.error)
        if any(map(_FORMAT.fullmatch, sketch.given)):
            # These are how `str.format` refuses a field.
            allowed |= {IndexError, KeyError, ValueError}
        # Unless a docstring promises a narrower one, callers catch this.
        if not promised - {TypeError} and all(issubclass(kind, ValueError) for kind in shown):
            allowed.add(ValueError)
        return stated, allowed


def _second_table(sketch: Sketch) -> str:
    """A container that is drawn beside the input, and may have to fit it."""
    others = (each for each in sketch.given.values() if not (each.is_input or each.is_option))
    return next((each.name for each in others if get_origin(each.hint) in (list, dict)), "")
