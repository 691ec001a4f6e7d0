"""The order of a run's first turns: the changed, then those that have waited longest."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from random import Random

from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.sources import digest_of, read_source
from fuzzbridge.findings.stacks import is_in_project
from fuzzbridge.store.ledger import Account

_LEAST_HEAD_START = 10


def ranks(accounts: Mapping[str, Account], root: Path) -> dict[str, int]:
    """The lowest goes first. Code that keeps changing delays the rest, but never for good."""

    @cache
    def digest_now(file: str) -> str | None:
        is_readable = is_in_project(file) and (root / file).is_file()
        return digest_of(read_source(str(root / file)) or b"") if is_readable else None

    def has_changed(account: Account) -> bool:
        return any(digest_now(file) != digest for file, (digest, _) in account.reached.items())

    head_start = max(_LEAST_HEAD_START, 2 * len({account.run for account in accounts.values()}))
    return {
        target: account.run - head_start * has_changed(account)
        for target, account in accounts.items()
    }


def in_order(
    rank: Mapping[str, int], accounts: Mapping[str, Account], seed: int | None = None
) -> list[str]:
    """Within a rank, a file's targets stay together, and the least fuzzed file is first.

    With a `seed`, files that tie are shuffled, so that runs with no ledger differ in who waits.
    """
    groups: dict[tuple[int, str], list[str]] = {}
    for target in rank:
        groups.setdefault((rank[target], TargetId.parse(target).path), []).append(target)
    keys = list(groups)
    if seed is not None:
        Random(seed).shuffle(keys)
        for group in groups.values():
            Random(seed).shuffle(group)

    def fuzzed(target: str) -> int:
        """Roughly, so that targets that are alike keep pytest's order."""
        return round(math.log2(1 + 10 * accounts[target].seconds))

    keys.sort(key=lambda key: (key[0], min(map(fuzzed, groups[key]))))
    return [target for key in keys for target in sorted(groups[key], key=fuzzed)]
