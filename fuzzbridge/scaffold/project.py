"""Where a project lies in its repository, and how a CI job installs it and fuzzbridge."""

import json
import re
import shlex
import tomllib
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from fuzzbridge.errors import UsageError
from fuzzbridge.store.settings import load_settings

_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENT_FILES = (
    "requirements.txt",
    *(f"requirements-{group}.txt" for group in _TEST_GROUPS),
    *(f"{group}-requirements.txt" for group in _TEST_GROUPS),
)
_BY_NAME = re.compile(r"fuzzbridge\s*(\[[^]]*\])?\s*([<>=!~;(].*)?", re.IGNORECASE)
_MISSING = (
    "fuzzbridge is not installed. Add it to the test dependencies of the project, "
    "or run: fuzzbridge init --force --install REQUIREMENT"
)


@dataclass(frozen=True)
class Project:
    root: Path
    repository: Path
    corpus: Path
    pip_arguments: list[str]
    """What installs the project and the dependencies of its tests."""
    requirement: str | None
    """What installs fuzzbridge, unless the project's own dependencies do."""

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
    repository = next((path for path in (root, *root.parents) if (path / ".git").exists()), root)
    corpus = load_settings(root).corpus.resolve()
    return Project(root, repository, corpus, _pip_arguments(root), requirement)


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


def _pip_arguments(root: Path) -> list[str]:
    path = root / "pyproject.toml"
    pyproject = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    arguments = []
    if pyproject.keys() & {"project", "build-system"} or (root / "setup.py").is_file():
        extras = pyproject.get("project", {}).get("optional-dependencies", {})
        extra = next((f"[{group}]" for group in _TEST_GROUPS if group in extras), "")
        # Editable, so that findings point into the repository's files.
        arguments += ["--editable", f".{extra}"]
    for group in _TEST_GROUPS:
        if group in pyproject.get("dependency-groups", {}):
            arguments += ["--group", group]
    for name in _REQUIREMENT_FILES:
        if (root / name).is_file():
            arguments += ["--requirement", name]
    return arguments
