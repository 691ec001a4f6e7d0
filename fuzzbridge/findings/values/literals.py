"""Numbers, text and bytes as JSON, with nothing lost."""

import math
import re
import struct
from typing import Any

from fuzzbridge.findings.finding import Tree

TYPES = (type(None), bool, int, float, str, bytes)
TAGS = ("int", "float", "str", "bytes")

# Python may be set to refuse decimal numbers of more than 640 digits. It always reads hex.
_DECIMAL_BITS = 2048
_DOUBLE = struct.Struct(">d")
_NAMED_FLOATS = {
    "inf": "7ff0000000000000",
    "-inf": "fff0000000000000",
    "nan": "7ff8000000000000",
    "-nan": "fff8000000000000",
}
_FLOAT_NAMES = {bits: name for name, bits in _NAMED_FLOATS.items()}
# A JSON reader would merge these two into one character.
_BETWEEN_SURROGATES = re.compile("(?<=[\ud800-\udbff])(?=[\udc00-\udfff])")


def encode(value: Any) -> Tree:
    """The tree of a value whose type is one of TYPES."""
    if type(value) is int and value.bit_length() > _DECIMAL_BITS:
        return {"int": hex(value)}
    if type(value) is float and not math.isfinite(value):
        bits = _DOUBLE.pack(value).hex()
        return {"float": _FLOAT_NAMES.get(bits, bits)}
    if type(value) is str and len(pieces := _BETWEEN_SURROGATES.split(value)) > 1:
        return {"str": pieces}
    if type(value) is bytes:
        return {"bytes": value.decode("latin-1")}
    return value


def is_literal(tree: Tree) -> bool:
    if isinstance(tree, dict):
        return any(tag in tree for tag in TAGS)
    return not isinstance(tree, list)


def decode(tree: Tree) -> Any:
    """The value of a literal. Raises ValueError for anything else."""
    match tree:
        case None | bool() | int() | float() | str():
            return tree
        case {"int": str(digits)}:
            return int(digits, 16)
        case {"float": str(name)} if len(bits := bytes.fromhex(_NAMED_FLOATS.get(name, name))) == 8:
            return _DOUBLE.unpack(bits)[0]
        case {"str": list(pieces)} if all(isinstance(piece, str) for piece in pieces):
            return "".join(pieces)
        case {"bytes": str(text)}:
            return text.encode("latin-1")
    raise ValueError("not a number, text or bytes")
