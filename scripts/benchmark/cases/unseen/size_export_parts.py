"""An export reads its part files back in name order, which puts part 10 before part 2."""

import json
from itertools import count, islice

from hypothesis import given
from hypothesis import strategies as st

ROWS_PER_PART = 36


def export(flags):
    rows, files = iter(flags.items()), {}
    for number in count():
        part = list(islice(rows, ROWS_PER_PART))
        if not part:
            return files
        files[f"part-{number}.json"] = json.dumps(part)


def restore(files):
    flags = {}
    for name in sorted(files):
        flags.update(json.loads(files[name]))
    return flags


@given(st.dictionaries(st.text(), st.booleans()))
def test_size_export_parts(flags):
    assert list(restore(export(flags)).items()) == list(flags.items())
