"""Times loading, merging and pruning a corpus at several sizes, through the real command line.

Usage: python scripts/corpus_scale.py [SIZE ...]

Exits with 1 if pruning changes what coverage.py reports.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fuzzbridge.choices import tape
from fuzzbridge.store.corpus import Corpus

TEST = """
import tomllib
from hypothesis import given, strategies as st

@given(st.text())
def test_toml(text):
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        pass
"""
KEYS = ["a", "b.c", '"q"', "'l'", "[t]\nk", "[[t]]\nk", "# c\nk", ""]
VALUES = ["1", "0x1f", "1.5e3", "true", '"\\u00e9"', "'''x'''", "[1, [2]]", "{x = 1}", "07:32:00"]


def documents(count: int) -> set[bytes]:
    """Distinct tapes of small TOML documents, most of them damaged in one place."""
    rng = random.Random(0)
    tapes: set[bytes] = set()
    while len(tapes) < count:
        lines = [f"{rng.choice(KEYS)} = {rng.choice(VALUES)}\n" for _ in range(rng.randint(1, 4))]
        text = "".join(lines)
        at = rng.randrange(len(text))
        tapes.add(tape.encode([text[:at] + chr(rng.randrange(32, 127)) + text[at + 1 :]]))
    return tapes


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(root: Path, size: int, name: str, *arguments: str) -> str:
    cpu, wall = cpu_seconds(), time.monotonic()
    command = [sys.executable, "-m", "fuzzbridge", *arguments]
    output = subprocess.check_output(command, cwd=root, text=True)
    print(f"{size:>8,} {name:<10}{cpu_seconds() - cpu:>8.2f}{time.monotonic() - wall:>8.2f}")
    return output


def total_coverage(root: Path, size: int) -> list[str]:
    report = timed(root, size, "coverage", "coverage", "--source", "tomllib")
    return next(line for line in report.splitlines() if line.startswith("TOTAL")).split()[1:]


def measure(size: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "pyproject.toml").touch()
        (root / "test_toml.py").write_text(TEST)
        store = Corpus(root / "shard").target("test_toml.py::test_toml")
        for saved in documents(size):
            store.add_input(saved)
        timed(root, size, "merge", "corpus", "merge", "shard")
        timed(root, size, "load", "corpus", "stats")
        before = total_coverage(root, size)
        pruned = timed(root, size, "prune", "corpus", "prune")
        after = total_coverage(root, len(Corpus(root / "corpus").target(store.id).inputs()))
    print(f"{pruned}statements, missed, branches, partial: {before} -> {after}\n")
    return before == after


if __name__ == "__main__":
    print(f"{'inputs':>8} {'step':<10}{'CPU s':>8}{'wall s':>8}")
    kept = [measure(int(size)) for size in sys.argv[1:] or (5_000, 50_000)]
    sys.exit(not all(kept))
