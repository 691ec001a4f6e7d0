"""Harnesses that were written for atheris: the branches and bugs that each side reaches."""

import re
import shutil
import sys
import time
from statistics import median

from environment import HERE
from markdown import goals, number, section, table

from fuzzbridge.choices import tape
from fuzzbridge.store.corpus import Corpus

_SOONER = 10
_ATHERIS_LIMITS = ("-timeout=10", "-rss_limit_mb=2048")
_START_SECONDS = 1.0


def start(bench):
    options = bench.options
    files = sorted(options.harnesses.glob("*.py")) if options.harnesses else []
    seeds = range(1, 1 + options.harness_seeds)
    return {(f.stem, seed): bench.submit(_measure, f, seed) for seed in seeds for f in files}


def _measure(bench, project, file, seed):
    seconds, journal = bench.options.harness_seconds, bench.journal
    project.copy(file)

    def kept(side, seconds):
        folder = bench.options.work / "corpora" / f"{file.stem}-{side}-{seconds:g}s-{seed}"
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "corpus").mkdir(parents=True)
        return folder

    def fuzz_raw():
        folder, left, executions = kept("atheris", seconds), seconds, 0
        while left >= 1:
            # A hang ends libFuzzer. It starts again from its corpus, and its start is not counted.
            flags = [f"-seed={seed + int(seconds - left)}", f"-max_total_time={left:.0f}"]
            flags += [*_ATHERIS_LIMITS, "-print_final_stats=1"]
            started = time.monotonic()
            done = project.run(
                [sys.executable, HERE / "harness_probe.py", "fuzz", file.name, folder, *flags]
            )
            counts = re.findall(r"number_of_executed_units: (\d+)", done.stderr)
            executions += int(counts[-1]) if counts else 0
            left = 0 if done.returncode == 0 else left - (time.monotonic() - started)
        return {"executions": executions, **_cover(project, file, folder)}

    def fuzz_ours(seconds):
        folder = kept("fuzzbridge", seconds)
        if seed == 1:
            project.fuzzbridge(file.name, "--no-shrink", "--time", "4s", seed=0)
        # Its verdicts are paid for out of this time.
        budget = f"{seconds + _START_SECONDS}s"
        report = project.fuzzbridge(file.name, "--no-shrink", "--time", budget, seed=seed)
        [target] = report["targets"]
        store = Corpus(project.corpus).target(target["id"])
        for at, saved in enumerate(store.inputs()):
            (folder / "corpus" / str(at)).write_bytes(b"".join(tape.decode(saved)))
        findings = {}
        for at, (_, finding) in enumerate(store.findings()):
            kind = {"timeout": "timeout", "memory": "oom"}.get(finding.failure.kind, "crash")
            (path := folder / f"{kind}-{at}").write_bytes(b"".join(finding.choices))
            findings[str(path)] = finding.failure.type
        figures = {"executions": target["executions"], "findings": findings}
        return figures | _cover(project, file, folder)

    job = f"harnesses {file.stem} {seed}"
    raw = journal.theirs(f"{job} atheris {seconds:g}s", fuzz_raw)
    short, long = (
        journal.ours(f"{job} fuzzbridge {each:g}s", lambda each=each: fuzz_ours(each))
        for each in (seconds / _SOONER, seconds)
    )
    if not (raw and short and long):
        return None
    crossed = journal.ours(f"{job} crossed", lambda: _cross(project, file, raw, short, long))
    return raw, short, long, crossed


def _cover(project, file, folder):
    return project.script("harness_probe.py", "cover", file.name, folder)


def _cross(project, file, raw, *ours):
    """Each side's crashes, run by the other. True for each that fails there too."""
    probe = [sys.executable, HERE / "harness_probe.py", "run", file.name]
    findings = {path: kind for side in ours for path, kind in side["findings"].items()}

    def crashes_atheris(path):
        done = project.run([*probe, path, *_ATHERIS_LIMITS])
        is_raised = "Uncaught Python exception" in done.stdout and findings[path] in done.stdout
        return is_raised or (done.returncode != 0 and "/crash-" not in path)

    def fails_replay(path):
        replay = [sys.executable, "-m", "fuzzbridge", "replay", path, "--target", file.name]
        return project.run(replay).returncode == 1

    return {
        "ours": {path: crashes_atheris(path) for path in findings},
        "theirs": {path: fails_replay(path) for path in raw["bugs"].values()},
    }


def report(options, results):
    seconds, rows, soon, behind = options.harness_seconds, [], [], []
    for name in sorted({name for name, _ in results}):
        runs = [result for (harness, _), result in results.items() if harness == name]
        raw, short, long = ([run[side]["branches"] for run in runs] for side in range(3))
        theirs, ours = ({bug for run in runs for bug in run[side]["bugs"]} for side in (0, 2))
        soon += [name] * (median(short) >= median(raw))
        behind += [name] * (median(long) < median(raw))
        spreads = (f"{number(median(each))} ({min(each)})" for each in (raw, short, long))
        rows.append((name, *spreads, len(theirs - ours), len(theirs & ours), len(ours - theirs)))
    header = (
        "Harness",
        f"atheris, {seconds:g} s",
        f"fuzzbridge, {seconds / _SOONER:g} s",
        f"fuzzbridge, {seconds:g} s",
        *(f"Bugs: {side}" for side in ("atheris only", "both", "fuzzbridge only")),
    )
    verdicts = [
        (
            "As many branches in a tenth of the time",
            f"{len(soon)} of {len(rows)}",
            4 * len(soon) >= 3 * len(rows),
        ),
        ("Behind on none in the same time", ", ".join(behind) or "none", not behind),
    ]
    for side, goal in (
        ("ours", "Our findings crash atheris"),
        ("theirs", "Its crashes fail replay"),
    ):
        held = [held for *_, crossed in results.values() for held in crossed[side].values()]
        verdicts.append((goal, f"{sum(held)} of {len(held)}", all(held)))
    return section(
        "Harnesses",
        "Branches by coverage.py: the median seed, and the worst. Bugs are those of any seed.",
        table(header, rows),
        goals(verdicts if rows else []),
    )
