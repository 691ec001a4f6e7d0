"""Lists every input of a test whose strategies make only a few."""

from functools import cached_property

from fuzzbridge.choices.domains import Booleans, Domain, Integers
from fuzzbridge.choices.tape import Choice
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_MOST_INPUTS = 20_000


class Enumeration(Stage):
    share, stamina, is_repeatable = 8.0, 1.0, False

    @cached_property
    def _odometer(self) -> "Odometer":
        return Odometer()

    def trials(self) -> Trials:
        odometer = self._odometer
        while not (odometer.abandoned or self.runner.plan.fatal):
            yield Trial([], invent=odometer.invent)
            odometer.advance()
            if odometer.complete and self.runner.plan.is_endless:
                break
            if odometer.complete:
                self.runner.progress.exhausted = True
                self.runner.report()
        self.is_over = True


class Odometer:
    """Counts through the free choices. Pass `invent` to one execution, then call `advance`."""

    def __init__(self) -> None:
        self.abandoned = self.complete = False
        self._digits: list[int] = []
        self._sizes: list[int] = []
        self._inputs = 1

    def invent(self, domain: Domain) -> Choice:
        values = _values(domain)
        self._inputs *= len(values)
        if not 0 < self._inputs <= _MOST_INPUTS:
            self.abandoned = True
            return domain.simplest
        at = len(self._sizes)
        self._sizes.append(len(values))
        if at == len(self._digits):
            self._digits.append(0)
        if self._digits[at] >= len(values):
            # The same choices have led to another draw, so the test has state of its own.
            self.abandoned = True
            return domain.simplest
        return values[self._digits[at]]

    def advance(self) -> None:
        digits, sizes = self._digits, self._sizes
        del digits[len(sizes) :]
        while digits and digits[-1] + 1 >= sizes[len(digits) - 1]:
            digits.pop()
        if digits:
            digits[-1] += 1
        self.complete = not digits and not self.abandoned
        self._sizes, self._inputs = [], 1


def _values(domain: Domain) -> range | list[bool]:
    """Empty when there are too many to list."""
    if isinstance(domain, Booleans):
        return [flag for flag in (domain.simplest, not domain.simplest) if domain.allows(flag)]
    if isinstance(domain, Integers) and domain.low is not None and domain.high is not None:
        return range(domain.low, domain.high + 1) if domain.high - domain.low < _MOST_INPUTS else []
    return []
