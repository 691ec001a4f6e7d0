"""Measure fuzzbridge beside its peers, and print Markdown tables. Needs Linux on x86-64.

Each result is appended to WORK/results.jsonl, and a job that has a result there is not run again.
"""

import argparse
import os
import sys
from pathlib import Path

import environment

SUITES = ("bugs", "ablation", "speed", "parsers", "harnesses", "row-keys", "scale")
PEERS = ("raw", "bridge-tuned", "hypothesis", "hypofuzz", "crosshair", "bridge")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    add("--python", help="an interpreter that has requirements.txt and fuzzbridge installed")
    add("--work", type=Path, default=environment.WORK, help="default: %(default)s")
    add("--jobs", type=int, default=1, help="jobs at a time, each on a core of its own")
    add("--quick", action="store_true", help="fuzzbridge alone on the hard sets, 3 seeds of 3 s")
    add(
        "--only",
        choices=("fuzzbridge", "peers", "report"),
        help="time fuzzbridge afresh; or run what the peers lack; or run nothing",
    )
    add = parser.add_argument_group("bugs").add_argument
    add("--seeds", type=int, default=5, help="default: %(default)s")
    add("--seconds", type=float, default=10.0, help="default: %(default)s")
    add("--cases", nargs="+", help="groups, names or files (default: every group)")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all")
    add("--one-miss", action="store_true", help="a peer that misses its first seed gets no other")
    add("--warm-only", action="store_true", help="leave out the cold cache, libFuzzer and OSS-Fuzz")
    add("--plot", type=Path, help="default: docs/bugs.svg, after a run of whole groups")
    add = parser.add_argument_group("ablation").add_argument
    add("--ablation-seconds", type=float, default=1.0, help="default: %(default)s")
    add("--ablation-seeds", type=int, default=2, help="default: %(default)s")
    add = parser.add_argument_group("speed").add_argument
    add("--speed-seconds", type=float, default=2.0, help="default: %(default)s")
    add("--tests", nargs="+", help="the beginnings of names (default: all)")
    add = parser.add_argument_group("parsers").add_argument
    add("--parser-seconds", type=float, default=60.0, help="atheris's; fuzzbridge gets half")
    add = parser.add_argument_group("harnesses").add_argument
    add("--harnesses", type=Path, help="a folder of atheris scripts, whose packages are installed")
    add("--harness-seconds", type=float, default=60.0, help="fuzzbridge also gets a tenth of it")
    add("--harness-seeds", type=int, default=3, help="default: %(default)s")
    add = parser.add_argument_group("row-keys").add_argument
    add("--key-seeds", type=int, default=100, help="default: %(default)s")
    add("--key-runs", type=int, default=5000, help="executions of a guided search")
    add = parser.add_argument_group("scale").add_argument
    add("--worker-seconds", type=float, default=10.0, help="default: %(default)s")
    add("--targets", type=int, default=200, help="they share 0.6 s each")
    add("--long-minutes", type=float, default=30.0, help="default: %(default)s")
    if parser.parse_args().quick:
        parser.set_defaults(suites=["bugs"], cases=["hard", "real_hard"], only="fuzzbridge")
        parser.set_defaults(seeds=3, seconds=3.0, warm_only=True, peers=[])
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    if sys.platform != "linux":
        parser.error("the peers need atheris, which needs Linux")
    if not 1 <= options.jobs <= (cores := len(os.sched_getaffinity(0))):
        parser.error(f"--jobs must be from 1 to {cores}, the usable cores")
    options.work = options.work.absolute()
    return options


def main():
    options = parse_options()
    environment.enter(options.python, options.work)
    # These need the packages of the environment.
    from bench import Bench
    from suites import ablation, bugs, harnesses, parsers, row_keys, scale, speed

    modules = (bugs, ablation, speed, parsers, harnesses, row_keys, scale)
    suites = dict(zip(SUITES, modules, strict=True))
    chosen = [suite for name, suite in suites.items() if name in (options.suites or SUITES)]
    with Bench(options) as bench:
        # `scale` starts first: part of it needs an idle machine, and the rest is the longest.
        order = sorted(chosen, key=lambda suite: suite is not scale)
        started = {suite: suite.start(bench) for suite in order}
        for suite in chosen:
            print(suite.report(options, bench.gather(started[suite])), end="\n\n", flush=True)
    print(environment.describe(options.jobs, bench.journal.revisions))
    return "\n".join(bench.failures) or 0


if __name__ == "__main__":
    sys.exit(main())
