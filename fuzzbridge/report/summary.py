"""Findings as the end of a run gives them: grouped by their cause, and cut to a few lines."""

import os
from dataclasses import replace

from fuzzbridge.findings.results import FindingResult
from fuzzbridge.report import commands, findings
from fuzzbridge.report.escaping import elide
from fuzzbridge.report.findings import Section

_WIDTH = 160
_MOST_LINES = {"call": 10, "notes": 3, "traceback": 7, "error": 5, "cause": 6}
_LONGEST_COMMAND = 1000


def by_cause(everything: list[FindingResult]) -> list[list[FindingResult]]:
    groups: dict[object, list[FindingResult]] = {}
    for found in everything:
        failure, own_file = found.finding.failure, findings.target_file(found.finding.target)
        # Each test reaches a bug from a line of its own, which may be part of the identity.
        site = [frame for frame in failure.site if frame.file != own_file]
        place = (failure.type, failure.label, *site, failure.cause and failure.cause.location)
        is_shared = site and failure.site[0] in site
        key = (findings.status_label(found), place if is_shared else failure.identity)
        if any(other.finding.target == found.finding.target for other in groups.get(key, ())):
            groups[id(found)] = [found]
        else:
            groups.setdefault(key, []).append(found)
    return list(groups.values())


def command(found: FindingResult) -> str:
    """The reader of a CI log does not have the file."""
    options = findings.replay_commands(found) or ["It has no file and no command."]
    return (
        options[-1] if os.environ.get("CI") and len(options[-1]) < _LONGEST_COMMAND else options[0]
    )


def sections(found: FindingResult) -> list[Section]:
    whole = [part for part in findings.sections(found) if part.role != "replay"]
    parts = [replace(part, lines=_cut(part)) for part in whole]
    lines = [
        elide(f"{title}: {' '.join(findings.program(variant.finding).split())}", _WIDTH)
        for title, variant in findings.numbered_variants(found)
    ]
    if (parts != whole or found.variants) and found.file:
        lines.append(
            f"For all of it: {commands.show_files([f.file for f in (found, *found.variants)])}"
        )
    return [*parts, Section("remarks", lines), Section("replay", [command(found)])]


def capped(lines: list[str], most: int, noun: str) -> list[str]:
    hidden = len(lines) - most
    return [*lines[:most], f"... and {hidden:,} more {noun}"] if hidden > 1 else lines


def _cut(part: Section) -> list[str]:
    lines, most = part.lines, _MOST_LINES.get(part.role)
    if most is None:
        return lines
    if len(lines) > most + 1:
        # A stack matters most at its end.
        head = 1 if part.role in ("traceback", "cause") else most - 2
        lines = [*lines[:head], "  ...", *lines[head - most :]]
    return [elide(line, _WIDTH) for line in lines]
