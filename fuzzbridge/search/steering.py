"""Favours the project's own comparisons, and whatever is at the changed lines or on the way."""

from collections.abc import Iterable
from pathlib import Path

from fuzzbridge.findings.stacks import is_in_project, shown_name
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.instrument.units import File

_AT_THE_LINE, _IN_ITS_FUNCTION = 12.0, 4.0
_IN_THE_TEST, _IN_A_LIBRARY = 3.0, 0.25


class Steering:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.counters: dict[int, float] = {}
        self.sites: dict[int, float] = {}
        """How much each is favoured, where that is more than 1."""
        self.ranks: dict[int, float] = {}
        """How much each site matters, by whose code it is in."""
        self._ranked: set[File] = set()

    def follow(self, instrumenter: Instrumenter) -> None:
        """Call it when more code has been instrumented."""
        for file in filter(None, instrumenter.files.values()):
            if file not in self._ranked:
                self._ranked.add(file)
                rank = _IN_THE_TEST if file.name == instrumenter.test_file else self._rank(file)
                self.ranks |= dict.fromkeys(file.compiled.site_lines, rank)
            if aims := dict(file.aims()):
                self._aim(file, aims)

    def favour(self, counters: Iterable[int]) -> float:
        """For an input that reaches these."""
        return max(map(self.counters.__getitem__, self.counters.keys() & counters), default=1.0)

    def _rank(self, file: File) -> float:
        return 1.0 if is_in_project(shown_name(file.name, self._root)) else _IN_A_LIBRARY

    def _aim(self, file: File, aims: dict[int, int]) -> None:
        units = [unit for unit in file.units.values() if not unit.counters.isdisjoint(aims)]
        self.counters |= {at: _IN_ITS_FUNCTION for unit in units for at in unit.counters}
        self.counters |= dict.fromkeys(aims, _AT_THE_LINE)
        lines = {line: _IN_ITS_FUNCTION for unit in units for line in unit.lines}
        lines |= dict.fromkeys(aims.values(), _AT_THE_LINE)
        sites = file.compiled.site_lines.items()
        self.sites |= {site: lines[line] for site, line in sites if line in lines}
