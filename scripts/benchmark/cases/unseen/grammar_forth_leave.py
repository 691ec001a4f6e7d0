"""A stack-language compiler drops a pending loop exit when it reaches the else of a branch."""

from hypothesis import given
from hypothesis import strategies as st

EFFECT = {"dup": (1, 2), "drop": (1, 0), "+": (2, 1), "if": (1, 0), "do": (2, 0)}


def compile_words(words):
    code, blocks, depth = [], [], 0
    for word in words:
        takes, gives = EFFECT.get(word, (0, int(word.isdecimal())))
        if depth < takes:
            raise SyntaxError("stack underflow")
        depth += gives - takes
        inner = blocks[-1][0] if blocks else None
        if word in ("if", "do"):
            blocks.append((word, len(code), []))
            code.append(["jump", None] if word == "if" else ["enter", 0])
        elif word == "else" and inner == "if":
            code[blocks.pop()[1]][1] = len(code) + 1
            blocks.append(("else", len(code), []))
            code.append(["jump", None])
        elif word == "then" and inner in ("if", "else"):
            _, start, exits = blocks.pop()
            code[start][1] = len(code)
            if blocks:
                blocks[-1][2].extend(exits)
        elif word == "leave" and any(block[0] == "do" for block in blocks):
            blocks[-1][2].append(len(code))
            code.append(["jump", None])
        elif word == "loop" and inner == "do":
            _, start, exits = blocks.pop()
            code.append(["repeat", start + 1])
            for at in exits:
                code[at][1] = len(code)
        elif word in EFFECT or word.isdecimal():
            code.append(["run", word])
        else:
            raise SyntaxError(word)
    if blocks:
        raise SyntaxError("unclosed block")
    return code


@given(st.text())
def test_grammar_forth_leave(source):
    try:
        code = compile_words(source.split())
    except SyntaxError:
        return
    assert all(0 <= target <= len(code) for name, target in code if name == "jump")
