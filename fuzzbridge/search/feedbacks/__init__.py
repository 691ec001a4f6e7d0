"""The ways in which an input can earn its place, one to a file."""

from fuzzbridge.search.feedback import Feedback
from fuzzbridge.search.feedbacks import (
    acceptance,
    branches,
    conjunctions,
    counts,
    nearness,
    observations,
    outcomes,
    positions,
    state,
    tables,
    validity,
)

FEEDBACKS: list[type[Feedback]] = [
    branches.Branches,
    counts.Ranges,
    counts.Maxima,
    validity.Validity,
    acceptance.Acceptance,
    observations.Events,
    observations.Targets,
    outcomes.Outcomes,
    nearness.Nearness,
    positions.Positions,
    conjunctions.Conjunctions,
    conjunctions.Combinations,
    tables.Entries,
    tables.Sequences,
    state.State,
]
