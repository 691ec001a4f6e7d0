"""Run an atheris harness under real atheris, and print figures as JSON.

harness_probe.py fuzz HARNESS.py FOLDER FLAG...    goes on past exceptions, and saves one of each
harness_probe.py cover HARNESS.py FOLDER           the branches and bugs that its files reach
harness_probe.py run HARNESS.py FILE FLAG...       as atheris itself would
"""

import contextlib
import hashlib
import json
import os
import runpy
import signal
import sys
import sysconfig
import tempfile
import traceback
from pathlib import Path

import atheris

_PACKAGES = sysconfig.get_path("purelib")
_LONGEST_INPUT_SECONDS = 60


class Stuck(BaseException):
    pass


def bug_of(error):
    """Both sides' crashes are told apart by this, and by neither tool's own rule."""
    if isinstance(error, RecursionError | Stuck):
        return type(error).__name__
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def run_script(harness, *arguments):
    sys.argv, sys.path[0] = [harness, *arguments], os.path.dirname(os.path.abspath(harness))
    # OSS-Fuzz's bundles leave these two names in the script, and some harnesses rely on it.
    runpy.run_path(harness, {"os": os, "sys": sys}, run_name="__main__")


def fuzz(harness, folder, flags):
    set_up, seen = atheris.Setup, set()

    def surviving_set_up(arguments, function, **options):
        def survive(data):
            try:
                function(data)
            except (Exception, SystemExit) as error:
                if (bug := bug_of(error)) not in seen:
                    seen.add(bug)
                    (folder / f"crash-{hashlib.sha1(data).hexdigest()}").write_bytes(data)

        return set_up(arguments, survive, **options)

    atheris.Setup = surviving_set_up
    run_script(harness, str(folder / "corpus"), f"-artifact_prefix={folder}/", *flags)


def cover(harness, folder):
    import coverage

    functions, out = [], os.dup(1)

    def give_up(*_):
        raise Stuck

    def replay():
        # What the imports reach is the same for both sides, so it is left out.
        measurer = coverage.Coverage(None, config_file=False, branch=True, include=f"{_PACKAGES}/*")
        bugs = {}
        signal.signal(signal.SIGALRM, give_up)
        files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
        with measurer.collect():
            for path in files:
                if path.name.startswith(("timeout-", "oom-")):
                    bugs[path.name.partition("-")[0]] = str(path)
                    continue
                signal.alarm(_LONGEST_INPUT_SECONDS)
                try:
                    functions[-1](path.read_bytes())
                except BaseException as error:
                    bugs.setdefault(bug_of(error), str(path))
        signal.alarm(0)
        branches = 0
        with (
            tempfile.NamedTemporaryFile("r") as report,
            contextlib.suppress(coverage.CoverageException),
        ):
            measurer.json_report(outfile=report.name, ignore_errors=True)
            branches = json.load(report)["totals"]["covered_branches"]
        os.write(out, b"\n" + json.dumps({"branches": branches, "bugs": bugs}).encode() + b"\n")
        os._exit(0)

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    vars(atheris).update(
        Setup=lambda arguments, function, **_: functions.append(function),
        Fuzz=replay,
        instrument_all=lambda: None,
        instrument_func=lambda function: function,
        instrument_imports=lambda *_, **__: contextlib.nullcontext(),
    )
    run_script(harness)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    action, script, given, *more = sys.argv[1:]
    if action == "fuzz":
        fuzz(script, Path(given), more)
    elif action == "run":
        # It takes many seconds, and one input needs no guidance.
        atheris.instrument_all = lambda: None
        run_script(script, given, *more)
    else:
        cover(script, Path(given))
