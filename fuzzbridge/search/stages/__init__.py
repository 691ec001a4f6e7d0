"""The ways in which inputs are chosen, one to a file."""

from fuzzbridge.search.stage import Stage
from fuzzbridge.search.stages import (
    climbing,
    comparisons,
    decoding,
    enumeration,
    extension,
    generation,
    growth,
    mutation,
    pursuit,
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
    decoding.Decoding,
    extension.Extension,
    solving.Solving,
    climbing.Climbing,
    splicing.Splicing,
    growth.Growth,
    generation.HypothesisGeneration,
    symbolic.Symbolic,
]
