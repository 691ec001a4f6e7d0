"""Turns values and foreign inputs into choices, and gathers those that a test already has."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

from hypothesis.control import BuildContext
from hypothesis.errors import StopTest
from hypothesis.internal.conjecture.data import ConjectureData, DataObserver
from hypothesis.internal.conjecture.providers import BytestringProvider
from hypothesis.strategies._internal.lazy import unwrap_strategies

from fuzzbridge import limits
from fuzzbridge.bridge.database import saved_by_hypothesis
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.harness import harness_of
from fuzzbridge.bridge.local_constants import pass_over_foreign_modules
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.strategies import constructed

_TRIES = 10


class CannotEncode(Exception):
    """No choices are known to make the value. The message says why."""


@dataclass
class Examples:
    inputs: list[list[Choice]] = field(default_factory=list)
    excused: list[list[Choice]] = field(default_factory=list)
    """Those marked with `.xfail()`."""
    remarks: list[str] = field(default_factory=list)


def gather(state: State, samples: Sequence[bytes]) -> Examples:
    """From `@example`, from Hypothesis's database, and from the contents of seed files."""
    found, refusals = Examples(), []
    names = list(state.stuff.given_kwargs)
    # anyio's plugin puts a function of `**kwargs` in the test's place.
    signature = inspect.signature(getattr(state.test, "_anyio_original_func", state.test))
    parameters = [
        p.name for p in signature.parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD
    ]
    for example in reversed(getattr(state.wrapped_test, "hypothesis_explicit_examples", ())):
        # Positional values fill the parameters from the right.
        values = example.kwargs or dict(zip(parameters[::-1], example.args[::-1], strict=False))
        values = {name: values[name] for name in names if name in values}
        try:
            choices = encode_values(state, values)
        except CannotEncode as refusal:
            refusals.append(f"an @example is run, but gave no seed: {refusal}")
        else:
            (found.excused if example.raises else found.inputs).append(choices)
    found.inputs += saved_by_hypothesis(state)
    for sample in samples:
        try:
            found.inputs.append(encode_sample(state, sample))
        except CannotEncode as refusal:
            refusals.append(f"a seed file was not used: {refusal}")
    found.remarks = refusals[:3] + [f"{len(refusals) - 3} more gave no seed"] * (len(refusals) > 3)
    return found


def encode_values(
    state: State, values: Mapping[str, Any], *, may_lack: bool = False
) -> list[Choice]:
    """With `may_lack`, an argument that has no value gets its simplest."""
    strategies = state.stuff.given_kwargs
    if set(values) != set(strategies) and not may_lack:
        raise CannotEncode(f"the test draws {', '.join(strategies)}, not {', '.join(values)}")
    choices: list[Choice] = []
    with BuildContext(ConjectureData.for_choices(()), wrapped_test=state.wrapped_test):
        for name, strategy in strategies.items():
            choices += (
                invert(name, strategy, values[name]) if name in values else _simplest(strategy)
            )
    if len(tape.encode(choices)) > limits.INPUT_BYTES:
        raise CannotEncode(f"it is larger than the limit of {limits.INPUT_BYTES:,} bytes")
    return choices


def can_make(state: State, name: str, value: Any) -> bool:
    with BuildContext(ConjectureData.for_choices(()), wrapped_test=state.wrapped_test):
        try:
            invert(name, state.stuff.given_kwargs[name], value)
        except CannotEncode:
            return False
    return True


def _simplest(strategy: Any) -> tuple[Choice, ...]:
    """Or a random value's, where a filter refuses the simplest."""
    for seed in range(_TRIES):
        data = ConjectureData(random=Random(seed), suffix="fresh" if seed else "simplest")
        with suppress(Exception, StopTest):
            data.draw(strategy)
            return data.choices
    raise CannotEncode(f"{strategy!r:.200} makes no value")


def invert(name: str, strategy: Any, value: Any) -> tuple[Choice, ...]:
    try:
        plain = unwrap_strategies(strategy)
        if getattr(getattr(plain, "definition", None), "__module__", "") == constructed.__module__:
            plain = unwrap_strategies(plain.args[0] if plain.args else plain.kwargs["strategy"])
        inverted = plain._invert(value)
    except Exception as error:
        # The strategy's own filters and maps run here, on a value that it may never make.
        raise CannotEncode(f"{name}: its strategy raised {error!r:.200}") from error
    if not isinstance(inverted, tuple):
        raise CannotEncode(f"{name}: {next(iter(inverted.cause), 'no such value'):.200}")
    if not all(isinstance(choice, Choice) for choice in inverted):
        raise CannotEncode(f"{name}: Hypothesis cannot work back through {strategy!r:.200}")
    return inverted


def encode_sample(state: State, content: bytes) -> list[Choice]:
    """For a test that takes one argument, of bytes or of text."""
    names = list(state.stuff.given_kwargs)
    if len(names) != 1:
        raise CannotEncode(f"a file is one value, but the test draws {', '.join(names)}")
    if harness := harness_of(state):
        # As libFuzzer does with a file that is longer than -max_len.
        content = content[: harness.longest]
    try:
        return encode_values(state, {names[0]: content})
    except CannotEncode as refusal:
        try:
            return encode_values(state, {names[0]: content.decode()})
        except UnicodeDecodeError:
            raise refusal from None


class _Journal(DataObserver):
    def __init__(self, journal: Callable[[Choice], None]) -> None:
        self._journal = journal

    def _drawn(self, value: Any, **_: Any) -> None:
        self._journal(value)

    draw_boolean = draw_integer = draw_float = draw_string = draw_bytes = _drawn


def fuzz_one_input_data(content: bytes, journal: Callable[[Choice], None]) -> ConjectureData:
    """Reads bytes as Hypothesis's own `fuzz_one_input` does. `journal` hears of each choice."""
    return ConjectureData(
        random=None,
        observer=_Journal(journal),
        provider=BytestringProvider,
        provider_kw={"bytestring": content},
    )


def random_data(generator: Random, journal: Callable[[Choice], None]) -> ConjectureData:
    """Makes an input as Hypothesis's own generation does."""
    pass_over_foreign_modules()
    return ConjectureData(random=generator, observer=_Journal(journal))


def random_arguments(state: State, generator: Random) -> list[Choice]:
    """The choices of such an input, less what the test itself would draw. It does not run."""
    pass_over_foreign_modules()
    data = ConjectureData(random=generator)
    # A strategy that really fails will fail in an execution too.
    with suppress(Exception, StopTest), BuildContext(data, wrapped_test=state.wrapped_test):
        for strategy in state.stuff.given_kwargs.values():
            data.draw(strategy)
    return list(data.choices)
