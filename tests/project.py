"""A small project on disk, and the real command line run inside it."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.configuration import storage_directory

PRELUDE = "from hypothesis import assume, example, given, settings, strategies as st\n"


@cache
def _unicode_tables():
    """Hypothesis would take seconds to make them again in each project."""
    st.text().validate()
    return storage_directory("unicode_data").path


def environment(more=None):
    outer = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")
    inherited = {name: value for name, value in os.environ.items() if name not in outer}
    # Other plugins in this environment would only slow each start down.
    quick = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "_hypothesis_pytestplugin"}
    return inherited | quick | (more or {})


def read_until(process, text):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if text in line:
            return
    raise AssertionError("".join(lines))


class Project:
    def __init__(self, root: Path):
        self.root = root
        root.mkdir(exist_ok=True)
        self.write("pyproject.toml", "")
        shutil.copytree(_unicode_tables(), root / ".hypothesis/unicode_data", dirs_exist_ok=True)
        self.write(".hypothesis/.gitignore", "*\n")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def write_test(self, text, name="test_it.py"):
        return self.write(name, PRELUDE + textwrap.dedent(text))

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output([*command, *arguments], cwd=self.root)

    def commit(self):
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", ".")
        self.git("commit", "--quiet", "--message=base")

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "fuzzbridge", *map(str, arguments)],
            **self._piped(env),
            **options,
        )

    def python(self, *arguments, env=None, **options):
        """Returns the exit status and everything printed."""
        done = subprocess.run([sys.executable, *arguments], **self._piped(env), **options)
        return done.returncode, done.stdout

    def pytest(self, *arguments, **options):
        return self.python("-m", "pytest", *arguments, **options)

    def _piped(self, env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return {"cwd": self.root, "env": environment(env), **pipes}

    def command(self, *arguments, env=None):
        """Returns the exit status and everything printed."""
        process = self.start(*arguments, env=env)
        output = process.communicate(timeout=180)[0]
        return process.returncode, output

    def run(self, *arguments, runs=2000, env=None):
        """A seeded run of a fixed number of executions."""
        report = self.root / "result.json"
        report.unlink(missing_ok=True)
        fixed = ["--seed", 1, "--jobs", 1, "--json", report, *(["--runs", runs] if runs else [])]
        status, output = self.command("run", *fixed, *arguments, env=env)
        return Run(status, output, json.loads(report.read_text()) if report.exists() else None)


class Run:
    def __init__(self, status, output, report):
        self.status, self.output, self.report = status, output, report
        self.targets = {
            t["id"].partition("::")[2] or t["id"]: t for t in (report or {}).get("targets", [])
        }
        self.findings = [found for target in self.targets.values() for found in target["findings"]]

    def __repr__(self):
        return f"exit {self.status}\n{self.output}"
