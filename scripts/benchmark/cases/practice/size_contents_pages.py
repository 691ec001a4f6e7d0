"""A typesetter numbers its chapters as if the table of contents always fitted on one page."""

from hypothesis import given
from hypothesis import strategies as st

LINES_PER_PAGE = 44


def paginate(lines):
    return [lines[at : at + LINES_PER_PAGE] for at in range(0, len(lines), LINES_PER_PAGE)]


def chapters(manuscript):
    found, current = {}, []
    for line in manuscript.split("\n"):
        if line.startswith("#") and line[1:].strip():
            current = found.setdefault(line[1:].strip(), [])
        else:
            current.append(line)
    return found


def typeset(manuscript):
    body, starts = [], {}
    for title, lines in chapters(manuscript).items():
        starts[title] = len(body) + 2
        body += paginate([title, *lines])
    contents = paginate(["Contents", *(f"{title} ... {page}" for title, page in starts.items())])
    return contents + body, starts


@given(st.text())
def test_size_contents_pages(manuscript):
    pages, starts = typeset(manuscript)
    for title, page in starts.items():
        assert pages[page - 1][0] == title
