"""A game script's lexer does not count the line breaks that it skips inside an icon escape."""

from hypothesis import given
from hypothesis import strategies as st


class Lexer:
    def __init__(self, text):
        self.text, self.at, self.line = text, 0, 1

    def peek(self, ahead=0):
        return self.text[self.at + ahead : self.at + ahead + 1]

    def advance(self, count=1):
        self.line += self.text.count("\n", self.at, self.at + count)
        self.at += count

    def string(self):
        self.advance()
        while self.peek() not in ('"', ""):
            if self.peek() != "\\":
                self.advance()
            elif self.peek(1) == "i" and self.peek(2) == "[":
                close = self.text.find("]", self.at)
                if close < 0:
                    return False
                self.at = close + 1
            else:
                self.advance(2)
        self.advance()
        return True

    def tokens(self):
        mode = "speech"
        while character := self.peek():
            yield mode, self.at, self.line
            if mode == "speech" and character == "<" and self.peek(1) == "<":
                mode = "command"
                self.advance(2)
            elif mode == "command" and character.isalpha():
                while self.peek().isalpha():
                    self.advance()
            elif mode == "command":
                mode = "arguments" if character == "(" else "speech"
                self.advance()
            elif mode == "arguments" and character == '"':
                if not self.string():
                    return
            elif mode == "arguments" and character == ")":
                mode = "speech"
                self.advance()
            else:
                self.advance()


@given(st.text())
def test_lexer_dialogue_lines(text):
    for _, offset, line in Lexer(text).tokens():
        assert line == text.count("\n", 0, offset) + 1
