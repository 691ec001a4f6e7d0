"""Replay a corpus through one parser case, and print one figure as JSON.

parser_probe.py time plain|atheris|fuzzbridge CASE.py RAW_CORPUS    seconds for a mean input
parser_probe.py cover raw|tapes CASE.py CORPUS MODULE...            branches of these modules
"""

import importlib.util
import json
import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import atheris
import coverage
import peer
from hypothesis import settings

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.handover import handing_over
from fuzzbridge.choices import tape
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.store.corpus import Corpus

_TIMING_SECONDS, _FEWEST_PASSES = 0.7, 5


def raw_values(test, folder):
    values = []
    decode = peer.raw_target(test, lambda **arguments: values.extend(arguments.values()))
    for file in sorted(folder.iterdir()):
        decode(file.read_bytes())
    return values


def with_subject(test, work):
    def on_state(state):
        executor = Executor(state)
        with executor.active():
            work(executor)

    with handing_over(test, on_state):
        test()


def run_values(test, values):
    body = test.hypothesis.inner_test
    for value in values:
        try:
            body(value)
        except Exception:
            continue


def run_tapes(test, folder):
    corpus = Corpus(folder)
    [store] = map(corpus.target, corpus.target_ids())
    inputs = [*map(tape.decode, store.inputs()), *(found.choices for _, found in store.findings())]
    with_subject(test, lambda executor: [executor.run(choices) for choices in inputs])


def cover(kind, case, folder, modules):
    test = peer.only_test(peer.load(case, instrumented=False))
    specs = map(importlib.util.find_spec, modules)
    include = [spec.origin.replace("__init__.py", "*") for spec in specs]
    measurer = coverage.Coverage(data_file=None, config_file=False, branch=True, include=include)
    with measurer.collect():
        if kind == "raw":
            run_values(test, raw_values(test, folder))
        else:
            run_tapes(test, folder)
    with tempfile.NamedTemporaryFile("r") as report:
        measurer.json_report(outfile=report.name)
        finish({"branches": json.load(report)["totals"]["covered_branches"]})


def instrument(executor, values):
    instrumenter = Instrumenter(lambda _: None)
    while True:
        with instrumenter.discovering():
            for value in values:
                executor.run([value])
        if not instrumenter.update():
            break
    if not instrumenter.counters.count:
        sys.exit("nothing was instrumented")


def time_values(kind, case, folder):
    test = peer.only_test(peer.load(case, instrumented=kind == "atheris"))
    values = raw_values(test, folder)

    def measure(_=None):
        passes = []
        while len(passes) < _FEWEST_PASSES or sum(passes) < _TIMING_SECONDS:
            started = time.perf_counter()
            run_values(test, values)
            passes.append(time.perf_counter() - started)
        finish(min(passes) / len(values))

    if kind == "atheris":
        # Its hooks do their real work only inside Fuzz().
        atheris.Setup(["probe", "-verbosity=0"], measure)
        atheris.Fuzz()
    if kind == "fuzzbridge":
        with_subject(test, lambda executor: instrument(executor, values))
    measure()


def finish(figure):
    print(json.dumps(figure), flush=True)
    os._exit(0)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    settings.register_profile("probe", database=None)
    settings.load_profile("probe")
    action, kind, case, folder, *modules = sys.argv[1:]
    if action == "cover":
        cover(kind, Path(case).resolve(), Path(folder), modules)
    else:
        time_values(kind, Path(case).resolve(), Path(folder))
