"""The ways in which inputs are chosen, one to a file."""

from fuzzbridge.search.stage import Stage
from fuzzbridge.search.stages import (
    climbing,
    comparisons,
    completion,
    custom,
    decoding,
    enumeration,
    extension,
    generation,
    growth,
    mutation,
    pursuit,
    raw,
    solving,
    splicing,
    symbolic,
)

STAGES: list[type[Stage]] = [
    enumeration.Enumeration,
    generation.Generation,
    comparisons.Comparisons,
    pursuit.Pursuit,
    mutation.Mutation,
    mutation.TracedMutation,
    raw.RawMutation,
    custom.CustomMutation,
    decoding.Decoding,
    extension.Extension,
    solving.Solving,
    climbing.Climbing,
    splicing.Splicing,
    completion.Completion,
    growth.Growth,
    generation.HypothesisGeneration,
    symbolic.Symbolic,
]
