"""What a run prints: its progress, and the final report."""

import math
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TextIO, TypeAlias

import click

from fuzzbridge.findings.results import FindingResult, RunResult, TargetResult
from fuzzbridge.report import figures, findings, summary
from fuzzbridge.report.escaping import log_line

if TYPE_CHECKING:
    from fuzzbridge.report.live import LiveTable

Line: TypeAlias = tuple[str, str | None]
"""Text and its colour."""

_REDRAW_SECONDS = 0.25
_PROGRESS_SECONDS = 10.0
_SHRINKING_SECONDS = 2.0
_SHRINKING_SHOWN = 3
_FINDING_LINES = 60
"""A finding that does not fit in what is left of these gets only its title and its command."""
_MOST_NAMED, _MOST_ROWS = 3, 15
_STATUS_COLOURS = {
    "new": "red",
    "failing": "red",
    "stale": "yellow",
    "present": "cyan",
    "known": "cyan",
    "fixed": "green",
}
_SECTION_COLOURS = {"error": "red", "replay": "cyan"}


class Display:
    """The `Reporter` for a terminal or a log."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._live: LiveTable | None = None
        self._next_redraw = 0.0
        self._last_progress = 0.0
        self._last_shrinking: list[str] = []

    def begin(self, result: RunResult) -> None:
        self._result = result
        _write(self._stream, [(f"fuzzbridge: {figures.setup(self._result)}", None)])
        if _is_terminal(self._stream):
            from fuzzbridge.report.live import LiveTable  # A log need not pay for importing rich.

            self._live = LiveTable(self._stream, self._result)
        self._last_progress = self._result.seconds

    def end(self) -> None:
        if self._live:
            self._live.close()
            self._live = None

    def progress(self) -> None:
        if self._result.seconds >= self._next_redraw:
            (self._live.redraw if self._live else self._log_progress)()
            self._next_redraw = self._result.seconds + _REDRAW_SECONDS

    def finding(self, target: TargetResult, found: FindingResult) -> None:
        failure = found.finding.failure
        place = f" at {failure.location}" if failure.location else ""
        line = f"{target.id}: {findings.failure_name(failure)}{place}, saved as {found.file}"
        if self._live:
            self._live.print_above(_writable(self._stream, f"Found in {line}"))
        else:
            _write(self._stream, [(f"{self._clock()} Found in {line}", None)])

    def _clock(self) -> str:
        return f"[{figures.duration(self._result.seconds):>6}]"

    def _log_progress(self) -> None:
        result = self._result
        waited = result.seconds - self._last_progress
        # The gap grows with the run, so that a night's log stays short.
        if waited < _SHRINKING_SECONDS * max(1, result.seconds / 600):
            return
        shrinking = [
            f"{target.id} {target.activity}"
            for target in result.targets
            if target.activity.startswith("shrinking")
        ][:_SHRINKING_SHOWN]
        is_due = waited >= min(max(_PROGRESS_SECONDS, result.seconds / 10), 300)
        if not is_due and shrinking in ([], self._last_shrinking):
            return
        self._last_progress, self._last_shrinking = result.seconds, shrinking
        executions = figures.total_executions(result)
        progress = (
            f"{self._clock()} {figures.counted(executions, 'execution')} "
            f"({figures.speed(executions / (result.seconds or math.inf))}/s), "
            f"coverage {sum(target.coverage for target in result.targets):,}, "
            f"corpus {sum(target.corpus for target in result.targets):,}, "
            f"{figures.findings_tally(result)}"
        )
        _write(self._stream, [("; ".join([progress, *shrinking]), None)])


def print_report(stream: TextIO, result: RunResult) -> None:
    _write(stream, _report_lines(result))


def print_finding(stream: TextIO, found: FindingResult, label: str = "") -> None:
    """`label` stands in for the status of a finding that was not run."""
    _write(stream, _finding_lines(found, label))


def print_block(stream: TextIO, title: str, text: str) -> None:
    if text:
        lines = _indented(findings.shortened(text))
        _write(stream, [("", None), (f"{title}:", None), *lines])


def _report_lines(result: RunResult) -> Iterator[Line]:
    groups = summary.by_cause(findings.gravest_first(result))
    room = _FINDING_LINES
    for first, *others in groups:
        lines = [*_compact_lines(first)]
        if not first.fails_run or len(lines) > room:
            lines = [*_brief_lines(first)]
        named = [f"Also in {found.finding.target}" for found in others]
        lines += _indented(summary.capped(named, _MOST_NAMED, "targets"))
        room -= len(lines)
        yield from (("", None), *lines)
    yield from _fuzzed_lines(result)
    for status, colour in (("skipped", "yellow"), ("waited", "yellow"), ("unfuzzed", "red")):
        reasons: dict[tuple[str, ...], list[str]] = {}
        for target in (target for target in result.targets if target.status == status):
            notes = tuple(figures.target_notes(result, target))
            reasons.setdefault(notes, []).append(f"{status.upper()}: {target.id}")
        for notes, titles in reasons.items():
            yield "", None
            yield from ((line, colour) for line in summary.capped(titles, _MOST_NAMED, "targets"))
            yield from _indented(notes)
    yield "", None
    if result.change is not None:
        yield figures.change_summary(result.change), None
        unreached = figures.unreached_lines(result.change)
        yield from _indented(
            summary.capped(unreached, _MOST_ROWS, "lines, which --html and --json list"), "yellow"
        )
    for remark in result.remarks:
        yield from ((line, "yellow") for line in findings.shortened(f"Note: {remark}"))
    for error in figures.run_errors(result):
        yield from ((line, "red") for line in error.split("\n"))
    ending = f"{figures.verdict(result)}: {figures.totals(result)}; seed {result.seed}"
    yield ending, "red" if result.exit_status else "green"


def _title(found: FindingResult, label: str = "") -> Line:
    failure = found.finding.failure
    place = f" at {failure.location}" if failure.location else ""
    what = f"{findings.failure_name(failure)}{place} in {found.finding.target}"
    label = label or findings.status_label(found)
    return f"{label.upper()}: {what}", _STATUS_COLOURS[found.status]


def _brief_lines(found: FindingResult) -> Iterator[Line]:
    yield _title(found)
    yield from _indented([] if found.status in ("new", "failing") else findings.remarks(found))
    yield from _indented([summary.command(found)], "cyan")


def _compact_lines(found: FindingResult) -> Iterator[Line]:
    yield _title(found)
    for part in summary.sections(found):
        yield from _indented(part.lines, _SECTION_COLOURS.get(part.role))


def _finding_lines(found: FindingResult, label: str = "") -> Iterator[Line]:
    yield _title(found, label)
    parts = findings.sections(found)
    yield from _section_lines(parts)
    for title, variant in findings.numbered_variants(found):
        yield "", None
        yield f"  {title}:", _STATUS_COLOURS[variant.status]
        own = findings.sections(variant)
        yield from _section_lines(p for p in own if p.role != "traceback" or p not in parts)


def _section_lines(parts: Iterable[findings.Section]) -> Iterator[Line]:
    for part in parts:
        if part.role in ("call", "traceback", "cause", "explanation", "remarks"):
            yield "", None
        if part.role == "replay":
            yield "    To reproduce:", None
        yield from _indented(part.lines, _SECTION_COLOURS.get(part.role))


def _fuzzed_lines(result: RunResult) -> Iterator[Line]:
    targets = [target for target in result.targets if target.status == "fuzzed"]
    if not targets:
        return
    hidden = len(targets) - _MOST_ROWS
    if hidden > 1:
        targets = sorted(targets, key=lambda t: (not t.remarks, not t.findings))[:_MOST_ROWS]
    rows = [[cell(target) for cell in figures.COLUMNS.values()] for target in targets]
    widths = [max(map(len, column)) for column in zip(figures.COLUMNS, *rows, strict=True)]
    yield "", None
    yield "  ".join([*map(str.rjust, figures.COLUMNS, widths), "target"]), None
    for target, row in zip(targets, rows, strict=True):
        yield "  ".join([*map(str.rjust, row, widths), target.id]), None
        notes = figures.target_notes(result, target)
        yield from _indented(
            notes if hidden <= 1 else findings.shortened("\n".join(target.remarks))
        )
    if hidden > 1:
        yield f"... and {hidden:,} more targets, which --html and --json list", None


def _indented(lines: Iterable[str], colour: str | None = None) -> Iterator[Line]:
    return ((f"    {line}", colour) for line in lines)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


def _writable(stream: TextIO, text: str) -> str:
    encoding = stream.encoding or "utf-8"
    return log_line(text).encode(encoding, "backslashreplace").decode(encoding)


def _write(stream: TextIO, lines: Iterable[Line]) -> None:
    in_colour = _is_terminal(stream) and not os.environ.get("NO_COLOR")
    for text, colour in lines:
        line = _writable(stream, text)
        stream.write((click.style(line, fg=colour) if in_colour and colour else line) + "\n")
    stream.flush()
