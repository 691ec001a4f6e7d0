"""A bencode reader forgets the last key of a dictionary once it has read a nested one."""

from hypothesis import given
from hypothesis import strategies as st


class Reader:
    def __init__(self, data):
        self.data, self.at, self.last_key = data, 0, None

    def take(self, count=1):
        if self.at + count > len(self.data):
            raise ValueError("truncated")
        self.at += count
        return self.data[self.at - count : self.at]

    def closes(self):
        done = self.data[self.at : self.at + 1] == b"e"
        self.at += done
        return done

    def string(self, length):
        if not length.isdigit() or self.take() != b":":
            raise ValueError("bad string")
        return self.take(int(length))

    def value(self):
        kind = self.take()
        if kind == b"l":
            items = []
            while not self.closes():
                items.append(self.value())
            return items
        if kind != b"d":
            return self.string(kind)
        entries, self.last_key = {}, None
        while not self.closes():
            key = self.string(self.take())
            if not key or (self.last_key is not None and key <= self.last_key):
                raise ValueError("keys out of order")
            self.last_key = key
            entries[key] = self.value()
        return entries


@given(st.binary())
def test_grammar_bencode_order(data):
    try:
        value = Reader(data).value()
    except (ValueError, RecursionError):
        return
    if isinstance(value, dict):
        assert list(value) == sorted(value)
