"""The time to the first failure of each case, against the best peer for that case."""

import math
import platform
import re
import sys
from functools import partial
from pathlib import Path

import plot
from environment import CASES, ROOT
from markdown import goals, mean_ratio, number, section, table
from scoring import FLOOR, Outcome, Trials

TUNED = ("planted", "real", "fresh", "practice", "hard", "real_hard")
GROUPS = (*TUNED, "unseen", "real_unseen")

# For each group: the share of its cases to be found, and the gain over the best peer.
_GOALS = {
    "planted": (1, 30),
    "real": (7 / 8, 3),
    "hard": (19 / 20, 30),
    "real_hard": (19 / 20, 12),
    "unseen": (16 / 20, 20),
    "real_unseen": (19 / 20, 12),
}
_PLOTTED = ("unseen", "real_unseen")
_ENGINES = {"libfuzzer": "libFuzzer", "oss-fuzz": "OSS-Fuzz entry point"}
_LIBFUZZER_SEEDS = 3
_MOST_BEHIND = 0.2


def start(bench):
    return {case: bench.submit(_measure, case) for case in select(bench.options.cases or GROUPS)}


def select(words):
    known = [case for group in GROUPS for case in _cases_of(group)]
    selected = []
    for word in words:
        named = [case for case in known if word in (case.parent.name, case.stem)]
        if not named and not Path(word).is_file():
            sys.exit(f"--cases: {word} is no group, case or file")
        selected += named or [Path(word).resolve()]
    return dict.fromkeys(filter(_has_its_bug, selected))


def _has_its_bug(case):
    """A bug of the standard library is in the release that the case's docstring names."""
    release = re.search(r"CPython (\d+\.\d+\.\d+)", case.read_text().partition("\n")[0])
    if release and release[1] != platform.python_version():
        print(f"Left out: {case.stem} needs Python {release[1]}", file=sys.stderr)
        return False
    return True


def _cases_of(group):
    return sorted((CASES / group).glob("[!_]*.py"))


def _measure(bench, project, case):
    project.copy(case, *case.parent.glob("_*.py"))
    project.cache = project.folder / "cache"
    return Outcome(_time_ours(bench, project, case), _time_peers(bench, project, case))


def _time_ours(bench, project, case):
    limit, seeds = bench.options.seconds, bench.options.seeds

    def first_failure(variant, seed):
        if variant == "oss-fuzz":
            return project.standalone(case.stem, limit, seed)
        if variant != "cold" and not project.cache.exists():
            project.warm_up(case.name, runs=2000)
        engine = "libfuzzer" if variant == "libfuzzer" else ""
        target = project.search(limit, case.name, "-x", "--no-shrink", seed=seed, engine=engine)
        # The peers are credited with nothing but a true exception either.
        seen = [
            finding["first_seen"]
            for finding in target["findings"]
            if finding["kind"] == "exception" and finding["confirmed"] is not False
        ]
        first = min(seen, key=lambda first_seen: first_seen["seconds"], default={})
        return {"found": bool(seen), **first}

    counts = {"cold": 1, "warm": seeds} | dict.fromkeys(_ENGINES, min(seeds, _LIBFUZZER_SEEDS))
    trials = {}
    for variant in ["warm"] if bench.options.warm_only else counts:
        results = [
            bench.journal.ours(
                _job(case, variant, limit, seed), partial(first_failure, variant, seed)
            )
            for seed in range(1, counts[variant] + 1)
        ]
        if None not in results:
            trials[variant] = Trials(limit, list(map(_time, results)))
    return trials


def _time_peers(bench, project, case):
    """A peer stops as soon as it cannot be the best, which changes no score."""
    limit, seeds = bench.options.seconds, bench.options.seeds
    peers = {}
    for peer in bench.options.peers:
        trials = Trials(limit, [])
        for seed in range(1, seeds + 1):
            measure = partial(project.peer, peer, case.name, limit, seed)
            result = bench.journal.theirs(_job(case, peer, limit, seed), measure)
            if result is None:
                return {}
            if result["found"] is None:
                break
            trials.times.append(_time(result))
            if trials.is_settled(seeds) or (bench.options.one_miss and not trials.found):
                break
        if trials.times:
            peers[peer], limit = trials, trials.score
    return peers


def _job(case, tool, limit, seed):
    return f"bugs {case.parent.name}/{case.stem} {tool} {limit:g}s seed {seed}"


def _time(result):
    return result["seconds"] if result["found"] else None


def report(options, outcomes):
    groups = {}
    for case, outcome in outcomes.items():
        groups.setdefault(case.parent.name, {})[case.stem.removeprefix("test_")] = outcome
    method = (
        f"Seeds that found the bug, and the median time. A miss counts as {options.seconds:g} s, "
        f"and anything quicker than {FLOOR} s as {FLOOR} s. A peer's seeds stop once most have "
        "missed, and it gets no longer than the median of the best peer to its left."
    )
    header = (
        "Case",
        *options.peers,
        "fuzzbridge",
        "Worst seed",
        "Times sooner",
        "Cold cache",
        *_ENGINES.values(),
    )
    rows = [
        _row(f"{group}/{name}", outcome, options.peers)
        for group, cases in groups.items()
        for name, outcome in cases.items()
    ]
    _plot(options, groups)
    return section(
        "Time to the first failure",
        method,
        table(header, rows),
        _summary(options, groups),
        goals([*_goals(groups), *_engine_goals(groups)]),
    )


def _row(name, outcome, peers):
    warm = outcome.ours.get("warm")
    return (
        name,
        *(_cell(outcome.peers.get(peer)) for peer in peers),
        _cell(warm),
        warm and ("missed" if warm.found < len(warm.times) else number(warm.worst, " s")),
        number(outcome.gain),
        _cell(outcome.ours.get("cold")),
        *(_cell(outcome.ours.get(engine)) for engine in _ENGINES),
    )


def _cell(trials):
    if trials is None:
        return None
    found = f"{trials.found}/{len(trials.times)}"
    is_missed = trials.is_settled(len(trials.times))
    return found if is_missed else f"{found}, {number(trials.score, ' s')}"


def _summary(options, groups):
    rows = [
        (
            group,
            f"{_found(cases, 'warm')} of {len(cases)}",
            number(mean_ratio(c.ours["warm"].score for c in cases.values()), " s"),
            number(mean_ratio(c.best_peer.score for c in cases.values() if c.peers), " s"),
            number(mean_ratio(c.gain for c in cases.values())),
        )
        for group, cases in groups.items()
        if all("warm" in case.ours for case in cases.values())
    ]
    found = f"Found on most of {options.seeds} seeds"
    return table(("Geometric means", found, "fuzzbridge", "Best peer", "Times sooner"), rows)


def _found(cases, variant):
    trials = [case.ours[variant] for case in cases.values()]
    return sum(each.found > len(each.times) / 2 for each in trials)


def _is_whole(group, cases):
    is_compared = all(case.gain is not None for case in cases.values())
    return is_compared and 0 < len(cases) == len(_cases_of(group))


def _goals(groups):
    for group, (share, wanted) in _GOALS.items():
        cases = groups.get(group, {})
        if not _is_whole(group, cases):
            continue
        found, needed = _found(cases, "warm"), math.ceil(share * len(cases))
        yield f"{group}: {needed} found", found, found >= needed
        gain = mean_ratio(case.gain for case in cases.values())
        yield f"{group}: {wanted} times sooner", number(gain), gain >= wanted
        late = [
            n for n, c in cases.items() if c.ours["warm"].score - c.best_peer.score > _MOST_BEHIND
        ]
        yield f"{group}: no peer ahead by {_MOST_BEHIND} s", ", ".join(late) or "none", not late


def _engine_goals(groups):
    for group, cases in groups.items():
        for engine, name in _ENGINES.items():
            if all({"warm", engine} <= case.ours.keys() for case in cases.values()):
                under, found = _found(cases, engine), _found(cases, "warm")
                goal = f"{group}: {name} finds nine tenths as many"
                yield goal, f"{under} of {found}", under >= 0.9 * found


def _plot(options, groups):
    whole = all(_is_whole(group, groups.get(group, {})) for group in _PLOTTED)
    path = options.plot or (ROOT / "docs" / "bugs.svg" if whole else None)
    compared = {
        group: {name: case for name, case in cases.items() if case.gain is not None}
        for group, cases in groups.items()
        if options.plot or group in _PLOTTED
    }
    if path:
        path.write_text(plot.render(compared, options.seconds))
