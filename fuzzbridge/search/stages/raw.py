"""Mutates a harness's bytes as they are, which moves values across the calls that cut them."""

from fuzzbridge import limits
from fuzzbridge.choices.dissection import assemble, is_dissected
from fuzzbridge.choices.domains import Binaries
from fuzzbridge.choices.record import Record
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.stages.mutation import burst
from fuzzbridge.search.trial import Trials


def as_bytes(parent: Parent, data: bytes, longest: int | None) -> Parent:
    """Bytes that are known to lead to the parent's comparisons."""
    domain = Binaries(0, longest or limits.INPUT_BYTES)
    return Parent(Record([data], [domain]), parent.comparisons)


def bytes_of(parent: Parent) -> bytes:
    return assemble(parent.choices)[0]  # type: ignore[return-value]


class RawMutation(Stage):
    share, stamina = 1.0, 1.0

    def trials(self) -> Trials:
        if (harness := self.runner.executor.harness) is None:
            self.is_over = True
        elif (parent := (yield from self.next_parent())) and is_dissected(parent.choices):
            raw = as_bytes(parent, bytes_of(parent), harness.longest)
            yield from burst(self.context, raw, self.afford(32))
