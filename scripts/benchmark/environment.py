"""The interpreter and the machine that the benchmark runs on."""

import os
import platform
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = HERE / "cases"
ROOT = HERE.parent.parent
WORK = Path.home() / ".cache" / "fuzzbridge-benchmark"

_ENTERED = "BENCHMARK_ENVIRONMENT_ENTERED"


def enter(python, work):
    """Start this command again under `python`, or else in an environment made for it."""
    if os.environ.pop(_ENTERED, None):
        return
    python = str(python or _make(work / "venv"))
    try:
        os.execvpe(python, [python, *sys.argv], {**os.environ, _ENTERED: "1"})
    except OSError as error:
        sys.exit(f"cannot run {python}: {error.strerror}")


def _make(folder):
    python, stamp = folder / "bin" / "python", folder / "installed.txt"
    requirements = HERE / "requirements.txt"
    sources = (requirements, *sorted(CASES.glob("*/requirements.txt")), ROOT / "pyproject.toml")
    wanted = f"{ROOT}\n" + "".join(source.read_text() for source in sources)
    if not stamp.exists() or stamp.read_text() != wanted:
        venv.create(folder, with_pip=True)
        install = [python, "-m", "pip", "install", "-q", "-r", requirements, "-e", ROOT]
        subprocess.run(install, check=True, stdout=sys.stderr)
        stamp.write_text(wanted)
    return python


def revision():
    command = ["git", "-C", ROOT, "describe", "--always", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or "unknown"


def describe(jobs, revisions):
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next(line for line in lines if line.startswith("model name")).partition(": ")[2]
    return (
        f"{processor}, {len(os.sched_getaffinity(0))} cores, {jobs} in use at a time. "
        f"Python {platform.python_version()}, Hypothesis {version('hypothesis')}, "
        f"atheris {version('atheris')}, fuzzbridge {', '.join(sorted(revisions)) or 'not run'}."
    )
