"""An input as one word, so that a log line is enough to reproduce a finding."""

import base64
import re
import zlib
from collections.abc import Iterable

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError

_DAMAGED = "The input token is damaged or cut short. Copy the whole word from the log."


def pack(choices: Iterable[Choice]) -> str:
    # The version comes first: a small byte there is a letter, so no token looks like an option.
    packed = bytes([tape.VERSION]) + zlib.compress(tape.encode(choices), level=9)
    return base64.urlsafe_b64encode(packed).decode("ascii").rstrip("=")


def unpack(token: str) -> list[Choice]:
    inflater = zlib.decompressobj()
    try:
        packed = base64.b64decode(token + "=" * (-len(token) % 4), altchars="-_", validate=True)
        encoded = inflater.decompress(packed[1:], limits.INPUT_BYTES + 1)
    except (ValueError, zlib.error):
        raise UsageError(_DAMAGED) from None
    if len(encoded) > limits.INPUT_BYTES:
        raise UsageError(f"The input token holds more than {limits.INPUT_BYTES:,} bytes.")
    if not inflater.eof or inflater.unused_data:
        raise UsageError(_DAMAGED)
    if packed[0] != tape.VERSION:
        raise UsageError(
            f"The input token has format {packed[0]}, and this fuzzbridge reads {tape.VERSION}."
        )
    return tape.decode(encoded)


def pack_earlier(choices: Iterable[Choice], times: int, other_target: str) -> str:
    return f"{times}:{pack(choices)}" + f"@{other_target}" * bool(other_target)


def unpack_earlier(word: str) -> list[tuple[str, list[Choice]]]:
    """Each run of the input, with its target if that is named."""
    match = re.fullmatch(r"([0-9]{1,7}):([^@]*)@?(.*)", word, re.DOTALL)
    if match is None or int(match[1]) > limits.HISTORY_INPUTS:
        raise UsageError(_DAMAGED)
    return [(match[3], unpack(match[2]))] * int(match[1])
