"""A fixture list is read as CSV, but its venue is written back without quoting."""

import csv

from hypothesis import given
from hypothesis import strategies as st


def read(text):
    try:
        header, *rows = csv.reader(text.splitlines(), strict=True)
    except (csv.Error, ValueError):
        return []
    for column in ("home", "away", "venue"):
        if column not in header:
            return []
    fixtures = [dict(zip(header, row)) for row in rows if len(row) == len(header)]
    return [f for f in fixtures if f["home"] != f["away"]]


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


def write(fixtures):
    lines = ["home,away,venue"]
    for fixture in fixtures:
        lines.append(",".join([quoted(fixture["home"]), quoted(fixture["away"]), fixture["venue"]]))
    return "\n".join(lines)


@given(st.text())
def test_cparsed_fixture_sheet(text):
    fixtures = read(text)
    assert len(read(write(fixtures))) == len(fixtures)
