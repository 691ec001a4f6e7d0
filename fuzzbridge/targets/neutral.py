"""Overrides whatever in a project's pytest configuration is meant for an ordinary test run."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

ARGUMENTS = (
    "--capture=no",
    "--continue-on-collection-errors",
    "--maxfail=0",
    "--no-header",
    "--tb=short",
    # Hypothesis and fuzzbridge are imported before pytest loads them as plugins.
    "-Wignore:Module already imported:pytest.PytestAssertRewriteWarning",
    # We may be the first to make that folder, in a project that forbids warnings.
    "-Wignore:Skipping collection of '.hypothesis':UserWarning",
)
"""These come after the project's addopts, and so win."""

# Options of pytest and its plugins that would hand the run to others, select by the last run,
# or overwrite the project's reports.
_OPTIONS = {
    "numprocesses": 0,
    "dist": "no",
    "looponfail": False,
    "forked": False,
    "no_cov": True,
    "cov_source": [],
    "xmlpath": None,
    "htmlpath": None,
    "report_log": None,
    "json_report": False,
    "log_file": os.devnull,
    "lf": False,
    "failedfirst": False,
    "stepwise": False,
    "usepdb": False,
    "trace": False,
    "doctestmodules": False,
    "doctestglob": ["/"],
    "reruns": 0,
    "randomly_reorganize": False,
    "collectonly": False,
    "setuponly": False,
    "setupplan": False,
    "fuzz": False,
    "fuzz_time": None,
    "fuzz_corpus": False,
    "fuzz_findings": False,
}


class Neutralizer:
    """A pytest plugin. pytest's cache and temporary folders go into `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Iterator[None]:
        _override(early_config.known_args_namespace)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        _override(config.option)
        config.option.basetemp = self._scratch / "tmp"
        # --override-ini would be an error under --strict-config, if the key's plugin is off.
        config._inicache.update(cache_dir=str(self._scratch / "cache"), faulthandler_timeout=0)
        return (yield)


def _override(options: Any) -> None:
    vars(options).update({key: value for key, value in _OPTIONS.items() if hasattr(options, key)})
