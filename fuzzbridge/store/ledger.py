"""What each target has reached, cost and gained, kept from run to run beside the inputs."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fuzzbridge import limits
from fuzzbridge.errors import UsageError
from fuzzbridge.store import files, layout
from fuzzbridge.store.reader import Reader


@dataclass
class Account:
    run: int = 0
    """The last in which it had a turn. Runs are numbered, since clocks differ between machines."""
    seconds: float = 0.0
    """Of search, in all runs."""
    overhead: float = 0.0
    """What a turn costs before it searches."""
    gain_rate: float = 0.0
    """Inputs stored in a second, lately."""
    reached: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    """By file, the digest that it had, and the functions that ran."""


def read_ledger(part: Path, reader: Reader) -> dict[str, Account]:
    """A damaged one is passed over: all that is lost is the order of the next run."""
    if not (path := part / layout.LEDGER_FILE).is_file():
        return {}
    try:
        document = json.loads(files.read_limited(path, limits.LEDGER_BYTES))
        return {target: _account(fields) for target, fields in document.items()}
    except (
        UsageError,
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ):
        reader.pass_over(f"{path} is damaged")
        return {}


def update_ledger(part: Path, accounts: Mapping[str, Account]) -> None:
    """For each target the later account stays, since other runs may share the corpus."""
    ledger = read_ledger(part, Reader())
    for target, account in accounts.items():
        other = ledger.get(target, account)
        ledger[target] = max(account, other, key=lambda each: (each.run, each.seconds))
    with files.explained(f"cannot write in {part}"):
        layout.mark_inputs(part)
    text = json.dumps(ledger, default=vars, separators=(",", ":")) + "\n"
    files.write_atomically(part / layout.LEDGER_FILE, text.encode(), durable=False)


def _account(fields: Any) -> Account:
    numbers = [float(fields[name]) for name in ("run", "seconds", "overhead", "gain_rate")]
    if not all(0 <= number < math.inf for number in numbers):
        raise ValueError
    run, seconds, overhead, gain_rate = numbers
    reached = {
        file: (str(digest), list(map(str, functions)))
        for file, (digest, functions) in fields["reached"].items()
    }
    return Account(int(run), seconds, overhead, gain_rate, reached)
