"""The build files, fuzzer scripts and workflow of ClusterFuzzLite."""

import ast
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.scaffold.project import Project

_DOCKERFILE = """\
FROM gcr.io/oss-fuzz-base/base-builder-python
COPY . $SRC/project
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/project
"""

_SCRIPT = """\
import fuzzbridge
from {module} import {function}

if __name__ == "__main__":
    fuzzbridge.fuzz({function}, target={target!r})
"""

_WORKFLOW = """\
name: ClusterFuzzLite

on:
  pull_request:
  schedule:
    - cron: "47 2 * * *"
  workflow_dispatch:

permissions: read-all

jobs:
  fuzz:
    runs-on: ubuntu-latest
    steps:
      - name: Build the fuzzers
        id: build
        uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: python
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - name: Fuzz
        uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: ${{ github.event_name == 'pull_request' && 'code-change' || 'batch' }}
          fuzz-seconds: ${{ github.event_name == 'pull_request' && 300 || 3600 }}

  prune:
    if: always() && github.event_name != 'pull_request'
    needs: fuzz
    runs-on: ubuntu-latest
    steps:
      - name: Build the fuzzers
        uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: python
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - name: Prune the corpus
        uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: prune
          fuzz-seconds: 600
"""


@dataclass(frozen=True)
class _Test:
    import_root: Path
    module: str
    function: str
    target: str


def clusterfuzzlite_files(project: Project, targets: Iterable[str]) -> dict[Path, str]:
    tests = dict.fromkeys(test for target in targets for test in _tests(project, target))
    folder = project.repository / ".clusterfuzzlite"
    scripts: dict[Path, _Test] = {}
    for test in tests:
        # ClusterFuzzLite passes over a fuzzer whose name holds any other character.
        name = re.sub(r"[^A-Za-z0-9_]", "_", f"{test.module}_{test.function}_fuzzer")
        if scripts.setdefault(folder / f"{name}.py", test) != test:
            raise UsageError(f"two tests would share the fuzzer {name}; rename one of their files")
    return {
        folder / "project.yaml": "language: python\n",
        folder / "Dockerfile": _DOCKERFILE,
        folder / "build.sh": _build_script(project, scripts),
        **{path: _SCRIPT.format_map(vars(test)) for path, test in scripts.items()},
        project.repository / ".github/workflows/clusterfuzzlite.yml": _WORKFLOW,
    }


def _build_script(project: Project, scripts: dict[Path, _Test]) -> str:
    def inside(path: Path) -> str:
        relative = path.relative_to(project.repository)
        return '"$SRC"/' + shlex.quote(str("project" / relative))

    # PyInstaller cannot follow the import hooks of an editable install.
    installs = [command.replace(" --editable", "") for command in project.install_commands()]
    lines = ["#!/bin/bash -eu", f"cd {inside(project.root)}", *installs]
    lines.append(project.fuzzbridge_command())
    for path, test in scripts.items():
        # A bundle ignores PYTHONHASHSEED, and a crash must repeat.
        options = ["--python-option hash_seed=0"]
        options += (f"--paths {inside(p)}" for p in dict.fromkeys([test.import_root, project.root]))
        lines.append(" \\\n  ".join([f"compile_python_fuzzer {inside(path)}", *options]))
    return "\n".join(lines) + "\n"


def _tests(project: Project, target: str) -> Iterator[_Test]:
    file, name = TargetId.parse(target)
    path = Path(file).resolve()
    if not path.is_relative_to(project.repository):
        raise UsageError(f"{file} is outside the repository")
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError) as error:
        raise UsageError(f"cannot read the tests in {file}: {error}") from error
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if name and name not in functions:
        raise UsageError(
            f"{file} has no top-level function {name}. A fuzzer runs without pytest,"
            " so it cannot be a method or a parametrized test"
        )
    names = [name] if name else [n for n, node in functions.items() if _has_given(node)]
    if not names:
        raise UsageError(f"{file} has no top-level function with @given")
    # As pytest does by default: import from the first folder that is no package.
    import_root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    parts = path.relative_to(import_root).with_suffix("").parts
    if not all(map(str.isidentifier, parts)) or not import_root.is_relative_to(project.repository):
        raise UsageError(f"{file} cannot be imported by name from inside the repository")
    shown = os.path.relpath(path, project.root)
    return (_Test(import_root, ".".join(parts), name, f"{shown}::{name}") for name in names)


def _has_given(function: ast.FunctionDef) -> bool:
    calls = (node.func for node in function.decorator_list if isinstance(node, ast.Call))
    return any(ast.unparse(callee).rpartition(".")[2] == "given" for callee in calls)
