"""Executions and choices a second on light tests that do not fail."""

import sys
from dataclasses import dataclass
from functools import partial

from environment import CASES
from markdown import goals, mean_ratio, number, ratio, section, table
from project import JobError

_SHAPES = ("table", "json_value", "dataclass_list", "integers", "floats", "mapping", "tree", "blob")
_FAMILIES = (
    "text",
    "regex",
    "dates",
    "decimals",
    "composite",
    "flatmap",
    "filter",
    "from_type",
    "data",
    "numpy",
    "stateful",
)
_LEASES = "leases"
# atheris instruments all that a module imports, so numpy must stay out of the other tests.
_MODULES = {"numpy": "arrays", "stateful": "machines"}
_TESTS = {
    **dict.fromkeys(_SHAPES, "shapes"),
    **{
        f"{family}_{size}": _MODULES.get(family, "families")
        for family in _FAMILIES
        for size in ("small", "large")
    },
    _LEASES: "machines",
}
_BRIDGES = ("bridge", "bridge-tuned")
_ONE_TEST = """
from {module} import {name} as subject

test_subject = getattr(subject, "TestCase", subject)
"""


@dataclass
class Rates:
    """So many a second."""

    tool: str
    executions: float | None = None
    choices: float | None = None
    steps: float | None = None


def start(bench):
    names = [name for name in _TESTS if name.startswith(tuple(bench.options.tests or [""]))]
    if not names:
        sys.exit(f"--tests: the tests are {', '.join(_TESTS)}")
    return {name: bench.submit(_measure, name) for name in names}


def _measure(bench, project, name):
    project.copy(*(CASES / "speed").glob("*.py"), CASES / "planted" / "lease_machine.py")
    file = project.write("test_one.py", _ONE_TEST.format(module=_TESTS[name], name=name))
    seconds = bench.options.speed_seconds

    def search(engine):
        if not engine:
            project.warm_up(file, runs=50)
        target = project.search(seconds, file, engine=engine)
        if target["findings"] or not target["executions"]:
            raise JobError(f"{name} failed, or was not executed: {target}")
        return {key: target[key] / target["seconds"] for key in ("executions", "choices", "steps")}

    def ours(engine):
        job = f"speed {name} {engine or 'portable'} {seconds:g}s"
        return Rates(engine, **bench.journal.ours(job, partial(search, engine)) or {})

    def run_peer(peer, *flags):
        result = project.peer(peer, file, seconds, 1, *flags)
        if result["found"]:
            raise JobError(f"{name} failed under {peer}")
        return result

    def peer_result(peer, *flags):
        job = " ".join([f"speed {name} {peer} {seconds:g}s", *flags])
        return bench.journal.theirs(job, partial(run_peer, peer, *flags))

    def quickest(peers):
        timed = {peer: peer_result(peer) for peer in peers}
        if None in timed.values():
            return Rates("")
        peer = max(peers, key=lambda peer: timed[peer]["executions"])
        if not timed[peer]["executions"]:
            if peer == "hypothesis":
                raise JobError(f"no peer executed {name}")
            return quickest(["hypothesis"])
        rate = timed[peer]["executions"] / timed[peer]["seconds"]
        counted = peer_result(peer, "--count")
        if not (counted and counted["executions"]):
            return Rates(peer, rate)
        each = [counted[key] / counted["executions"] for key in ("choices", "steps")]
        return Rates(peer, rate, *(rate * count for count in each))

    default = ours("")
    libfuzzer = ours("libfuzzer") if name in _SHAPES else Rates("libfuzzer")
    return default, libfuzzer, quickest(["hypothesis"] if name == _LEASES else _BRIDGES)


def report(options, results):
    method = (
        f"Each test runs for {options.speed_seconds:g} s. The peer is atheris with "
        "`fuzz_one_input`, under the quicker of its two sets of flags. It is Hypothesis alone "
        f"for `{_LEASES}`, and where `fuzz_one_input` made no valid input. Its choices and steps "
        "are counted in a second pass."
    )
    header = ("Test", "Peer")
    for unit in ("executions/s", "choices/s"):
        header += (f"Peer's {unit}", f"Our {unit}", "Times")
    rows = [
        (
            name,
            peer.tool,
            *_compared(ours.executions, peer.executions),
            *_compared(ours.choices, peer.choices),
            number(ratio(libfuzzer.executions, ours.executions)),
        )
        for name, (ours, libfuzzer, peer) in results.items()
    ]
    body = table((*header, "libFuzzer / portable"), rows)
    return section("Speed", method, body, goals(list(_goals(results))))


def _compared(ours, theirs):
    return number(theirs), number(ours), number(ratio(ours, theirs))


def _goals(results):
    gains = {
        name: ratio(ours.executions, peer.executions)
        for name, (ours, _, peer) in results.items()
        if ours.executions and peer.executions
    }
    if gains.keys() >= set(_SHAPES[:3]):
        least = min(gains[name] for name in _SHAPES[:3])
        yield f"10 times on each of {', '.join(_SHAPES[:3])}", number(least), least >= 10
    if gains.keys() >= set(_SHAPES):
        mean = mean_ratio(gains[name] for name in _SHAPES)
        choices = mean_ratio(ratio(results[n][0].choices, results[n][2].choices) for n in _SHAPES)
        figure = f"{number(mean)} ({number(choices)} in choices)"
        yield f"20 times over the first {len(_SHAPES)} (geometric mean)", figure, mean >= 20
    if families := {n: gain for n, gain in gains.items() if n not in (*_SHAPES, _LEASES)}:
        worst = min(families, key=families.get)
        goal = f"8 times on each of {len(families)} family tests"
        yield goal, f"{number(families[worst])} ({worst})", families[worst] >= 8
    if _LEASES in gains:
        ours, _, peer = results[_LEASES]
        if gain := ratio(ours.steps, peer.steps):
            figure = f"{number(gain)} ({number(ours.steps)} against {number(peer.steps)})"
            yield "5 times the steps a second of Hypothesis alone", figure, gain >= 5
    if share := mean_ratio(ratio(p.executions, o.executions) for o, p, _ in results.values()):
        yield (
            "The libFuzzer engine at half of the portable one's speed",
            number(share),
            share >= 0.5,
        )
