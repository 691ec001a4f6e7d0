"""The step summary and the annotations of GitHub Actions."""

import re
from collections.abc import Iterator

from fuzzbridge.findings.results import FindingResult, RunResult
from fuzzbridge.findings.values.text import visible
from fuzzbridge.report import figures, findings
from fuzzbridge.report.escaping import elide, log_line

SUMMARY_BYTES = 1000 * 1000
"""GitHub drops a step's whole summary when it passes 1 MiB."""

_INLINE_CHARACTERS = 300
_ANNOTATION_CHARACTERS = 3000
_ANNOTATION_LEVELS = {"present": "warning", "known": "warning", "fixed": "notice"}
_MOST_SHOWN = 10
_LEFT_OUT = "\n**Some of this summary is left out for its size. The log has all of it.**\n"


def summary(result: RunResult) -> str:
    kept = []
    room = SUMMARY_BYTES - len(_LEFT_OUT)
    is_whole = True
    for block in _blocks(result):
        size = len(block.encode()) + 1
        if size <= room:
            kept.append(block + "\n")
            room -= size
        else:
            is_whole = False
    return "".join(kept) + ("" if is_whole else _LEFT_OUT)


def annotations(result: RunResult) -> str:
    """Workflow commands for standard output, gravest first: GitHub shows ten of each level."""
    lines = [_command("error", error, title="fuzzbridge") for error in figures.run_errors(result)]
    lines += (_finding_annotation(result, found) for found in findings.gravest_first(result))
    lines += [
        _command(
            "notice",
            "No input reached this line.",
            file=result.in_repository(each.file),
            line=str(each.line),
            title="fuzzbridge",
        )
        for each in (result.change.unreached[:_MOST_SHOWN] if result.change else ())
    ]
    lines += [
        _command(
            "error",
            "\n".join(figures.target_notes(result, target)) or "It was not fuzzed.",
            file=result.in_repository(findings.target_file(target.id)),
            title=f"unfuzzed: {target.id}",
        )
        for target in result.targets
        if target.status == "unfuzzed"
    ]
    return "".join(f"{line}\n" for line in lines)


def _finding_annotation(result: RunResult, found: FindingResult) -> str:
    finding = found.finding
    file, line = findings.source_position(finding)
    call = elide("\n".join(findings.shortened(findings.program(finding))), _ANNOTATION_CHARACTERS)
    parts = [findings.headline(finding.failure), call, *findings.remarks(found)]
    name = findings.failure_name(finding.failure)
    return _command(
        _ANNOTATION_LEVELS.get(found.status, "error"),
        "\n".join([*parts, *findings.replay_commands(found)[:1]]),
        file=result.in_repository(file),
        line=str(line),
        title=f"{findings.status_label(found)}: {name} in {finding.target}",
    )


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(
        f"{name}={_encoded(visible(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {listed}::{_encoded(message)}"


def _encoded(text: str) -> str:
    return "%0A".join(log_line(line).replace("%", "%25") for line in text.split("\n"))


def _blocks(result: RunResult) -> Iterator[str]:
    """Pieces that can each be left out without breaking the rest, the most needed first."""
    yield f"## fuzzbridge: {figures.verdict(result)}\n"
    yield f"{figures.totals(result)}.\n\n{figures.setup(result)}.\n"
    yield from map(_fenced, figures.run_errors(result))
    everything = findings.gravest_first(result)
    if everything:
        yield _row("status", "error", "target", "location") + "\n" + _row(*["---"] * 4)
    for found in everything:
        failure = found.finding.failure
        cells = findings.headline(failure), found.finding.target, failure.location
        yield _row(findings.status_label(found), *map(_inline, cells))
    for target in result.targets:
        if target.status == "unfuzzed":
            reason = _fenced("\n".join(figures.target_notes(result, target)))
            yield f"\n### Error, unfuzzed: {_inline(target.id)}\n\n{reason}"
    for found in everything:
        name = findings.failure_name(found.finding.failure)
        title = f"{_inline(name)} in {_inline(found.finding.target)}"
        text = _fenced(findings.as_text(found))
        if not found.fails_run:
            text = f"<details><summary>Details</summary>\n\n{text}\n</details>\n"
        yield f"\n### {findings.status_label(found).capitalize()}: {title}\n\n{text}"
    if result.change is not None:
        yield f"\n### Changed lines\n\n{figures.change_summary(result.change)}\n"
        if lines := figures.unreached_lines(result.change):
            yield _fenced("\n".join(findings.shortened("\n".join(lines))))
    yield _targets_table(result)
    yield from (f"- {_inline(remark)}" for remark in result.remarks)


def _targets_table(result: RunResult) -> str:
    rows = [
        _row("target", "status", *figures.COLUMNS, "notes"),
        _row("---", "---", *["---:"] * len(figures.COLUMNS), "---"),
    ]
    for target in result.targets:
        cells = (cell(target) for cell in figures.COLUMNS.values())
        notes = _inline(" ".join(figures.target_notes(result, target)))
        rows.append(_row(_inline(target.id), target.status, *cells, notes))
    return "\n### Targets\n\n" + "\n".join(rows) + "\n"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _inline(text: str) -> str:
    """A code span, the one place where GitHub makes no link, mention or emoji of text."""
    text = visible(elide(text, _INLINE_CHARACTERS))
    ticks = _ticks_around(text, 1)
    return f"{ticks} {text} {ticks}" if text else ""


def _fenced(text: str) -> str:
    ticks = _ticks_around(text, 3)
    return f"{ticks}text\n{text}\n{ticks}\n"


def _ticks_around(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
