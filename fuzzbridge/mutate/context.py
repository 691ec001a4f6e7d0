"""What every operator works with, and the change of a single choice."""

from collections.abc import Callable
from typing import Any

from fuzzbridge.choices.domains import Binaries, Booleans, Domain, Floats, Integers, Texts, as_text
from fuzzbridge.choices.record import Draw
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate import numbers, texts
from fuzzbridge.mutate.generation import Generation
from fuzzbridge.mutate.parent import Parent

Generate = Callable[[Draw, Callable[[Domain], Choice]], list[Choice] | None]


class MutationContext:
    def __init__(self, fresh: Generation, generate: Generate) -> None:
        self.fresh = fresh
        self.random = fresh.random
        self.pick = fresh.pick
        self.generate = generate
        """Draws one span with an inventor, and returns its choices."""
        self.donors: list[Parent] = []
        self.mutate_bytes: Callable[[bytes, int], bytes] | None = None
        """libFuzzer's own mutation, which knows what native code has compared."""

    def change(self, choice: Any, domain: Domain | None) -> Choice:
        if type(domain) is Integers:
            return numbers.change_integer(self.fresh, choice, domain)
        if type(domain) is Texts:
            return self._change_text(choice, domain)
        if type(domain) is Binaries:
            if self.mutate_bytes is not None and self.random() < 0.5:
                return self.mutate_bytes(choice, min(2 * len(choice) + 16, domain.longest or 1))
            return domain.bend(self._change_text(choice.decode("latin-1"), domain))
        if type(domain) is Floats:
            return numbers.change_float(self.fresh, choice, domain)
        assert type(domain) is Booleans
        return not choice

    def _change_text(self, text: str, domain: Texts | Binaries) -> str:
        fresh, random, operators = self.fresh, self.random, texts.OPERATORS
        roll = random()
        if roll < 0.06 or domain.longest == 1:
            return as_text(fresh.choice(domain))
        if roll < 0.16 and self.donors and (donor := self.pick(self.donors)).texts:
            other = as_text(donor.choices[self.pick(donor.texts)])
            return _cross(text, other, random)
        alphabet = domain.alphabet if type(domain) is Texts else None
        operator = operators[int(random() * len(operators))]
        return operator(fresh, text, int(random() * (len(text) + 1)), alphabet)


def _cross(text: str, other: str, random: Callable[[], float]) -> str:
    at, start = int(random() * (len(text) + 1)), int(random() ** 2 * len(other))
    if random() < 0.5:
        return text[:at] + other[start:]
    return text[:at] + other[start : start + 1 + int(random() * len(other))] + text[at:]
