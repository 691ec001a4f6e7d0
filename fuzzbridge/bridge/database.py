"""The inputs that Hypothesis's example database holds for a test."""

from collections.abc import Iterable

import pytest
from hypothesis import core
from hypothesis.database import choices_from_bytes
from hypothesis.internal.reflection import function_digest

from fuzzbridge import limits
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.machine import is_machine
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice

_FAILURES = (b"", b".secondary")
# Newer releases ask pytest which case of a test is running. Older ones leave that to their plugin.
_key_of = getattr(core, "inner_test_digest", function_digest)


def saved_by_hypothesis(state: State) -> list[list[Choice]]:
    return _fetch(state, [_key_of(state.test)], (*_FAILURES, b".pareto"))


def saved_by_hypofuzz(state: State, node_id: str) -> list[bytes]:
    """The tapes of the corpus of `hypothesis fuzz`, and of its failures, fixed ones included."""
    database = state.settings.database
    # Making a key takes longer than a light test's turn can spare.
    if database is None or not any(database.fetch(b"hypofuzz.test_keys")):
        return []
    keys = [_key_of(state.test)]
    if not is_machine(state.test):
        # Its earlier releases told all tests apart by node id, and not only parametrized ones.
        with pytest.MonkeyPatch.context() as patches:
            name = "_hypothesis_internal_add_digest"
            patches.setattr(state.test, name, node_id.encode(), raising=False)
            keys.append(function_digest(state.test))
    inputs = _fetch(state, keys, (*_FAILURES, b".fixed", b".hypofuzz.corpus"))
    return [saved for saved in map(tape.encode, inputs) if len(saved) <= limits.INPUT_BYTES]


def _fetch(state: State, keys: list[bytes], suffixes: Iterable[bytes]) -> list[list[Choice]]:
    if (database := state.settings.database) is None:
        return []
    # In the order of the suffixes, since a short run must reach the shrunk failures.
    places = [key + suffix for suffix in suffixes for key in dict.fromkeys(keys)]
    saved = dict.fromkeys(entry for place in places for entry in sorted(database.fetch(place)))
    return [list(choices) for choices in map(choices_from_bytes, saved) if choices]
