"""Decoders generated for a laboratory balance read the most negative value as a positive one."""

from hypothesis import given
from hypothesis import strategies as st

# Each field is a name, a width in bytes, and either a required value or how to read it.
LAYOUTS = {
    "status": [("sync", 2, 0xA55A), ("kind", 1, 0x11), ("flags", 1, "unsigned")],
    "weight": [("sync", 2, 0xA55A), ("kind", 1, 0x27), ("milligrams", 3, "unsigned")],
    "drift": [
        ("sync", 2, 0xA55A),
        ("kind", 1, 0x6C),
        ("revision", 2, 0x0203),
        ("micrograms", 3, "signed"),
        ("end", 2, 0x0D0A),
    ],
}


def compile_decoder(fields):
    lines = ["def decode(frame):", f"if len(frame) < {sum(f[1] for f in fields)}: return None"]
    at = 0
    for name, width, form in fields:
        terms = [f"frame[{at + i}] << {8 * (width - 1 - i)}" for i in range(width)]
        lines.append(f"{name} = {' | '.join(terms)}")
        if form == "signed":
            lines.append(f"if {name} > {1 << 8 * width - 1}: {name} -= {1 << 8 * width}")
        elif form != "unsigned":
            lines.append(f"if {name} != {form}: return None")
        at += width
    lines.append(f"return [{', '.join(f[0] for f in fields)}]")
    namespace = {}
    exec("\n    ".join(lines), namespace)
    return namespace["decode"]


DECODERS = {kind: compile_decoder(fields) for kind, fields in LAYOUTS.items()}


def encode(kind, values):
    return b"".join(
        value.to_bytes(width, "big", signed=form == "signed")
        for value, (_, width, form) in zip(values, LAYOUTS[kind])
    )


@given(st.binary())
def test_generated_balance_frames(frame):
    for kind, decode in DECODERS.items():
        if values := decode(frame):
            assert frame.startswith(encode(kind, values))
