"""The GitHub Actions workflow: a run on what a pull request changes, and one each night."""

import json
import os
import shlex
import sys
from pathlib import Path
from textwrap import indent

from fuzzbridge.errors import UsageError
from fuzzbridge.scaffold.project import Project
from fuzzbridge.store.layout import FINDINGS, INPUTS

_REPORTS = "fuzz-reports"
_REPORT_OPTIONS = (
    f"--junit {_REPORTS}/junit.xml --sarif {_REPORTS}/findings.sarif"
    f" --html {_REPORTS}/report.html --json {_REPORTS}/result.json"
)
_PULL_REQUEST_MINUTES = 2
_NIGHTLY_MINUTES = 60
_SPARE_MINUTES = 20
_ON_PULL_REQUEST = "github.event_name == 'pull_request'"
_AT_NIGHT = "github.event_name != 'pull_request'"
# Without the restored corpus, saving would replace it with an empty one.
_ONCE_RESTORED = f"always() && steps.restore-{FINDINGS}.outcome == 'success'"
_HEAD = """\
name: Fuzz

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: fuzz-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
"""


def workflow_files(project: Project, shards: int) -> dict[Path, str]:
    if not project.corpus.is_relative_to(project.repository):
        raise UsageError(f"the corpus, {project.corpus}, must lie inside the repository")
    steps = _Steps(project)
    pull_request = _job(
        "pull-request",
        _ON_PULL_REQUEST,
        _PULL_REQUEST_MINUTES,
        [
            # The merge base lies somewhere in the history.
            *steps.set_up(fetch_depth="0"),
            # Inputs only: what the night found is not this pull request's concern.
            steps.restore(INPUTS),
            steps.fuzz(_PULL_REQUEST_MINUTES, ' --changed "origin/$GITHUB_BASE_REF"'),
            steps.upload_reports(),
        ],
    )
    nightly = [_nightly(steps)] if shards == 1 else _sharded(steps, shards)
    parts = [_HEAD]
    if project.root != project.repository:
        parts.append(f"defaults:\n  run:\n    working-directory: {steps.path(project.root)}\n")
    parts.append("jobs:\n" + indent("\n".join([pull_request, *nightly]), "  "))
    return {project.repository / ".github/workflows/fuzz.yml": "\n".join(parts)}


def _nightly(steps: "_Steps") -> str:
    save = steps.save(_ONCE_RESTORED)
    work = [*steps.resume(), steps.fuzz(_NIGHTLY_MINUTES), steps.upload_reports(), *save]
    return _job("nightly", _AT_NIGHT, _NIGHTLY_MINUTES, [*steps.set_up(), *work])


def _sharded(steps: "_Steps", shards: int) -> list[str]:
    shard = "${{ matrix.shard }}"
    matrix = f"strategy:\n  fail-fast: false\n  matrix:\n    shard: {[*range(1, shards + 1)]}\n"
    search = [
        *steps.set_up(),
        *steps.resume(),
        steps.fuzz(_NIGHTLY_MINUTES, f" --shard {shard}/{shards}"),
        steps.upload_reports(f"-{shard}"),
        steps.upload_corpus(f"-{shard}"),
    ]
    merge = [*steps.set_up(), *steps.merge(), *steps.save("success()")]
    return [
        _job("nightly", _AT_NIGHT, _NIGHTLY_MINUTES, search, matrix),
        _job("merge", f"always() && {_AT_NIGHT}", 0, merge, "needs: nightly\n"),
    ]


def _job(name: str, condition: str, minutes: int, steps: list[str], extra: str = "") -> str:
    body = (
        f"if: {condition}\n{extra}runs-on: ubuntu-latest\n"
        f"timeout-minutes: {minutes + _SPARE_MINUTES}\nsteps:\n"
    )
    return f"{name}:\n" + indent(body + indent("".join(steps), "  "), "  ")


def _step(name: str, *lines: str, condition: str = "") -> str:
    own = [f"if: {condition}", *lines] if condition else lines
    return f"- name: {name}\n" + "".join(indent(f"{line}\n", "  ") for line in own)


def _uses(action: str, **inputs: str) -> str:
    given = "".join(f"\n  {name.replace('_', '-')}: {value}" for name, value in inputs.items())
    return f"uses: {action}\nwith:{given}"


def _run(*commands: str) -> str:
    return "run: |\n" + indent("\n".join(commands), "  ")


def _literal(text: str) -> str:
    if not text.isprintable() or "${{" in text:
        raise UsageError(f"a workflow cannot hold {text!r} as plain text")
    return text


class _Steps:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._findings = project.corpus / FINDINGS
        # Commands run in the project's root, while actions take paths from the repository's.
        relative = shlex.quote(_literal(os.path.relpath(self._findings, project.root)))
        self._list_committed = f"git ls-files -z -- {relative}"

    def path(self, *paths: Path) -> str:
        lines = (_literal(str(path.relative_to(self._project.repository))) for path in paths)
        return json.dumps("\n".join(lines), ensure_ascii=False)

    def set_up(self, **checkout: str) -> list[str]:
        project = self._project
        python = f'"{sys.version_info.major}.{sys.version_info.minor}"'
        steps = [
            _step(
                "Check out", _uses("actions/checkout@v6", persist_credentials="false", **checkout)
            ),
            _step("Set up Python", _uses("actions/setup-python@v6", python_version=python)),
        ]
        if commands := project.locked_commands() or project.install_commands():
            steps.append(_step("Install the project", _run(*commands)))
        name = (
            "Install fuzzbridge"
            if project.requirement
            else "Check that the project has installed fuzzbridge"
        )
        return [*steps, _step(name, _run(_literal(project.fuzzbridge_command())))]

    def restore(self, part: str) -> str:
        action = _uses(
            "actions/cache/restore@v5", **self._cache(part), restore_keys=f"fuzz-{part}-"
        )
        return _step(f"Restore the {part}", f"id: restore-{part}", action)

    def resume(self) -> list[str]:
        put_back = _run(f"{self._list_committed} | git checkout-index --force -z --stdin")
        return [
            self.restore(INPUTS),
            self.restore(FINDINGS),
            _step("Prefer committed findings to cached ones", put_back),
        ]

    def fuzz(self, minutes: int, options: str = "") -> str:
        # With exec, the signal of a cancelled job reaches fuzzbridge, which writes its reports.
        command = f"exec fuzzbridge run --time {minutes}m{options} {_REPORT_OPTIONS}"
        return _step("Fuzz", _run(f"mkdir -p {_REPORTS}", command))

    def upload_reports(self, suffix: str = "") -> str:
        paths = self.path(self._project.root / _REPORTS, self._findings)
        action = _uses(
            "actions/upload-artifact@v7",
            name=_REPORTS + suffix,
            path=paths,
            include_hidden_files="true",
        )
        return _step("Upload the reports and findings", action, condition="always()")

    def upload_corpus(self, suffix: str) -> str:
        action = _uses(
            "actions/upload-artifact@v7",
            name=f"fuzz-corpus{suffix}",
            path=self.path(self._project.corpus),
            include_hidden_files="true",
            retention_days="1",
            overwrite="true",
        )
        return _step("Upload the corpus", action, condition=_ONCE_RESTORED)

    def merge(self) -> list[str]:
        folder = self.path(self._project.root / "fuzz-shards")
        action = _uses("actions/download-artifact@v8", pattern="fuzz-corpus-*", path=folder)
        return [
            _step("Download the corpus of each shard", action),
            _step("Merge them", _run("fuzzbridge corpus merge fuzz-shards")),
        ]

    def save(self, condition: str) -> list[str]:
        # Else the cache would bring back a finding that a later commit deletes.
        forget = _run(f"{self._list_committed} | xargs -0 rm -f --")
        return [
            _step("Keep committed findings out of the cache", forget, condition=condition),
            *(
                _step(
                    f"Save the {part}",
                    _uses("actions/cache/save@v5", **self._cache(part)),
                    condition=condition,
                )
                for part in (FINDINGS, INPUTS)
            ),
        ]

    def _cache(self, part: str) -> dict[str, str]:
        # A cache entry cannot be replaced, so each run saves under a key of its own.
        key = f"fuzz-{part}-" + "${{ github.run_id }}-${{ github.run_attempt }}"
        return {"path": self.path(self._project.corpus / part), "key": key}
