"""How every report words a finding. All text from here is printable and of bounded length."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath
from typing import Literal

from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Failure, Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import FindingResult, FindingStatus, RunResult
from fuzzbridge.findings.stacks import is_in_project
from fuzzbridge.findings.values.text import render_call, visible
from fuzzbridge.report import commands
from fuzzbridge.report.escaping import elide, visible_lines

STATUS_NAMES: dict[FindingStatus, str] = {
    "new": "new",
    "failing": "still failing",
    "stale": "stale",
    "present": "already present",
    "known": "known",
    "fixed": "fixed",
}
"""Gravest first."""

_LINE_CHARACTERS = 1200
_SECTION_LINES = 120
_HEADLINE_CHARACTERS = 160


@dataclass(frozen=True)
class Section:
    role: Literal[
        "call", "notes", "traceback", "error", "cause", "explanation", "remarks", "replay"
    ]
    lines: list[str]


def gravest_first(result: RunResult) -> list[FindingResult]:
    order = list(STATUS_NAMES)
    everything = (found for target in result.targets for found in target.findings)
    return sorted(everything, key=lambda found: order.index(found.status))


def is_flaky(found: FindingResult) -> bool:
    return found.finding.confirmed is False


def status_label(found: FindingResult) -> str:
    name = STATUS_NAMES[found.status]
    if is_flaky(found):
        return f"{name}, flaky"
    if found.finding.confirmed is None and found.status in ("new", "failing"):
        return f"{name}, unconfirmed"
    return name


def failure_name(failure: Failure) -> str:
    return visible(f"{failure.type} ({failure.label})" if failure.label else failure.type)


def headline(failure: Failure) -> str:
    """The error's name and the start of its message."""
    first_line = failure.message.strip().partition("\n")[0]
    text = _with_message(failure, visible(elide(first_line, _HEADLINE_CHARACTERS)))
    if (cause := failure.cause) is None:
        return text
    place = f" at {cause.location}" * bool(cause.location)
    return f"{text} (caused by {failure_name(cause)}{visible(place)})"


def source_position(finding: Finding) -> tuple[str, int]:
    """The nearest place to the failure that lies in the project, as a file and a line."""
    file, _, line = finding.failure.location.rpartition(":")
    places = [(file, int(line))] if line.isdecimal() else []
    places += [(frame.file, frame.line) for frame in reversed(finding.failure.frames)]
    for file, number in places:
        if is_in_project(file):
            return file, max(number, 1)
    return target_file(finding.target), 1


def target_file(target_id: str) -> str:
    return TargetId.parse(target_id).path


def program(finding: Finding) -> str:
    """The failing call in full, neither escaped nor shortened."""
    target = TargetId.parse(finding.target)
    if finding.explicit:
        return f"{target.function}(...)  # with the values of its own @example"
    calls = [
        _call(each.target, each.call, each.choices) + f"  # {each.times:,} times" * (each.times > 1)
        for each in finding.history
    ]
    return "\n".join([*calls, _call(finding.target, finding.call, [])])


def _call(target_id: str, call: Call, choices: list[Choice]) -> str:
    target = TargetId.parse(target_id)
    name = target.function or PurePosixPath(target.path).stem
    # Of a long history, only some values are recorded.
    return f"{name}(...)" if choices and call == Call() else render_call(name, call)


def sections(found: FindingResult) -> list[Section]:
    finding = found.finding
    failure = finding.failure
    parts = [
        Section("call", shortened(program(finding))),
        Section("notes", shortened("\n".join(f"note: {note}" for note in finding.call.notes))),
        Section("traceback", shortened("\n".join(_traceback(failure)))),
        Section("error", shortened(_with_message(failure, failure.message))),
        Section("cause", shortened("\n".join(_cause(failure.cause)))),
        Section("explanation", shortened("\n".join(finding.explanation))),
        Section("remarks", remarks(found)),
        Section("replay", replay_commands(found)),
    ]
    return [part for part in parts if part.lines]


def variant_title(number: int, variant: FindingResult) -> str:
    return f"Variant {number} ({status_label(variant)})"


def numbered_variants(found: FindingResult) -> list[tuple[str, FindingResult]]:
    return [(variant_title(at, variant), variant) for at, variant in enumerate(found.variants, 2)]


def as_text(found: FindingResult) -> str:
    """The whole finding with its variants, for formats that take a block of text."""
    blocks = ["\n".join(part.lines) for part in sections(found)]
    blocks += [f"{title}:\n{as_text(variant)}" for title, variant in numbered_variants(found)]
    return "\n\n".join(blocks)


def replay_commands(found: FindingResult) -> list[str]:
    by_file = [commands.replay_file(found.file)] if found.file else []
    # A stale finding's choices no longer give its value, so they would replay something else.
    by_input = None if found.status == "stale" else commands.replay_input(found.finding)
    return [*by_file, by_input] if by_input else by_file


def remarks(found: FindingResult) -> list[str]:
    finding = found.finding
    sentences = []
    if found.status == "new" and found.first_seen:
        seen = found.first_seen
        sentences.append(f"Found at execution {seen.execution:,}, after {seen.seconds:.1f}s.")
    elif found.status == "stale":
        why = "" if found.remark else "The strategy no longer makes this value. "
        advice = "Remove the file, or mark the finding known."
        sentences.append(why + (advice if found.file else "Remove the test, or export it again."))
    elif found.status == "known":
        sentences.append(f"Marked as known: {finding.known or 'no reason was given'}")
    elif found.status == "fixed":
        sentences.append("This input passes now.")
    if finding.history:
        count = sum(each.times for each in finding.history)
        sentences.append(
            f"It fails only after {count:,} earlier input{'s' * (count > 1)}, in one process."
        )
    if finding.failure.late:
        sentences.append("It fails when its class, its module or the session is torn down.")
    elif finding.failure.stage == "test":
        sentences.append("pytest reports it as the test ends: from a thread, or a tear-down.")
    if finding.rate and finding.confirmed:
        failures, tries = finding.rate
        sentences.append(
            f"Intermittent: it fails {failures:,} time{'s' * (failures > 1)} in {tries:,}."
        )
    if is_flaky(found):
        sentences.append("Flaky: it did not fail again in a fresh process.")
    elif found.status in ("new", "failing"):
        if finding.confirmed is None:
            sentences += [] if found.remark else ["The run ended before it could be confirmed."]
        elif not finding.shrunk:
            sentences.append("Not fully shrunk.")
    has_values = finding.call != Call() or finding.explicit
    if finding.confirmed and finding.failure.kind == "exception" and not has_values:
        sentences.append("It failed before the test had any values, as when a strategy raises.")
    if found.remark:
        sentences.append(found.remark)
    return shortened("\n".join(sentences))


def shortened(text: str) -> list[str]:
    """Printable lines, with the middle taken out of long lines and of long runs of lines."""
    lines = text.rstrip("\n").split("\n") if text else []
    hidden = len(lines) - _SECTION_LINES
    if hidden > 1:
        half = _SECTION_LINES // 2
        lines[half:-half] = [f"<... {hidden:,} lines ...>"]
    return [visible(elide(line, _LINE_CHARACTERS)) for line in lines]


def _with_message(failure: Failure, message: str) -> str:
    return f"{failure_name(failure)}: {message}" if message else failure_name(failure)


def _cause(cause: Failure | None) -> list[str]:
    if cause is None:
        return []
    return ["Caused by:", *_traceback(cause)[1:], _with_message(cause, cause.message)]


def _traceback(failure: Failure) -> list[str]:
    lines = ["Traceback (most recent call last):"] if failure.frames else []
    for frame, repeats in groupby(failure.frames):
        lines.append(visible(f'  File "{frame.file}", line {frame.line}, in {frame.function}'))
        if frame.code:
            lines += [f"    {line}" for line in visible_lines(frame.code.strip())]
        count = len(list(repeats))
        if count > 1:
            lines.append(f"  [{count:,} times in a row]")
    return lines
