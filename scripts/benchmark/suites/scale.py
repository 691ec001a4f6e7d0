"""Several workers, start-up, many targets and a long run."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from statistics import median

import psutil
from environment import CASES, ROOT
from markdown import goals, number, section

_LIGHT_TEST = "distinct.py::test_correct_key"
_STARTS = 5
_WORKER_SEEDS = (1, 2, 3)
_SECONDS_PER_TARGET, _TARGETS_PER_FILE = 0.6, 10
_CROWD, _CROWD_SECONDS, _MOST_LOST = 2000, 60, 0.15
_PERIODS, _STEADY = 5, 0.1

# The test notes the time of its first execution, and of every so many after that.
_TICKING = """
import itertools, time
from hypothesis import given, strategies as st
from parse_toml import parse

executions = itertools.count()

@given(st.text())
def test_ticking(text):
    if next(executions) % {interval} == 0:
        with open("ticks.txt", "a") as ticks:
            print(time.time(), file=ticks)
    parse(text)
"""
_TICK_INTERVAL = 1000
_MANY_HEADER = """
from hypothesis import given
from distinct import correct_key, distinct, tables
"""
_ONE_OF_MANY = """
@given(rows=tables)
def test_{index}(rows):
    assert len(distinct(rows, correct_key)) == len(set(rows))
"""


def start(bench):
    return {
        _workers_goal: bench.run_now(_workers),
        _start_up_goal: bench.run_now(_start_up),
        _crowd_goal: bench.run_now(_crowd),
        _long_run_goals: bench.submit(_long_run),
        _many_targets_goals: bench.submit(_many_targets),
    }


def report(_, results):
    return section(
        "Scale", goals([row for judge, found in results.items() for row in judge(found)])
    )


def _workers(bench, project):
    project.copy(ROOT / "harnesses" / "distinct.py")
    seconds = bench.options.worker_seconds

    def executions(jobs):
        # One search's pace varies by half from seed to seed.
        options = (_LIGHT_TEST, "--time", f"{seconds}s")
        runs = (project.fuzzbridge(*options, seed=seed, jobs=jobs) for seed in _WORKER_SEEDS)
        return sum(run["targets"][0]["executions"] for run in runs)

    return bench.journal.ours(f"scale workers {seconds:g}s", lambda: [executions(1), executions(2)])


def _workers_goal(executions):
    one, two = executions
    figure = f"{number(two / one)} ({two:,} against {one:,})"
    yield "Two workers give 1.8 times the executions of one", figure, two >= 1.8 * one


def _ticking_test(project):
    project.copy(CASES / "parsers" / "parse_toml.py")
    return project.write("test_ticking.py", _TICKING.format(interval=_TICK_INTERVAL))


def _take_ticks(project):
    file = project.folder / "ticks.txt"
    ticks = list(map(float, file.read_text().split()))
    file.unlink()
    return ticks


def _start_up(bench, project):
    file = _ticking_test(project)

    def delay():
        started = time.time()
        project.fuzzbridge(file, "--runs", 10)
        return _take_ticks(project)[0] - started

    # The first start warms the caches.
    return bench.journal.ours("scale start-up", lambda: [delay() for _ in range(_STARTS + 1)][1:])


def _start_up_goal(delays):
    figure = f"{number(median(delays), ' s')} (the median of {len(delays)})"
    yield "The first execution within 1.5 s, with a warm cache", figure, median(delays) <= 1.5


def _write_targets(project, count):
    project.copy(ROOT / "harnesses" / "distinct.py")
    for first in range(0, count, _TARGETS_PER_FILE):
        indices = range(first, min(first + _TARGETS_PER_FILE, count))
        tests = "".join(_ONE_OF_MANY.format(index=index) for index in indices)
        project.write(f"test_from_{first}.py", _MANY_HEADER + tests)


def _watched(project, *arguments, **options):
    """A run's targets, and its memory each second."""
    samples = []
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(project.fuzzbridge, *arguments, **options)
        while not wait([run], timeout=1).done:
            samples.append((time.time(), _mebibytes(project)))
    return run.result()["targets"], samples


def _crowd(bench, project):
    _write_targets(project, _CROWD)

    def measure():
        targets, samples = _watched(project, "--time", _CROWD_SECONDS, jobs=2)
        fuzzed = sum(target["status"] == "fuzzed" for target in targets)
        return {"fuzzed": fuzzed, "peak": max(size for _, size in samples)}

    return bench.journal.ours("scale crowd", measure)


def _crowd_goal(run):
    goal = f"All of {_CROWD:,} targets get a turn in {_CROWD_SECONDS} s on two workers"
    yield goal, f"{run['fuzzed']:,}, in {run['peak']:.0f} MiB", run["fuzzed"] == _CROWD


def _many_targets(bench, project):
    _write_targets(project, count := bench.options.targets)

    def measure():
        alone = project.search(bench.options.worker_seconds, _LIGHT_TEST)
        started = time.monotonic()
        targets, samples = _watched(project, "--time", f"{count * _SECONDS_PER_TARGET}s")
        return {
            "targets": len(targets),
            "elapsed": time.monotonic() - started,
            "searched": sum(target["seconds"] for target in targets),
            "executions": sum(target["executions"] for target in targets),
            "rate_alone": alone["executions"] / alone["seconds"],
            "peak": max(size for _, size in samples),
        }

    return bench.journal.ours(f"scale {count} targets", measure)


def _many_targets_goals(run):
    goal = f"At most {_MOST_LOST:.0%} of {run['elapsed']:.0f} s lost with {run['targets']} targets"
    outside = 1 - run["searched"] / run["elapsed"]
    figure = f"{outside:.0%}, in {run['peak']:.0f} MiB"
    yield f"{goal}: time outside their slices", figure, outside <= _MOST_LOST
    # This also counts what a slice spends on instrumenting and on replaying its corpus.
    lost = 1 - run["executions"] / (run["rate_alone"] * run["elapsed"])
    yield f"{goal}: executions, against one such target", f"{lost:.0%}", lost <= _MOST_LOST


def _long_run(bench, project):
    file, minutes = _ticking_test(project), bench.options.long_minutes

    def measure():
        options = ("--time", "forever", "--html", "page.html")
        [target], samples = _watched(project, file, *options, interrupt_after=60 * minutes)
        ticks = _take_ticks(project)
        length = (ticks[-1] - ticks[0]) / _PERIODS
        periods = [(ticks[0] + n * length, ticks[0] + (n + 1) * length) for n in range(_PERIODS)]
        return {
            "minutes": minutes,
            "inputs": target["corpus"],
            "speed": [
                _TICK_INTERVAL * sum(begin < tick <= end for tick in ticks) / length
                for begin, end in periods
            ],
            "memory": [
                max(size for at, size in samples if begin < at <= end) for begin, end in periods
            ],
        }

    return bench.journal.ours(f"scale long run {minutes:g}m", measure)


def _mebibytes(project):
    """The memory of the command and its workers, with shared pages counted once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.cwd() == str(project.folder.resolve()):
                total += process.memory_full_info().pss
    return total / 2**20


def _long_run_goals(run):
    goal = f"in each fifth of {run['minutes']:g} minutes: the last within {_STEADY:.0%} of"
    speed, memory = run["speed"], run["memory"]
    is_steady = speed[-1] >= (1 - _STEADY) * speed[0]
    yield f"Executions a second {goal} the first", "; ".join(map(number, speed)), is_steady
    is_steady = memory[-1] <= (1 + _STEADY) * memory[1]
    figure = f"{'; '.join(map(number, memory))} ({run['inputs']:,} inputs stored)"
    yield f"Peak MiB {goal} the second", figure, is_steady
