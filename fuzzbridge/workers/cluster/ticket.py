"""All that another machine is told of a slice."""

import hashlib
from dataclasses import dataclass

from fuzzbridge.search.plan import Plan
from fuzzbridge.targets.target import Target
from fuzzbridge.workers.process import Watch


@dataclass
class Ticket:
    target: str
    digest: str
    """Of the target's file, to notice a checkout of another commit."""
    plan: Plan
    watch: Watch


def digest_of(target: Target) -> str:
    return hashlib.sha256(b"\n".join(target.item.path.read_bytes().splitlines())).hexdigest()
