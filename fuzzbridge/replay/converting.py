"""Turns what users give, and values saved earlier, into choices."""

from fuzzbridge.bridge import examples, reference
from fuzzbridge.bridge.handover import State
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.replay.jobs import Convert, Encode, Link


def convert(job: Convert, state: State, link: Link) -> list[Choice]:
    if job.reading == "fuzz-one-input":
        link.current.publish(None)
        data = examples.fuzz_one_input_data(job.content, link.current.journal)
        return reference.execute_on(state, data)[0]
    try:
        return examples.encode_sample(state, job.content)
    except examples.CannotEncode as refusal:
        raise UsageError(f"the test cannot take it: {refusal}") from None


def encode(job: Encode, state: State, link: Link) -> list[bytes | str]:
    encoded: list[bytes | str] = []
    for name, seed in job.seeds:
        link.current.publish([])
        try:
            if isinstance(seed, bytes):
                encoded.append(tape.encode(examples.encode_sample(state, seed)))
            else:
                encoded.append(tape.encode(examples.encode_values(state, seed)))
        except examples.CannotEncode as refusal:
            encoded.append(f"{name}: {refusal}")
    return encoded
