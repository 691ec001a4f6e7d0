"""Failures that no clean process shows: which are our doing, and which stay findings."""

import pytest

from fuzzbridge.campaign.doubts import Doubt, Doubts
from fuzzbridge.findings.finding import Call, Failure
from fuzzbridge.findings.results import FirstSeen
from fuzzbridge.search.plan import Found


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize(
    ("sightings", "stays"),
    [
        ({10: "a"}, True),
        ({4000: "a", 9000: "b"}, True),
        ({10: "a", 30: "b"}, False),
        ({9000: "a", 9010: "a"}, False),
    ],
    ids=["once", "rarely", "until the search steps back", "each time under the search"],
)
def test_only_evidence_lets_a_failure_go(sightings, stays, crowded):
    doubts, failure = Doubts(crowded=crowded), Failure("exception", "KeyError", "", "0" * 12, "")
    for execution, text in sightings.items():
        doubts.note(Doubt(Found(failure, [text], Call(), 0, 0), FirstSeen(0, execution), 3))
    assert len(doubts.unsettled(10_000)) == stays
