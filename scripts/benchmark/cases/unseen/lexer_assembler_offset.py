"""An assembler's lexer allows leading zeros in an offset, which its number conversion refuses."""

import re

from hypothesis import given
from hypothesis import strategies as st

TOKEN = re.compile(
    r"""
    (?P<memory>\b(?:ldr|str)[bh]?\b) | (?P<move>\bmov\b)
    | (?P<register>\b(?:r1[0-2]|r[0-9]|sp|lr)\b)
    | (?P<number>\#-?(?:0x[0-9a-f]{1,4}|[0-9]{1,4})\b)
    | (?P<comma>,) | (?P<open>\[) | (?P<close>\])
    | (?P<skip>\s+|;.*) | (?P<junk>.)
    """,
    re.VERBOSE | re.ASCII,
)


def assemble(line):
    found = [token for token in TOKEN.finditer(line) if token.lastgroup != "skip"]
    words = [token[0] for token in found]
    match [token.lastgroup for token in found]:
        case ["move", "register", "comma", "register"]:
            return words[0], words[1], words[3], 0
        case ["memory", "register", "comma", "open", "register", *rest]:
            if rest == ["close"]:
                return words[0], words[1], words[4], 0
            if rest == ["comma", "number", "close"]:
                return words[0], words[1], words[4], int(words[6][1:], 0)
    return None


@given(st.text())
def test_lexer_assembler_offset(line):
    assemble(line)
