"""Where a project lies in its repository, and how a CI job installs it and fuzzbridge."""

import json
import re
import shlex
import tomllib
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from fuzzbridge.errors import UsageError
from fuzzbridge.store.root import repository_of
from fuzzbridge.store.settings import load_settings

_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENT_FILES = (
    "requirements.txt",
    *(f"requirements-{group}.txt" for group in _TEST_GROUPS),
    *(f"{group}-requirements.txt" for group in _TEST_GROUPS),
)
_BY_NAME = re.compile(r"fuzzbridge\s*(\[[^]]*\])?\s*([<>=!~;(].*)?", re.IGNORECASE)
ADVICE = (
    "Add it to the project's test dependencies by its URL, as 'fuzzbridge @ git+URL@TAG', or give "
    "that to init with --force --install. The bare name is not ours on PyPI or any index."
)
_OWN_ENVIRONMENT = [
    'python3 -m venv "$RUNNER_TEMP/venv"',
    'source "$RUNNER_TEMP/venv/bin/activate"',
    'echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"',
]
_MISSING = f"fuzzbridge is not installed. {ADVICE}"


@dataclass(frozen=True)
class Project:
    root: Path
    repository: Path
    corpus: Path
    pip_arguments: list[str]
    """What installs the project and the dependencies of its tests."""
    requirement: str | None
    """What installs fuzzbridge, unless the project's own dependencies do."""

    locked_install: list[str]
    """The command of uv or Poetry, if one of them manages the project."""

    def locked_commands(self) -> list[str]:
        if not self.locked_install:
            return []
        return [*_OWN_ENVIRONMENT, shlex.join(["pipx", "run", *self.locked_install])]

    def install_commands(self) -> list[str]:
        if not self.pip_arguments:
            return []
        # pip has known dependency groups only since 25.1.
        upgrade = [_pip_install("--upgrade", "pip")] if "--group" in self.pip_arguments else []
        return [*upgrade, _pip_install(*self.pip_arguments)]

    def fuzzbridge_command(self) -> str:
        if self.requirement:
            return _pip_install(self.requirement)
        return f"command -v fuzzbridge || {{ echo {shlex.quote(_MISSING)} >&2; exit 1; }}"


def inspect_project(root: Path, requirement: str | None) -> Project:
    if requirement is None:
        requirement = recorded_origin(distribution("fuzzbridge").read_text("direct_url.json"))
    elif not requirement.strip() or _BY_NAME.fullmatch(requirement.strip()):
        raise UsageError(
            "--install needs a URL or a path, such as 'fuzzbridge @ git+https://HOST/PATH@TAG':"
            " fuzzbridge is not on PyPI, so its bare name could install someone else's code"
        )
    repository, corpus = repository_of(root), load_settings(root).corpus.resolve()
    path = root / "pyproject.toml"
    pyproject = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    locked = _locked_install(root, repository, pyproject)
    return Project(root, repository, corpus, _pip_arguments(root, pyproject), requirement, locked)


def recorded_origin(direct_url: str | None) -> str | None:
    """The requirement for the installed commit, if it came from a remote repository."""
    record = json.loads(direct_url or "{}")
    vcs = record.get("vcs_info")
    if not vcs or record["url"].startswith("file:"):
        return None
    folder = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
    return f"fuzzbridge @ {vcs['vcs']}+{record['url']}@{vcs['commit_id']}{folder}"


def _pip_install(*arguments: str) -> str:
    return shlex.join(["python3", "-m", "pip", "install", *arguments])


def _for_tests(flag: str, *tables: dict[str, Any]) -> list[str]:
    names = (name for name in _TEST_GROUPS if any(name in table for table in tables))
    return [word for name in names for word in (flag, name)]


def _locked_install(root: Path, repository: Path, pyproject: dict[str, Any]) -> list[str]:
    extras = pyproject.get("project", {}).get("optional-dependencies", {})
    groups, poetry = pyproject.get("dependency-groups", {}), pyproject.get("tool", {}).get("poetry")
    # The members of a workspace share the lock file at its top.
    above = (folder for folder in (root, *root.parents) if folder.is_relative_to(repository))
    if any((folder / "uv.lock").is_file() for folder in above):
        chosen = _for_tests("--extra", extras) + _for_tests("--group", groups)
        # Without --inexact it would remove the pip that installs fuzzbridge.
        return ["uv", "sync", "--frozen", "--active", "--inexact", *chosen]
    if poetry is None and not (root / "poetry.lock").is_file():
        return []
    chosen = _for_tests("--extras", extras, (poetry or {}).get("extras", {}))
    return [
        "poetry",
        "install",
        *chosen,
        *_for_tests("--with", groups, (poetry or {}).get("group", {})),
    ]


def _pip_arguments(root: Path, pyproject: dict[str, Any]) -> list[str]:
    arguments = []
    if pyproject.keys() & {"project", "build-system"} or (root / "setup.py").is_file():
        extras = pyproject.get("project", {}).get("optional-dependencies", {})
        extra = next((f"[{group}]" for group in _TEST_GROUPS if group in extras), "")
        # Editable, so that findings point into the repository's files.
        arguments += ["--editable", f".{extra}"]
    arguments += _for_tests("--group", pyproject.get("dependency-groups", {}))
    for name in _REQUIREMENT_FILES:
        if (root / name).is_file():
            arguments += ["--requirement", name]
    return arguments
