"""Favours the inputs and the comparisons that are at the changed lines, or on the way there."""

from collections.abc import Iterable

from fuzzbridge.instrument.instrumenter import Instrumenter

_AT_THE_LINE, _IN_ITS_FUNCTION = 12.0, 4.0


class Steering:
    def __init__(self) -> None:
        self.counters: dict[int, float] = {}
        self.sites: dict[int, float] = {}
        """How much each is favoured, where that is more than 1."""

    def follow(self, instrumenter: Instrumenter) -> None:
        """Call it when more code has been instrumented."""
        for file in filter(None, instrumenter.files.values()):
            if not (aims := dict(file.aims())):
                continue
            units = [unit for unit in file.units.values() if not unit.counters.isdisjoint(aims)]
            self.counters |= {at: _IN_ITS_FUNCTION for unit in units for at in unit.counters}
            self.counters |= dict.fromkeys(aims, _AT_THE_LINE)
            lines = {line: _IN_ITS_FUNCTION for unit in units for line in unit.lines}
            lines |= dict.fromkeys(aims.values(), _AT_THE_LINE)
            sites = file.compiled.site_lines.items()
            self.sites |= {site: lines[line] for site, line in sites if line in lines}

    def favour(self, counters: Iterable[int]) -> float:
        """For an input that reaches these."""
        return max(map(self.counters.__getitem__, self.counters.keys() & counters), default=1.0)
