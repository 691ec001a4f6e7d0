"""atheris's FuzzedDataProvider in plain Python. It stands in where atheris is missing."""

import math
import operator
import sys
from typing import Any


class FuzzedDataProvider:
    """Cuts values out of bytes, and gives the very values that atheris's class does."""

    _WORD = 2**64
    _EXTREMES = (math.inf, math.ulp(0.0), sys.float_info.min, sys.float_info.max)
    _SIGNED = tuple(sign * size for size in _EXTREMES for sign in (1, -1))
    SPECIAL_FLOATS = (0.0, -0.0, *_SIGNED[:2], math.nan, *_SIGNED[2:])

    def __init__(self, data: bytes, /) -> None:
        self._require(bytes, data)
        self._unread = memoryview(data)

    def remaining_bytes(self) -> int:
        return len(self._unread)

    def buffer(self) -> bytes:
        return bytes(self._unread)

    def ConsumeBytes(self, count: int, /) -> bytes:
        taken, self._unread = self._unread[: self._size(count)], self._unread[count:]
        return bytes(taken)

    def ConsumeBool(self) -> bool:
        return self.ConsumeUInt(1) % 2 == 1

    def ConsumeUnicode(self, count: int) -> str:
        return "".join(map(chr, self._code_points(count)))

    def ConsumeString(self, count: int, /) -> str:
        return self.ConsumeUnicode(count)

    def ConsumeUnicodeNoSurrogates(self, count: int, /) -> str:
        points = self._code_points(count)
        return "".join(chr(p - 0xD800 if 0xD800 <= p <= 0xDFFF else p) for p in points)

    def ConsumeInt(self, size: int, /) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little", signed=True)

    def ConsumeUInt(self, size: int, /) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little")

    def ConsumeIntInRange(self, low: int, high: int, /) -> int:
        self._require(int, low, high)
        if low > high:
            raise RuntimeError("ConsumeIntInRange: min must be <= max")
        bits = (high - low).bit_length()
        drawn = self.ConsumeInt(bits // 8) if bits > 64 else self._from_end((bits + 7) // 8)
        return low + drawn % (high - low + 1)

    def ConsumeProbability(self) -> float:
        return float(self.ConsumeUInt(8)) / self._WORD

    def ConsumeFloat(self) -> float:
        kind = self.ConsumeUInt(1)
        regular = self.ConsumeRegularFloat()
        return self.SPECIAL_FLOATS[kind] if kind < len(self.SPECIAL_FLOATS) else regular

    def ConsumeRegularFloat(self) -> float:
        return self.ConsumeFloatInRange(-sys.float_info.max, sys.float_info.max)

    def ConsumeFloatInRange(self, low: float, high: float, /) -> float:
        low, high = math.ldexp(low, 0), math.ldexp(high, 0)
        if low > high:
            raise RuntimeError("ConsumeFloatInRange: min must be <= max")
        width = high - low
        if low < 0 < high and low + sys.float_info.max < high:
            # The width overflows, so one half of the range is chosen first.
            width = high / 2 - low / 2
            low = low + width if self.ConsumeBool() else low
        return low + width * self.ConsumeProbability()

    def ConsumeIntList(self, count: int, size: int, /) -> list[int]:
        self._size(size)
        return [self.ConsumeInt(size) for _ in range(self._size(count))]

    def ConsumeIntListInRange(self, count: int, low: int, high: int, /) -> list[int]:
        self._require(int, low, high)
        return [self.ConsumeIntInRange(low, high) for _ in range(self._size(count))]

    def ConsumeFloatList(self, count: int, /) -> list[float]:
        return [self.ConsumeFloat() for _ in range(self._size(count))]

    def ConsumeRegularFloatList(self, count: int, /) -> list[float]:
        return [self.ConsumeRegularFloat() for _ in range(self._size(count))]

    def ConsumeProbabilityList(self, count: int, /) -> list[float]:
        return [self.ConsumeProbability() for _ in range(self._size(count))]

    def ConsumeFloatListInRange(self, count: int, low: float, high: float, /) -> list[float]:
        return [self.ConsumeFloatInRange(low, high) for _ in range(self._size(count))]

    def PickValueInList(self, values: list[Any], /) -> Any:
        self._require(list, values)
        if not values:
            self._from_end(1)
            raise IndexError("list index out of range")
        return values[self.ConsumeIntInRange(0, len(values) - 1)]

    def _from_end(self, size: int) -> int:
        cut = max(len(self._unread) - size, 0)
        taken, self._unread = self._unread[cut:], self._unread[:cut]
        return int.from_bytes(taken, "little")

    def _code_points(self, count: int) -> list[int]:
        if self._size(count) == 0:
            return []
        kind = self.ConsumeUInt(1)
        width, mask = (1, 0x7F) if kind & 1 else (2, 0xFFFF) if kind & 2 else (4, 0x1FFFFF)
        raw = self.ConsumeBytes(count * width % self._WORD)
        starts = range(0, len(raw) - width + 1, width)
        points = [int.from_bytes(raw[at : at + width], "little") & mask for at in starts]
        return [point & 0x10FFFF if point > 0x10FFFF else point for point in points]

    def _size(self, count: int) -> int:
        if not 0 <= operator.index(count) < self._WORD:
            raise TypeError(f"incompatible function arguments: {count} is not a size")
        return count

    def _require(self, kind: type, *values: object) -> None:
        if not all(isinstance(value, kind) for value in values):
            raise TypeError(f"incompatible function arguments: expected {kind.__name__}")
