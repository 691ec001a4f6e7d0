"""Bytes to typed choices and back. Any bytes decode; docs/formats.md gives the layout."""

import struct
from collections.abc import Iterable
from typing import TypeAlias

Choice: TypeAlias = bool | int | float | str | bytes

VERSION = 1

_FALSE, _TRUE, _FLOAT, _TEXT, _BYTES, _POSITIVE, _NEGATIVE, _FIRST_SMALL = range(8)
_SMALL_COUNT = 256 - _FIRST_SMALL
_DOUBLE = struct.Struct("<d")


def encode(choices: Iterable[Choice]) -> bytes:
    tape = bytearray()
    for choice in choices:
        if isinstance(choice, bool):
            tape.append(_TRUE if choice else _FALSE)
        elif isinstance(choice, int):
            if 0 <= choice < _SMALL_COUNT:
                tape.append(_FIRST_SMALL + choice)
            else:
                digits = abs(choice).to_bytes((choice.bit_length() + 7) // 8, "little")
                _append_sized(tape, _NEGATIVE if choice < 0 else _POSITIVE, digits)
        elif isinstance(choice, float):
            tape.append(_FLOAT)
            tape += _DOUBLE.pack(choice)
        elif isinstance(choice, str):
            _append_sized(tape, _TEXT, choice.encode("utf-8", "surrogatepass"))
        else:
            _append_sized(tape, _BYTES, choice)
    return bytes(tape)


def decode(tape: bytes) -> list[Choice]:
    choices: list[Choice] = []
    at = 0
    while at < len(tape):
        tag = tape[at]
        at += 1
        if tag >= _FIRST_SMALL:
            choices.append(tag - _FIRST_SMALL)
        elif tag <= _TRUE:
            choices.append(tag == _TRUE)
        elif tag == _FLOAT:
            choices.append(_DOUBLE.unpack(tape[at : at + 8].ljust(8, b"\0"))[0])
            at += 8
        else:
            body, at = _read_sized(tape, at)
            choices.append(_from_body(tag, body))
    return choices


def _append_sized(tape: bytearray, tag: int, body: bytes) -> None:
    tape.append(tag)
    size = len(body)
    while size >= 0x80:
        tape.append(size & 0x7F | 0x80)
        size >>= 7
    tape.append(size)
    tape += body


def _read_sized(tape: bytes, at: int) -> tuple[bytes, int]:
    size = 0
    for place, byte in enumerate(tape[at : at + 4]):
        size |= (byte & 0x7F) << 7 * place
        at += 1
        if byte < 0x80:
            break
    return tape[at : at + size], at + size


def _from_body(tag: int, body: bytes) -> Choice:
    if tag == _BYTES:
        return body
    if tag == _TEXT:
        try:
            return body.decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            return body.decode("latin-1")
    magnitude = int.from_bytes(body, "little")
    return -magnitude if tag == _NEGATIVE else magnitude
