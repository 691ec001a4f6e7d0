"""What each stage and feedback is worth: the search without it, against the whole search."""

from functools import partial
from statistics import geometric_mean

from markdown import number, section, table
from scoring import FLOOR

from suites.bugs import TUNED, select

_MISS = 3
_MARKED = 3


def start(bench):
    return {case: bench.submit(_measure, case) for case in select(bench.options.cases or TUNED)}


def _measure(bench, project, case):
    project.copy(case, *case.parent.glob("_*.py"))
    seconds, seeds = bench.options.ablation_seconds, bench.options.ablation_seeds
    job = f"ablation {case.parent.name}/{case.stem} {seconds:g}s {seeds} seeds"
    return bench.journal.ours(
        job, partial(project.script, "search_probe.py", case.name, seconds, seeds)
    )


def report(options, results):
    def mean(times):
        miss = _MISS * options.ablation_seconds
        return geometric_mean(miss if time is None else max(time, FLOOR) for time in times)

    rows = []
    for part in filter(None, next(iter(results.values()), ())):
        ratios = {case.stem: mean(times[part]) / mean(times[""]) for case, times in results.items()}
        worst = sorted(ratios, key=ratios.get, reverse=True)
        marked = [name for name in worst if ratios[name] >= _MARKED]
        first = f"{worst[0].removeprefix('test_')}, {number(ratios[worst[0]])}"
        rows.append((part, f"{geometric_mean(ratios.values()):.2f}", len(marked), first))
    method = (
        f"{len(results)} cases, {options.ablation_seeds} seeds of {options.ablation_seconds:g} s. "
        f"A miss counts as {_MISS} times that. Each figure is a time over that of the whole search."
    )
    header = ("Without", "Geometric mean", f"Cases at {_MARKED} or more", "Worst case")
    return section("Each part switched off", method, table(header, rows))
