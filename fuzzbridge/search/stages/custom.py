"""A harness's own `custom_mutator` and `custom_crossover`."""

from fuzzbridge.bridge.harness import Harness
from fuzzbridge.choices.domains import Binaries
from fuzzbridge.errors import UsageError
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.stages.raw import as_bytes, bytes_of
from fuzzbridge.search.trial import Trial, Trials

_LIBFUZZERS_LONGEST = 4096
_MOST_FIRST_ERRORS = 200
_DEEPEST = 4


class CustomMutation(Stage):
    # Whoever wrote one knows that other mutants get nowhere.
    share, stamina = 15.0, 1.0
    _errors = 0
    _has_worked = False

    def trials(self) -> Trials:
        harness = self.runner.executor.harness
        if harness is None or not (harness.mutator or harness.crossover):
            self.is_over = True
            return
        if (parent := (yield from self.next_parent())) is None:
            return
        data = bytes_of(parent)
        for _ in range(self.afford(32)):
            if self.context.random() < 1 - 1 / _DEEPEST:
                data = bytes_of(parent)
            if (mutant := self._mutant(harness, parent, data)) is not None:
                data = mutant
                yield Trial([data], traced=self.context.random() < 0.1)

    def _mutant(self, harness: Harness, parent: Parent, data: bytes) -> bytes | None:
        context, longest = self.context, harness.longest or max(_LIBFUZZERS_LONGEST, len(data))

        def mutate_part(part: bytes, max_size: int) -> bytes:
            inner = as_bytes(parent, bytes(part), max_size)
            return Binaries(0, max_size).bend(mutate(context, inner, guided=0.3)[0])

        seed = context.fresh.bits(32)
        try:
            with self.runner.off_input(), harness.mutating(mutate_part):
                if harness.mutator and not (harness.crossover and context.random() < 0.2):
                    mutant = harness.mutator(data, longest, seed)
                else:
                    assert harness.crossover is not None
                    other = bytes_of(context.pick(context.donors or [parent]))
                    mutant = harness.crossover(data, other, longest, seed)
            mutant = mutant.encode() if isinstance(mutant, str) else bytes(memoryview(mutant))
        except Exception as error:
            self._note(f"its custom mutator raised {error!r:.200}")
            return None
        self._has_worked = True
        return mutant[:longest]

    def _note(self, trouble: str) -> None:
        """It may expect its own output alone, and our other stages make inputs too."""
        self._errors += 1
        if self._errors == 1:
            self.runner.progress.remarks.append(f"On some inputs, {trouble}")
        if self._errors >= _MOST_FIRST_ERRORS and not self._has_worked:
            raise UsageError(trouble)
