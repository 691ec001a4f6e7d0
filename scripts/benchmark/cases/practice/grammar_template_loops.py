"""A template checker leaves a loop twice when the loop has an else branch."""

from hypothesis import given
from hypothesis import strategies as st


def check(template):
    blocks, loops, used = [], [], []
    for piece in template.split("{")[1:]:
        tag, closed, _ = piece.partition("}")
        word, _, name = tag.partition(" ")
        if not closed:
            raise SyntaxError("unclosed tag")
        if word in ("#if", "#each") and name.isidentifier():
            blocks.append(word[1:])
            if word == "#each":
                loops.append(name)
        elif tag == ":else" and blocks and blocks[-1] in ("if", "each"):
            if blocks[-1] == "each":
                del loops[-1:]
            blocks[-1] += " else"
        elif blocks and tag == "/" + blocks[-1].split()[0]:
            if blocks.pop().startswith("each"):
                del loops[-1:]
        elif tag == "@index" and "each" in blocks:
            used.append(loops[-1])
        elif tag.isidentifier():
            used.append(tag)
        else:
            raise SyntaxError(tag)
    if blocks:
        raise SyntaxError("unclosed block")
    return used


@given(st.text())
def test_grammar_template_loops(template):
    try:
        check(template)
    except SyntaxError:
        pass
