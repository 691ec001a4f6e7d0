"""Finds the way back through the standard library's decoders and parsers.

An inverse is looked up by the library's habits of naming, and trusted as far as it round-trips.
"""

import datetime
import re
import struct
import sys
import warnings
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple

# These only compute, so they can be called outside the test.
_PURE = {
    *"base64 binascii json zlib gzip bz2 lzma _struct urllib.parse html quopri _codecs".split(),  # noqa: SIM905
    *"plistlib ast builtins datetime decimal uuid ipaddress xml.etree.ElementTree".split(),  # noqa: SIM905
}
_OPPOSITES = (
    *(("decode", "encode"), ("loads", "dumps"), ("decompress", "compress"), ("a2b", "b2a")),
    *(("^un|_from$", ""), ("parse_qsl?", "urlencode"), ("^XML$|^fromstring$", "tostring")),
    *(("^from", ""), ("strptime", "strftime")),
)
_MOMENT = datetime.datetime(2000, 1, 1)
_SAMPLES: tuple[Any, ...] = (b"", "", {}, [], 0, _MOMENT, _MOMENT.date(), _MOMENT.time())
_RAW_SAMPLES = ("0" * 32, "0.0.0.0", "<a/>")
_CALLABLES = (FunctionType, BuiltinFunctionType, type)
_STATELESS = (NoneType, ModuleType, type, bytes, struct.Struct)
_LONGEST = 4096
_MOST = 16


class Decoding(NamedTuple):
    """One call of a decoder."""

    raw: Any
    decode: Callable[[Any], Any]
    encode: Callable[[Any], Any]

    def values(self) -> list[Any]:
        """What it gave, or if it refused, some values that it could give."""
        if decoded := attempt(self.decode, self.raw):
            return decoded
        raws = [raw for sample in _SAMPLES for raw in attempt(self.encode, sample)]
        raws += [*_RAW_SAMPLES, *(bytes(size) for size in range(1, 65))] * (not raws)
        return [value for raw in raws or _RAW_SAMPLES for value in attempt(self.decode, raw)]


def attempt(function: Callable[[Any], Any], argument: Any) -> list[Any]:
    """The result, or nothing."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [function(argument)]
    except Exception:
        return []


def decodings_of(calls: Iterable[tuple[Any, ...]]) -> list[Decoding]:
    found = (_decoding(*call) for call in calls if type(call[0]) in _CALLABLES)
    return list(filter(None, found))[-_MOST:]


def _decoding(callee: Any, *arguments: Any) -> Decoding | None:
    owner, name = getattr(callee, "__self__", None), callee.__name__
    home = callee.__module__ or (owner if type(owner) is type else type(owner)).__module__
    if home not in _PURE or any(type(each) not in (str, bytes, int) for each in arguments):
        return None
    if type(owner) not in _STATELESS:
        return None
    if type(owner) is bytes:
        callee, arguments = getattr(bytes, name), (owner, *arguments)
    at = int(home == "_struct" and type(owner) is ModuleType)
    if at >= len(arguments) or type(raw := arguments[at]) is int or len(raw) > _LONGEST:
        return None
    before, after = arguments[:at], arguments[at + 1 :]
    names = [re.sub(old, new, name) for old, new in _OPPOSITES if re.search(old, name)]
    places = () if type(owner) in (type, bytes) else (owner, sys.modules[home])
    inverse = next(filter(None, (getattr(p, n, None) for p in places for n in names)), None)

    def encode(value: Any) -> Any:
        if home == "_struct" and inverse:
            packed = inverse(*before, *value)
            offset = after[0] if after else 0
            return raw[:offset] + packed + (raw[offset + len(packed) :] if "from" in name else b"")
        if inverse and "parse_qs" in name:
            return inverse(value, doseq=True)
        if inverse:
            return inverse(value, *after)
        if names:
            return getattr(value, names[-1])(*after)
        if callee is int and after:
            return format(value, {2: "b", 8: "o", 16: "x"}[after[0]])
        return repr(value) if home == "ast" else str(value)

    return Decoding(raw, lambda text: callee(*before, text, *after), encode)
