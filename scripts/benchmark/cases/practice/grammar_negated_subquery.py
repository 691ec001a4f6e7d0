"""A query engine pushes NOT into a subquery's condition instead of negating the membership."""

from hypothesis import given
from hypothesis import strategies as st

COLUMNS = {"id": [0, 1, 2, 3, 4, 5], "ward": [2, 2, 7, 4, 7, 1], "bed": [1, 3, 3, 8, 0, 5]}


class Query:
    def __init__(self, text):
        self.words = text.replace("(", " ( ").replace(")", " ) ").split()

    def take(self, *choices):
        if not self.words or self.words[0] not in choices:
            raise SyntaxError(choices)
        return self.words.pop(0)

    def condition(self, negated):
        rows = self.term(negated)
        while self.words and self.words[0] == "OR":
            self.take("OR")
            other = self.term(negated)
            rows = rows & other if negated else rows | other
        return rows

    def term(self, negated):
        word = self.take("NOT", "(", *COLUMNS)
        if word == "NOT":
            return self.term(not negated)
        if word == "(":
            rows = self.condition(negated)
            self.take(")")
            return rows
        cells = list(enumerate(COLUMNS[word]))
        if self.take("<", "IN") == "<":
            bound = int(self.take(*"0123456789"))
            return {row for row, cell in cells if (cell < bound) != negated}
        self.take("(")
        self.take("SELECT")
        selected = COLUMNS[self.take(*COLUMNS)]
        self.take("WHERE")
        values = {selected[row] for row in self.condition(negated)}
        self.take(")")
        return {row for row, cell in cells if cell in values}


def run(text, negated):
    query = Query(text)
    rows = query.condition(negated)
    if query.words:
        raise SyntaxError(query.words[0])
    return rows


@given(st.text())
def test_grammar_negated_subquery(text):
    try:
        matching, others = run(text, False), run(text, True)
    except (SyntaxError, RecursionError):
        return
    assert sorted([*matching, *others]) == COLUMNS["id"]
