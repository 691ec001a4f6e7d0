"""In a worker: makes inputs of a target out of recorded values."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from fuzzbridge.bridge import examples
from fuzzbridge.bridge.handover import State
from fuzzbridge.choices import tape
from fuzzbridge.findings.finding import Tree
from fuzzbridge.findings.values.rebuild import CannotRebuild, rebuild


def encode_seed(state: State, trees: Mapping[str, Tree]) -> bytes | None:
    """None unless the largest value can be made. A lesser one gives way to the simplest."""
    values = {}
    for name in sorted(
        trees, key=lambda name: (type(trees[name]) is bool, -len(repr(trees[name])))
    ):
        with suppress(CannotRebuild):
            for value in _forms(rebuild(trees[name])):
                if examples.can_make(state, name, value):
                    values[name] = value
                    break
        if not values:
            return None
    try:
        return tape.encode(examples.encode_values(state, values, may_lack=True))
    except examples.CannotEncode:
        return None


def _forms(value: Any) -> Iterator[Any]:
    yield value
    with suppress(UnicodeError, OverflowError):
        match value:
            case str():
                yield value.encode()
            case bytes():
                yield value.decode()
            case bytearray():
                yield bytes(value)
            case tuple():
                yield list(value)
            case int():
                yield float(value)
