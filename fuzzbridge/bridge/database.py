"""The inputs that Hypothesis's example database holds for a test."""

from collections.abc import Iterable

import pytest
from hypothesis.database import choices_from_bytes
from hypothesis.internal.reflection import function_digest

from fuzzbridge import limits
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.machine import is_machine
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice

_FAILURES = (b"", b".secondary")


def saved_by_hypothesis(state: State) -> list[list[Choice]]:
    return _fetch(state, function_digest(state.test), (*_FAILURES, b".pareto"))


def saved_by_hypofuzz(state: State, node_id: str) -> list[bytes]:
    """The tapes of the corpus of `hypothesis fuzz`, and of its failures, fixed ones included."""
    database = state.settings.database
    # Making a key takes longer than a light test's turn can spare.
    if database is None or not any(database.fetch(b"hypofuzz.test_keys")):
        return []
    with pytest.MonkeyPatch.context() as patches:
        if not is_machine(state.test):
            # It tells all tests apart by node id, as pytest's plugin does only parametrized ones.
            name = "_hypothesis_internal_add_digest"
            patches.setattr(state.test, name, node_id.encode(), raising=False)
        key = function_digest(state.test)
    inputs = _fetch(state, key, (*_FAILURES, b".fixed", b".hypofuzz.corpus"))
    return [saved for saved in map(tape.encode, inputs) if len(saved) <= limits.INPUT_BYTES]


def _fetch(state: State, key: bytes, suffixes: Iterable[bytes]) -> list[list[Choice]]:
    if (database := state.settings.database) is None:
        return []
    saved = sorted({entry for suffix in suffixes for entry in database.fetch(key + suffix)})
    return [list(choices) for choices in map(choices_from_bytes, saved) if choices]
