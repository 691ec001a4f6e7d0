"""The table that a terminal shows while a run goes on."""

from typing import TextIO

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.live import Live
from rich.text import Text

from fuzzbridge.findings.results import RunResult, TargetResult
from fuzzbridge.findings.values.text import visible
from fuzzbridge.report import figures

_GAP = "  "
_LEAST_NAME_WIDTH = 20
_DROPPED_FIRST = ("executions", "corpus", "rejected", "no gain", "activity", "coverage", "exec/s")
_OTHER_LINES = 5
"""The status line, the headings, the count of hidden targets, and room for the lines around."""


class LiveTable:
    def __init__(self, stream: TextIO, result: RunResult) -> None:
        self._result = result
        self._console = Console(file=stream, force_terminal=True, force_interactive=True)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            vertical_overflow="crop",
        )
        self._live.start()

    def redraw(self) -> None:
        self._live.update(frame(self._result, *self._console.size), refresh=True)

    def print_above(self, line: str) -> None:
        self._console.print(Text(line, style="red"), soft_wrap=True)

    def close(self) -> None:
        self._live.stop()


def frame(result: RunResult, width: int, height: int) -> Text:
    """Laid out here, since rich's tables cost more than a busy supervisor can spare."""
    shown = _most_telling(result.targets, max(height - _OTHER_LINES, 1))
    columns = {
        name: [name, *(cell(target) if target.attempts else "" for target in shown)]
        for name, cell in figures.COLUMNS.items()
    }
    columns["findings"] = ["findings", *(str(figures.open_findings(t)) for t in shown)]
    columns["activity"] = ["", *map(figures.activity, shown)]
    widths = {name: max(map(len, cells)) + len(_GAP) for name, cells in columns.items()}
    for name in _DROPPED_FIRST:
        if width - sum(widths.values()) < _LEAST_NAME_WIDTH:
            del widths[name]
    names = ["target", *(visible(target.id) for target in shown)]
    name_width = max(min(width - sum(widths.values()), max(map(cell_len, names))), 4)

    lines = [Text(figures.progress(result), style="bold")]
    for row, style in enumerate(["dim", *map(_style, shown)]):
        cells = (
            _GAP + columns[name][row] if name == "activity" else columns[name][row].rjust(size)
            for name, size in widths.items()
        )
        lines.append(Text(_fit_end(names[row], name_width) + "".join(cells), style=style))
    if hidden := len(result.targets) - len(shown):
        lines.append(Text(f"and {figures.counted(hidden, 'more target')}", style="dim"))
    return Text("\n", no_wrap=True, overflow="crop").join(lines)


def _most_telling(targets: list[TargetResult], room: int) -> list[TargetResult]:
    """Those at work, then those with findings or faults; in their own order, so rows stay put."""

    def rank(at: int) -> tuple[bool, ...]:
        target = targets[at]
        return (
            not target.activity,
            not target.findings,
            not figures.is_faulty(target),
            not target.attempts,
        )

    return [targets[at] for at in sorted(sorted(range(len(targets)), key=rank)[:room])]


def _style(target: TargetResult) -> str:
    if any(found.fails_run for found in target.findings):
        return "red"
    if figures.is_faulty(target):
        return "yellow"
    return "green" if target.activity else ""


def _fit_end(name: str, width: int) -> str:
    """Keeps the end of an id, which is where tests differ."""
    if cell_len(name) > width:
        name = "..." + set_cell_size(name[::-1], width - 3)[::-1]
    return set_cell_size(name, width)
