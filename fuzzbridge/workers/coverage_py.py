"""coverage.py under the project's own configuration, for workers and the coordinator alike."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from coverage import Coverage
from coverage.exceptions import CoverageException, CoverageWarning

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.origins import OWN_FOLDER


@contextlib.contextmanager
def as_configured(root: Path) -> Iterator[None]:
    """coverage.py reads its configuration, and the paths in it, from the working directory."""
    try:
        with (
            contextlib.chdir(root),
            warnings.catch_warnings(action="ignore", category=CoverageWarning),
        ):
            yield
    except CoverageException as error:
        raise UsageError(f"coverage.py: {error}") from error


def configured(sources: Sequence[str]) -> Coverage:
    coverage = Coverage(data_file=None, branch=True, source=list(sources) or None)
    if getattr(coverage.config, "patch", None):
        # Each would have another process write a data file that nothing reads.
        coverage.set_option("run:patch", [])
    if not (coverage.config.source or coverage.config.source_pkgs):
        coverage.set_option("run:omit", [*coverage.config.run_omit, f"{OWN_FOLDER}*"])
    return coverage


def start(root: Path, sources: Sequence[str]) -> Coverage:
    with as_configured(root):
        coverage = configured(sources)
        coverage.start()
    return coverage
