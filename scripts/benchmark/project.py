"""A scratch project, and the command lines that are run in it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from environment import HERE

# What the command needs, on top of the search, to start on a quiet machine.
_START_SECONDS = 1.5
_PEER_GRACE = 60
_UNICODE_TABLES = Path(".hypothesis", "unicode_data")
_FUZZER = """
import hypothesis.stateful, fuzzbridge, {module} as case
for value in vars(case).values():
    bases = value.__mro__[1:] if isinstance(value, type) else ()
    if hypothesis.is_hypothesis_test(value) or hypothesis.stateful.RuleBasedStateMachine in bases:
        fuzzbridge.fuzz(value)
"""


class JobError(Exception):
    """A job gave no measurement. That is never scored as a miss."""


def build_unicode_tables(work):
    """Hypothesis builds these on first use, which would count against whichever tool ran first."""
    code = "from hypothesis import strategies as st; st.text().validate()"
    subprocess.run([sys.executable, "-c", code], cwd=work, check=True)


class Project:
    def __init__(self, folder, work):
        self.folder, self.cache = folder, work / "cache"
        self.corpus = folder / "corpus"
        self.write("pyproject.toml", "")
        shutil.copytree(work / _UNICODE_TABLES, folder / _UNICODE_TABLES)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def copy(self, *files):
        for file in files:
            shutil.copy(file, self.folder)

    def fuzzbridge(self, *arguments, seed=1, jobs=1, engine="", interrupt_after=None):
        """The JSON of one `fuzzbridge run` from an empty corpus."""
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        for learnt in (self.corpus, self.folder / ".hypothesis" / "examples"):
            shutil.rmtree(learnt, ignore_errors=True)
        command = [Path(sys.executable).with_name("fuzzbridge"), "run", *arguments]
        command += ["--seed", seed, "--jobs", jobs, "--json", report]
        if interrupt_after:
            command[:0] = [
                "timeout",
                "--preserve-status",
                "--foreground",
                "--signal=INT",
                interrupt_after,
            ]
        done = self.run(command, FUZZBRIDGE_ENGINE=engine)
        if done.returncode not in ((130,) if interrupt_after else (0, 1, 2)) or not report.exists():
            raise _broken(done)
        return json.loads(report.read_text())

    def warm_up(self, file, runs):
        """Fill the instrumenter's cache."""
        self.fuzzbridge(file, "-x", "--no-shrink", "--runs", runs, seed=0)

    def search(self, seconds, *arguments, **options):
        """The JSON of a single target that was searched for `seconds`, or ended by itself."""
        for margin in (_START_SECONDS, 3 * _START_SECONDS, 9 * _START_SECONDS):
            budget = f"{seconds + margin}s"
            [target] = self.fuzzbridge(*arguments, "--time", budget, **options)["targets"]
            has_stopped = target["exhausted"] or ("-x" in arguments and target["findings"])
            # A slow input may hold the search until its time is up, which makes a miss.
            if target["seconds"] >= seconds or has_stopped:
                return target
        raise JobError(f"{target['id']} was searched for only {target['seconds']:.1f} s")

    def standalone(self, module, seconds, seed):
        """One run of `fuzzbridge.fuzz`. Its seconds include the start of Python."""
        script = self.write("fuzzer.py", _FUZZER.format(module=module))
        flags = [f"-seed={seed}", f"-max_total_time={seconds:.0f}", "-timeout=25", "-len_control=0"]
        started = time.monotonic()
        done = self.run([sys.executable, script, *flags])
        if done.returncode not in (0, 70, 71, 77):
            raise _broken(done)
        is_found = (
            "=== Uncaught Python exception: ===" in done.stderr and "Flaky" not in done.stderr
        )
        return {"found": is_found, "seconds": min(time.monotonic() - started, seconds)}

    def peer(self, peer, file, seconds, seed, *arguments):
        try:
            timeout = seconds + _PEER_GRACE
            return self.script("peer.py", peer, file, seconds, seed, *arguments, timeout=timeout)
        except subprocess.TimeoutExpired:
            # A peer looks at its clock only between inputs, so one input can hold it for ever.
            return {"found": False, "seconds": seconds, "executions": 0, "hung": True}

    def script(self, name, *arguments, timeout=None):
        """The JSON on the last line that one of the benchmark's scripts prints."""
        done = self.run([sys.executable, HERE / name, *arguments], timeout)
        if done.returncode or not done.stdout:
            raise _broken(done)
        return json.loads(done.stdout.splitlines()[-1])

    def run(self, command, timeout=None, **variables):
        variables |= {"TMPDIR": str(self.folder), "FUZZBRIDGE_CACHE": str(self.cache)}
        return subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )


def _broken(done):
    output = done.stdout[-1500:] + done.stderr[-1500:]
    return JobError(f"{shlex.join(done.args)} ended with {done.returncode}\n{output}")
