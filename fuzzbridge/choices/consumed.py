"""What one call of FuzzedDataProvider consumed, and the bytes that would give another value."""

import math
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from fuzzbridge.choices.domains import Alphabet, Binaries, Booleans, Domain, Floats, Integers, Texts
from fuzzbridge.choices.provider import FuzzedDataProvider

Spelling: TypeAlias = tuple[bytes, bytes]
"""The bytes that are taken from the front of the input, and those from its end."""

_LARGEST = sys.float_info.max
_WIDEST_INTEGER = 64
_BOOLEANS = Booleans()
_UNICODE = Alphabet(((0, sys.maxunicode),))
_NO_SURROGATES = Alphabet(((0, 0xD7FF), (0xE000, sys.maxunicode)))
# Mutation takes values for alike if their domains are one object.
_integers, _floats = lru_cache(1024)(Integers), lru_cache(256)(Floats)
_texts, _binaries = lru_cache(1024)(Texts), lru_cache(1024)(Binaries)


class Unread:
    def __init__(self, data: bytes) -> None:
        self.data = data

    def take(self, size: int, *, from_end: bool = False) -> Spelling:
        data = self.data
        if from_end:
            cut = max(len(data) - size, 0)
            self.data = data[:cut]
            return b"", data[cut:]
        self.data = data[size:]
        return data[:size], b""


class Consumed:
    domain: Domain
    value: Any
    spelling: Spelling
    lacks: int
    """The bytes that it would have taken, had the input not run out."""

    def spell(self, value: Any, *, is_last: bool) -> Spelling:
        """Only the last call that gets any bytes may get too few."""
        raise NotImplementedError

    def _take(self, unread: Unread, size: int, *, from_end: bool = False) -> bytes:
        self.spelling = unread.take(size, from_end=from_end)
        self.lacks = size - len(taken := self.spelling[from_end])
        return taken


class Flag(Consumed):
    def __init__(self, unread: Unread) -> None:
        self.domain, self.value = _BOOLEANS, int.from_bytes(self._take(unread, 1)) % 2 == 1

    def spell(self, value: bool, *, is_last: bool) -> Spelling:
        return bytes([value]), b""


class Integer(Consumed):
    domain: Integers

    def __init__(self, unread: Unread, size: int, *, signed: bool) -> None:
        self._size, half = size, 256**size // 2 * signed
        self.domain = _integers(-half, 256**size - half - 1)
        self.value = int.from_bytes(self._take(unread, size), "little", signed=signed)

    def spell(self, value: int, *, is_last: bool) -> Spelling:
        return (value % 256**self._size).to_bytes(self._size, "little"), b""


class Range(Consumed):
    domain: Integers

    def __init__(self, unread: Unread, low: int, high: int, elements: Sequence[Any] = ()) -> None:
        self._low, self._count, bits = low, high - low + 1, (high - low).bit_length()
        self._is_wide = is_wide = bits > 64
        self._size = bits // 8 if is_wide else (bits + 7) // 8
        self.domain = (
            Integers(low, high, 0, "index", 0, elements) if elements else _integers(low, high)
        )
        taken = self._take(unread, self._size, from_end=not is_wide)
        self.value = low + int.from_bytes(taken, "little", signed=is_wide) % self._count

    def spell(self, value: int, *, is_last: bool) -> Spelling:
        offset, room = value - self._low, 256**self._size
        if self._is_wide:
            # It is signed, and may be too short to reach the middle of the range.
            offset -= self._count * (2 * offset >= room)
            return (offset % room).to_bytes(self._size, "little"), b""
        return b"", offset.to_bytes(self._size, "little")


class Real(Consumed):
    """A range has only 2**64 steps, so a value between two of them becomes the nearer."""

    def __init__(self, unread: Unread, low: float, high: float) -> None:
        self._low, self._high = low, high = float(low), float(high)
        self._is_halved = low < 0 < high and low + _LARGEST < high
        self.domain = _floats(low, high, False) if low <= high else _floats()
        self.value = self._read(self._take(unread, 8 + self._is_halved))

    def spell(self, value: float, *, is_last: bool) -> Spelling:
        low, width, half = self._low, self._high - self._low, b""
        if self._is_halved:
            width = self._high / 2 - low / 2
            half = bytes([value >= low + width])
            low += width * half[0]
        share = (value - low) / width if width else 0.0
        share = share if 0 <= share <= 1 else float(share > 1)
        near = (share, math.nextafter(share, 0), math.nextafter(share, 1))
        options = [
            half + min(round(each * 2**64), 2**64 - 1).to_bytes(8, "little") for each in near
        ]
        return min(options, key=lambda option: abs(self._read(option) - value)), b""

    def _read(self, taken: bytes) -> float:
        return FuzzedDataProvider(taken).ConsumeFloatInRange(self._low, self._high)


class AnyFloat(Consumed):
    def __init__(self, unread: Unread) -> None:
        self.domain = _floats()
        self.value = FuzzedDataProvider(self._take(unread, 10)).ConsumeFloat()

    def spell(self, value: float, *, is_last: bool) -> Spelling:
        special = [each.hex() for each in FuzzedDataProvider.SPECIAL_FLOATS]
        if value.hex() in special:
            return bytes([special.index(value.hex())]) + bytes(9), b""
        regular = Real(Unread(b""), -_LARGEST, _LARGEST).spell(value, is_last=is_last)[0]
        return bytes([len(special)]) + regular, b""


class Bytes(Consumed):
    def __init__(self, unread: Unread, count: int, longest: int) -> None:
        self.count, self.value = min(count, longest), self._take(unread, count)
        self.domain = self.domain_of(self.count)

    def domain_of(self, count: int) -> Domain:
        return _binaries(0, count)

    def spell(self, value: Any, *, is_last: bool) -> Spelling:
        return self.filled(value, self.count * (not is_last)), b""

    def filled(self, value: Any, count: int) -> bytes:
        """The last character fills it up, so that mutation has a say in that too."""
        return bytes(value.ljust(count, value[-1:] or b"\0"))


class Text(Bytes):
    def __init__(
        self, unread: Unread, count: int, longest: int, value: str, alphabet: Alphabet
    ) -> None:
        kind = unread.data[0] if unread.data else 1
        self._take(unread, count and 1 + count * (1 if kind & 1 else 2 if kind & 2 else 4))
        self.count, self.value, self._alphabet = min(count, longest), value, alphabet
        self.domain = self.domain_of(self.count)

    def domain_of(self, count: int) -> Domain:
        return _texts(self._alphabet, 0, count)

    def filled(self, value: Any, count: int) -> bytes:
        text: str = value.ljust(count, value[-1:] or "0")
        if text.isascii():
            return text.encode() and b"\1" + text.encode()
        if max(text) <= "\uffff":
            return b"\2" + text.encode("utf-16-le", "surrogatepass")
        return b"\0" + text.encode("utf-32-le", "surrogatepass")


class Sized(Consumed):
    """A number, and then so many bytes or characters. The value's length decides the number."""

    def __init__(self, size: Integer | Range, content: Bytes, longest: int) -> None:
        self._size, self._content, self.value = size, content, content.value
        self.domain = content.domain_of(min(size.domain.high or 0, longest))
        self.spelling = size.spelling[0] + content.spelling[0], size.spelling[1]
        self._count = max(size.domain.low or 0, 0)
        # To say the true length makes it whole without filling it up.
        self.lacks = min(size.lacks + content.lacks, size.lacks + max(self._count, 1))

    def spell(self, value: Any, *, is_last: bool) -> Spelling:
        count = max(len(value), self._count)
        front, end = self._size.spell(count, is_last=False)
        return front + self._content.filled(value, count * (not is_last)), end


def consumed_by(
    method: str, arguments: tuple[Any, ...], value: Any, unread: Unread, longest: int
) -> Iterator[Consumed]:
    """One for each value of a call that has returned. A list holds many."""
    if "List" in method and method != "PickValueInList":
        for each in value:
            yield from consumed_by(method.replace("List", ""), arguments[1:], each, unread, longest)
        return
    match method:
        case "ConsumeBool":
            yield Flag(unread)
        case "ConsumeInt" | "ConsumeUInt" if arguments[0] <= _WIDEST_INTEGER:
            yield Integer(unread, arguments[0], signed=method == "ConsumeInt")
        case "ConsumeBytes" | "ConsumeInt" | "ConsumeUInt":
            yield Bytes(unread, arguments[0], longest)
        case "ConsumeIntInRange":
            yield Range(unread, *arguments)
        case "PickValueInList":
            yield Range(unread, 0, len(arguments[0]) - 1, tuple(arguments[0]))
        case "ConsumeFloat":
            yield AnyFloat(unread)
        case "ConsumeRegularFloat":
            yield Real(unread, -_LARGEST, _LARGEST)
        case "ConsumeProbability":
            yield Real(unread, 0, 1)
        case "ConsumeFloatInRange":
            yield Real(unread, *arguments)
        case _:
            alphabet = _NO_SURROGATES if method.endswith("NoSurrogates") else _UNICODE
            yield Text(unread, arguments[0], longest, value, alphabet)
