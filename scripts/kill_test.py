"""Kills runs at random moments, and checks that nothing is damaged, lost or left running.

    python scripts/kill_test.py [--kills 200] [--signals 10] [--seed 0]

Only processes that descend from this script's own are ever signalled.
"""

import argparse
import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from fuzzbridge.store.corpus import Corpus

SUBJECT = """
import os, time
from hypothesis import given, strategies as st

@given(st.lists(st.integers()), st.text())
def test_many(numbers, text):
    if sum(numbers) > 1000:
        raise ValueError
    if "ab" in text:
        raise KeyError
    if len(numbers) > 4:
        raise IndexError
    assert text != "needle"

@given(st.integers(), st.text())
def test_fatal(n, text):
    assert text != "magic"
    if n == 4711:
        os.abort()
    if n == 1234:
        time.sleep(600)
"""
LONGEST_DELAY = 1.5


class Trial:
    """One run, from its first worker on."""

    def __init__(self, root: Path, seed: int) -> None:
        self.root = root
        (root / "result.json").unlink(missing_ok=True)
        options = f"--jobs 2 --time 60s --timeout 0.3s --seed {seed} --json result.json".split()
        environment = {
            **os.environ,
            "PYTHONHASHSEED": "0",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        with (root / "log").open("wb") as log:
            self.parent = psutil.Popen(
                [sys.executable, "-m", "fuzzbridge", "run", *options],
                cwd=root,
                env=environment,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self.workers()

    def workers(self) -> list[psutil.Process]:
        while not (workers := [child for child in self.parent.children(True) if _is_worker(child)]):
            if self.parent.poll() is not None:
                sys.exit(f"the run ended by itself:\n{(self.root / 'log').read_text()}")
            time.sleep(0.005)
        return workers

    def kill_worker(self, rng: random.Random) -> None:
        while True:
            with contextlib.suppress(psutil.NoSuchProcess):
                return rng.choice(self.workers()).kill()

    def interrupt(self, number: signal.Signals) -> float:
        """Returns the seconds that the run took to end."""
        started = time.monotonic()
        self.parent.send_signal(number)
        self.parent.wait()
        return time.monotonic() - started

    def has_begun(self, is_fresh: bool) -> bool:
        return (
            bool(self.announced()) if is_fresh else " engine, " in (self.root / "log").read_text()
        )

    def announced(self) -> list[str]:
        return re.findall(r"saved as (\S+\.json)\n", (self.root / "log").read_text())

    def faults(self, *, reports: bool) -> list[str]:
        faults = [f"orphan: {orphan}" for orphan in self._orphans()]
        corpus = Corpus(self.root / "corpus")
        findings = dict(corpus.all_findings())
        for target in corpus.target_ids():
            corpus.target(target).inputs()
            corpus.target(target).pending()
        faults += [f"damaged: {remark}" for remark in corpus.remarks + corpus.unreadable]
        faults += [f"lost: {name}" for name in self.announced() if self.root / name not in findings]
        faults += [f"false: {path}" for path, f in findings.items() if f.failure.type == "SIGKILL"]
        report = self.root / "result.json"
        if reports and not (report.exists() and json.loads(report.read_text())["interrupted"]):
            faults.append("unreported: no JSON report says that the run was interrupted")
        if reports and self.parent.returncode != 130:
            faults.append(f"status: {self.parent.returncode}")
        return faults

    def _orphans(self) -> list[psutil.Process]:
        deadline = time.monotonic() + 2
        while (left := [*filter(self._is_ours, psutil.process_iter())]) and (
            time.monotonic() < deadline
        ):
            time.sleep(0.01)
        for orphan in left:
            with contextlib.suppress(psutil.NoSuchProcess):
                orphan.kill()
        return left

    def _is_ours(self, process: psutil.Process) -> bool:
        try:
            return process.cwd() == str(self.root) and process.status() != "zombie"
        except psutil.Error:
            return False


def _is_worker(process: psutil.Process) -> bool:
    try:
        # The fork server and its helpers are fair game too.
        return bool(re.search(r"workers\.(worker|fork_server)", " ".join(process.cmdline())))
    except psutil.Error:
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--signals", type=int, default=10, help="trials of SIGINT or SIGTERM")
    parser.add_argument("--latency", type=float, default=2.0, help="seconds allowed after those")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, counts = random.Random(options.seed), Counter[str]()
    latencies: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "pyproject.toml").touch()
        (root / "test_subject.py").write_text(SUBJECT)
        for number in range(options.kills + options.signals):
            # Every other run goes on from the corpus that a kill left.
            if is_fresh := number % 2 == 0:
                shutil.rmtree(root / "corpus", ignore_errors=True)
            trial = Trial(root, rng.randrange(10**6))
            while not trial.has_begun(is_fresh) and trial.parent.poll() is None:
                time.sleep(0.01)
            time.sleep(rng.uniform(0, LONGEST_DELAY))
            is_kill = number < options.kills
            victim = rng.choice(["parent", "worker"]) if is_kill else "nobody"
            counts[victim] += 1
            if victim == "parent":
                trial.interrupt(signal.SIGKILL)
            else:
                if victim == "worker":
                    trial.kill_worker(rng)
                    time.sleep(0.15)
                latencies.append(trial.interrupt(rng.choice([signal.SIGINT, signal.SIGTERM])))
            faults = trial.faults(reports=victim != "parent")
            if victim != "parent" and latencies[-1] > options.latency:
                faults.append(f"slow: {latencies[-1]:.2f} s")
            counts.update(announced=len(trial.announced()), faults=len(faults))
            for fault in faults:
                print(f"trial {number}, killing {victim}: {fault}", flush=True)
    print(
        f"{options.kills} kills ({counts['parent']} of the parent, {counts['worker']} of a worker)"
        f", {counts['announced']} findings announced, {counts['faults']} faults\n"
        f"{len(latencies)} interruptions, the slowest in {max(latencies, default=0):.2f} s"
    )
    return 1 if counts["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
