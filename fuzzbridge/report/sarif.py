"""SARIF 2.1.0, for code scanning services and editors."""

import hashlib
import json
from importlib.metadata import version
from typing import Any, TypeAlias
from urllib.parse import quote

from fuzzbridge.findings.finding import Failure, Finding, Frame
from fuzzbridge.findings.results import FindingResult, RunResult
from fuzzbridge.findings.values.text import visible
from fuzzbridge.report import figures, findings

Json: TypeAlias = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_STATES: dict[str, Json] = {
    "new": {"baselineState": "new", "level": "error"},
    "failing": {"baselineState": "unchanged", "level": "error"},
    "stale": {"baselineState": "updated", "level": "error"},
    "present": {"baselineState": "unchanged", "level": "warning"},
    "known": {"baselineState": "unchanged", "level": "note"},
    "fixed": {"baselineState": "absent", "level": "none", "kind": "pass"},
}
_CAUSES = {
    "exception": "fail with",
    "timeout": "run past its time limit:",
    "memory": "run past its memory limit:",
    "crash": "end its process:",
}
_INNERMOST_FRAMES = 100


def render(result: RunResult) -> str:
    everything = findings.gravest_first(result)
    rules = {rule["id"]: rule for rule in (_rule(found.finding.failure) for found in everything)}
    driver = {"name": "fuzzbridge", "version": version("fuzzbridge"), "rules": [*rules.values()]}
    run = {
        "tool": {"driver": driver},
        "invocations": [_invocation(result)],
        "results": [_result(result, found) for found in everything],
        "properties": {"seed": result.seed, "engine": result.engine},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule_id(failure: Failure) -> str:
    return f"{failure.kind}/{visible(failure.type)}"


def _rule(failure: Failure) -> Json:
    name = visible(failure.type)
    return {
        "id": _rule_id(failure),
        "shortDescription": _message(f"{name} found by fuzzing"),
        "fullDescription": _message(f"An input made a test {_CAUSES[failure.kind]} {name}."),
        "help": _message("Reproduce it with one of the fuzzbridge replay commands in the message."),
        "defaultConfiguration": {"level": "error"},
    }


def _result(result: RunResult, found: FindingResult) -> Json:
    finding = found.finding
    failure = finding.failure
    title = f"{findings.status_label(found)}: {findings.headline(failure)}"
    fingerprint = _fingerprint(finding)
    entry = {
        "ruleId": _rule_id(failure),
        **_STATES[found.status],
        "message": _message(f"{title} in {visible(finding.target)}\n\n{findings.as_text(found)}"),
        "locations": [_location(result, *findings.source_position(finding))],
        # GitHub reads only the second, and would give one to all the bugs on a line.
        "partialFingerprints": {"finding/v1": fingerprint, "primaryLocationLineHash": fingerprint},
        "suppressions": [],
        "properties": {
            "target": visible(finding.target),
            "status": found.status,
            "confirmed": finding.confirmed,
            "replay": findings.replay_commands(found),
        },
    }
    if found.status == "known":
        reason = visible(finding.known or "")
        entry["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": reason}
        ]
    if failure.frames:
        innermost_first = failure.frames[::-1][:_INNERMOST_FRAMES]
        entry["stacks"] = [{"frames": [_stack_frame(result, frame) for frame in innermost_first]}]
    return entry


def _fingerprint(finding: Finding) -> str:
    """Holds no line number and no value, so edits and further shrinking leave it alone."""
    key = json.dumps([finding.target, finding.failure.identity])
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def _invocation(result: RunResult) -> Json:
    notes: list[Json] = [
        {"level": "error", "message": _message(error)} for error in figures.run_errors(result)
    ]
    for target in result.targets:
        if target.status != "fuzzed" or target.remarks:
            title = f"{visible(target.id)} ({target.status})"
            notes.append(
                {
                    "level": "error" if target.status == "unfuzzed" else "note",
                    "message": _message("\n".join([title, *figures.target_notes(result, target)])),
                    "locations": [_location(result, findings.target_file(target.id), 1)],
                }
            )
    notes += [{"level": "warning", "message": _message(visible(text))} for text in result.remarks]
    return {
        "executionSuccessful": all(note["level"] != "error" for note in notes),
        "exitCode": result.exit_status,
        "toolExecutionNotifications": notes,
    }


def _stack_frame(result: RunResult, frame: Frame) -> Json:
    function = {"name": visible(frame.function), "kind": "function"}
    return {
        "location": {**_location(result, frame.file, frame.line), "logicalLocations": [function]}
    }


def _location(result: RunResult, file: str, line: int) -> Json:
    path = quote(result.in_repository(file), errors="surrogatepass")
    artifact = (
        {"uri": f"file://{path}"}
        if file.startswith("/")
        else {"uri": path, "uriBaseId": "%SRCROOT%"}
    )
    region = {"startLine": max(line, 1)}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(text: str) -> Json:
    """In a SARIF message `{0}` is a placeholder and `[text](address)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "]\\x28")}
