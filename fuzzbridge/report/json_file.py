"""The whole result as JSON, with nothing shortened."""

import json
from dataclasses import asdict
from typing import Any

from fuzzbridge.choices.packed import pack
from fuzzbridge.findings.finding import Failure
from fuzzbridge.findings.results import FindingResult, RunResult, TargetResult
from fuzzbridge.findings.values.text import argument_reprs
from fuzzbridge.findings.values.text import render as render_value
from fuzzbridge.report import commands, figures
from fuzzbridge.report.findings import program

VERSION = 1


def render(result: RunResult) -> str:
    return json.dumps(to_json(result), indent=2) + "\n"


def to_json(result: RunResult) -> dict[str, Any]:
    change = result.change
    return {
        "version": VERSION,
        "exit_status": result.exit_status,
        **vars(result),
        "budget": result.budget if figures.has_deadline(result) else None,
        "change": change and vars(change) | {"unreached": [e._asdict() for e in change.unreached]},
        "targets": [_target(target) for target in result.targets],
    }


def _target(target: TargetResult) -> dict[str, Any]:
    return {
        **{name: value for name, value in vars(target).items() if name != "insight"},
        "history": [list(point) for point in target.history],
        "findings": [_finding(found) for found in target.findings],
    }


def _failure(failure: Failure) -> dict[str, Any]:
    document = {name: value for name, value in vars(failure).items() if name != "site"}
    cause = failure.cause and _failure(failure.cause)
    return document | {"frames": list(map(asdict, failure.frames)), "cause": cause}


def _finding(found: FindingResult) -> dict[str, Any]:
    finding = found.finding
    call = finding.call
    return {
        **_failure(finding.failure),
        "status": found.status,
        "confirmed": finding.confirmed,
        "shrunk": finding.shrunk,
        "known": finding.known,
        "first_seen": asdict(found.first_seen) if found.first_seen else None,
        "arguments": argument_reprs(call),
        "draws": [{"label": draw.label, "value": render_value(draw.value)} for draw in call.draws],
        "machine": call.machine,
        "steps": [
            {
                "rule": step.rule,
                "arguments": {name: render_value(tree) for name, tree in step.arguments.items()},
                "results": step.results,
            }
            for step in call.steps
        ],
        "notes": call.notes,
        "explanation": finding.explanation,
        "program": program(finding),
        "choices": len(finding.choices),
        "input": pack(finding.choices),
        "file": found.file,
        "replay": commands.replay_file(found.file) if found.file else None,
        "replay_input": commands.replay_input(finding),
        "remark": found.remark,
        "seed": finding.seed,
        "hash_seed": finding.hash_seed,
        "versions": finding.versions,
        "rate": finding.rate and list(finding.rate),
        "explicit": finding.explicit,
        "history": [
            {
                "target": e.target,
                "times": e.times,
                "arguments": argument_reprs(e.call),
                "input": pack(e.choices),
            }
            for e in finding.history
        ],
        "variants": [_finding(variant) for variant in found.variants],
    }
