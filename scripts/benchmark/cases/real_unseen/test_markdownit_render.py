"""markdown-it-py==2.1.0. Every string is a CommonMark document, so rendering never raises."""

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

parser = MarkdownIt("commonmark")


@given(document=st.text())
def test_markdownit_render(document):
    assert isinstance(parser.render(document), str)
