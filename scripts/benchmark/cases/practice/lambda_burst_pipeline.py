"""A telemetry pipeline trims both ends of a burst and then averages what may be nothing."""

from functools import reduce
from itertools import dropwhile, groupby, takewhile

from hypothesis import given
from hypothesis import strategies as st

STAGES = [
    lambda rows: filter(lambda row: row["channel"] >> 3 == 0x1A7, rows),
    lambda rows: dropwhile(lambda row: row["level"] // 16 != 0x7E5, rows),
    lambda rows: takewhile(lambda row: row["level"] > 30_000, rows),
    lambda rows: groupby(rows, key=lambda row: row["channel"]),
    lambda groups: map(lambda group: sorted({row["level"] for row in group[1]}), groups),
    lambda bursts: filter(lambda burst: len(burst) >= 4 and burst[-1] - burst[0] < 200, bursts),
    lambda bursts: map(lambda burst: burst[2:-2], bursts),
    lambda bursts: map(lambda burst: sum(burst) / len(burst), bursts),
]


def averages(rows):
    return list(reduce(lambda stream, stage: stage(stream), STAGES, rows))


word = st.integers(0, 65535)


@given(st.lists(st.fixed_dictionaries({"channel": word, "level": word})))
def test_lambda_burst_pipeline(rows):
    assert len(averages(rows)) <= len(rows)
