"""The stage through which libFuzzer has its say: it chooses parents, and mutates their bytes."""

from collections.abc import Callable

from fuzzbridge.choices import tape
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_MOST_PARENTS = 4096
_MUTANTS = 8
_NATIVE_SHARE = 30.0


class Adoption(Stage):
    share, stamina, is_repeatable = 1.0, 1.0, False

    def __init__(self, fuzzer: Fuzzer, mutate_bytes: Callable[[bytes, int], bytes]) -> None:
        super().__init__(fuzzer.corpus, fuzzer.context, fuzzer.runner)
        self._mutate_bytes = fuzzer.context.mutate_bytes = mutate_bytes
        self.chosen = b""
        """The input that libFuzzer last wanted mutated."""
        self._parents: dict[bytes, Parent | None] = {}
        self._is_native = False
        fuzzer.stages.append(self)

    def lead(self) -> None:
        """For native coverage, which only libFuzzer sees. What it keeps is then a gain too."""
        self._is_native, vars(self)["share"] = True, _NATIVE_SHARE

    def trials(self) -> Trials:
        if (chosen := self.chosen) not in self._parents:
            if len(self._parents) > _MOST_PARENTS:
                self._parents.clear()
            execution = yield Trial(tape.decode(chosen), traced=True, recorded=True)
            parent = self._parents[chosen] = parent_from(execution)
            if parent is not None and self._is_native:
                self.runner.progress.inputs.append(tape.encode(assemble(parent.choices)))
        parent = self._parents[chosen]
        for turn in range(_MUTANTS):
            if parent is None or (self._is_native and turn % 2):
                # Only libFuzzer's own mutations use the operands of native comparisons.
                yield Trial(tape.decode(self._mutate_bytes(chosen, len(chosen) + 16)))
            else:
                yield Trial(mutate(self.context, parent))
