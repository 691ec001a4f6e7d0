"""A finding as versioned JSON, fit for code review. docs/formats.md gives the layout."""

import base64
import json
import re
import zlib
from dataclasses import replace
from itertools import islice
from typing import Any, NoReturn, get_args

from fuzzbridge import limits
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import (
    Call,
    Draw,
    Earlier,
    Failure,
    Finding,
    Frame,
    Kind,
    Stage,
    Step,
)
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.values import literals, tree
from fuzzbridge.findings.values.text import render_call

FORMAT = "fuzzbridge finding"
VERSION = 2

_WIDTH = 100
_SUMMARY_LINES = 60
_SUMMARY_WIDTH = 300
_IDENTITY = re.compile("[0-9a-f]{12}")
_JSON_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{]|[\w.+-]+')
_CONFLICT = re.compile(rb"(?m)^<{7} ")
_text = literals.encode
_NEW_FIELDS: dict[str, Any] = {"history": [], "explicit": False, "rate": None}
_OLD_FIELDS: dict[str, Any] = {"seed": 0, "versions": {}}
_NEW_FAILURE_FIELDS: dict[str, Any] = {"site": [], "stage": "input", "cause": None}


def dumps(finding: Finding) -> str:
    """Nothing of the run that found it goes in, so that one bug is the same bytes on any branch."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "target": _text(finding.target),
        "summary": _summary(finding),
        "known": _text(finding.known),
        "failure": _failure_document(finding.failure),
        "confirmed": finding.confirmed,
        "shrunk": finding.shrunk,
        "history": [
            {"target": _text(each.target), "times": each.times, **_input_document(each)}
            for each in finding.history
        ],
        **_input_document(finding),
        "explicit": finding.explicit,
        "rate": finding.rate and list(finding.rate),
        "hash_seed": finding.hash_seed,
        "timeout": finding.timeout,
        "memory": finding.memory,
    }
    if finding.explanation:
        document["explanation"] = list(map(_text, finding.explanation))
    if finding.script_arguments:
        document["script_arguments"] = list(map(_text, finding.script_arguments))
    return _layout(document, 0, 0) + "\n"


def pack(finding: Finding) -> str:
    """As one word for an exported test, less what only a reader needs."""
    failure = replace(finding.failure, message="", frames=(), site=(), cause=None)
    content = dumps(replace(finding, failure=failure, known=None, explanation=[]))
    return base64.b64encode(zlib.compress(content.encode(), 9)).decode()


def unpack(word: str) -> Finding:
    try:
        packed = base64.b64decode(word, validate=True)
        return loads(zlib.decompressobj().decompress(packed, limits.FINDING_FILE_BYTES + 1))
    except (ValueError, zlib.error):
        raise UsageError("the packed finding is damaged: export it again") from None


def _failure_document(failure: Failure) -> dict[str, Any]:
    def rows(frames: tuple[Frame, ...]) -> list[Any]:
        return [[_text(f.file), f.line, _text(f.function), _text(f.code)] for f in frames]

    return {
        "kind": failure.kind,
        "type": _text(failure.type),
        "message": _text(failure.message),
        "label": _text(failure.label),
        "location": _text(failure.location),
        "identity": failure.identity,
        "frames": rows(failure.frames),
        "site": rows(failure.site),
        "stage": failure.stage,
        "cause": failure.cause and _failure_document(failure.cause),
    }


def _input_document(one: Finding | Earlier) -> dict[str, Any]:
    call = one.call
    return {
        "call": {
            "arguments": call.arguments,
            "draws": [{"label": _text(draw.label), "value": draw.value} for draw in call.draws],
            "machine": _text(call.machine),
            "steps": [vars(step) for step in call.steps],
            "notes": [_text(note) for note in call.notes],
        },
        "choices": [literals.encode(choice) for choice in one.choices],
    }


def loads(data: bytes) -> Finding:
    if len(data) > limits.FINDING_FILE_BYTES:
        raise UsageError(f"a finding may have {limits.FINDING_FILE_BYTES >> 20} MiB at most")
    if any(islice(_JSON_VALUE.finditer(data), limits.FINDING_FILE_VALUES, None)):
        raise UsageError(f"a finding may have {limits.FINDING_FILE_VALUES:,} JSON values at most")
    try:
        document = json.loads(data.decode("utf-8-sig"), parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise UsageError("not a finding: its JSON is nested too deeply") from None
    except ValueError as error:
        if _CONFLICT.search(data):
            raise UsageError("it has conflict markers from a merge: keep either side") from None
        raise UsageError(f"not a finding, or a damaged one: invalid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise UsageError(f'not a finding: it lacks "format": "{FORMAT}"')
    try:
        version = _field(document, "version", int)
        if version > VERSION:
            raise UsageError(
                f"the finding has format version {version}, and this fuzzbridge reads "
                f"up to version {VERSION}: upgrade fuzzbridge"
            )
        if version < 1:
            _reject("version")
        return _finding(_NEW_FIELDS | document if version == 1 else _OLD_FIELDS | document)
    except ValueError as error:
        raise UsageError(f"damaged finding: {error}") from None


def _summary(finding: Finding) -> list[str]:
    name = TargetId.parse(finding.target).function
    lines = render_call(name, finding.call).split("\n")
    lines[_SUMMARY_LINES:] = ["..."] * (len(lines) > _SUMMARY_LINES)
    return [line[:_SUMMARY_WIDTH] + "..." * (len(line) > _SUMMARY_WIDTH) for line in lines]


def _layout(part: Any, indent: int, taken: int) -> str:
    """JSON in which whatever fits on a line stays on one, and runs of literals fill their lines."""
    line = json.dumps(part)
    if not isinstance(part, list | dict) or taken + len(line) < _WIDTH or indent > _WIDTH // 2:
        return line
    inner = indent + 2
    if isinstance(part, dict):
        keys = [f"{json.dumps(key)}: " for key in part]
        rows = [
            key + _layout(value, inner, inner + len(key))
            for key, value in zip(keys, part.values(), strict=True)
        ]
    elif all(map(literals.is_literal, part)) and not all(isinstance(x, str) for x in part):
        rows = []
        for text in map(json.dumps, part):
            if rows and inner + len(rows[-1]) + len(text) + 2 < _WIDTH:
                rows[-1] += f", {text}"
            else:
                rows.append(text)
    else:
        rows = [_layout(each, inner, inner) for each in part]
    body = ",\n".join(" " * inner + row for row in rows)
    return f"{line[0]}\n{body}\n{' ' * indent}{line[-1]}"


def _finite(text: str) -> float:
    if isinstance(literals.encode(number := float(text)), dict):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _reject(name: str) -> NoReturn:
    raise ValueError(f'"{name}" is missing or has the wrong form')


def _typed(part: Any, name: str, *types: type | None) -> Any:
    if dict not in types and isinstance(part, dict):
        try:
            part = literals.decode(part)
        except ValueError:
            _reject(name)
    if (None if part is None else type(part)) not in types:
        _reject(name)
    return part


def _field(record: dict[str, Any], name: str, *types: type | None) -> Any:
    return _typed(record[name], name, *types) if name in record else _reject(name)


def _list(record: dict[str, Any], name: str, *types: type) -> list[Any]:
    return [_typed(part, name, *types) for part in _field(record, name, list)]


def _finding(document: dict[str, Any]) -> Finding:
    hash_seed = _field(document, "hash_seed", str)
    if not re.fullmatch("[0-9]{1,10}|random|", hash_seed) or (
        hash_seed.isdigit() and int(hash_seed) >= 2**32
    ):
        _reject("hash_seed")
    versions = _field(document, "versions", dict)
    return Finding(
        target=_field(document, "target", str),
        failure=_failure(_field(document, "failure", dict)),
        choices=_list(document, "choices", bool, int, float, str, bytes),
        call=_call(_field(document, "call", dict)),
        confirmed=_field(document, "confirmed", bool, None),
        shrunk=_field(document, "shrunk", bool),
        known=_field(document, "known", str, None),
        seed=_field(document, "seed", int),
        hash_seed=hash_seed,
        versions={name: _typed(text, "versions", str) for name, text in versions.items()},
        timeout=_limit(document, "timeout", float, int),
        memory=_limit(document, "memory", int),
        history=_history(document),
        rate=_rate(document),
        explicit=_field(document, "explicit", bool),
        explanation=_list({"explanation": []} | document, "explanation", str),
        script_arguments=tuple(_list({"script_arguments": []} | document, "script_arguments", str)),
    )


def _history(document: dict[str, Any]) -> list[Earlier]:
    history = [
        Earlier(
            _field(each, "target", str),
            _list(each, "choices", bool, int, float, str, bytes),
            _call(_field(each, "call", dict)),
            _field(each, "times", int),
        )
        for each in _list(document, "history", dict)
    ]
    if any(each.times < 1 for each in history):
        _reject("times")
    if sum(each.times for each in history) > limits.HISTORY_INPUTS:
        raise ValueError(f"its history may have {limits.HISTORY_INPUTS:,} inputs at most")
    return history


def _rate(document: dict[str, Any]) -> tuple[int, int] | None:
    match _field(document, "rate", list, None):
        case None:
            return None
        case [int(failures), int(tries)] if 0 < failures < tries <= limits.HISTORY_INPUTS:
            return failures, tries
    _reject("rate")


def _limit(document: dict[str, Any], name: str, *types: type) -> Any:
    limit = _typed(document.get(name), name, None, *types)
    return limit if limit is None or 0 < limit < 2**63 else _reject(name)


def _failure(record: dict[str, Any], *, is_cause: bool = False) -> Failure:
    record = _NEW_FAILURE_FIELDS | record
    cause = _field(record, "cause", *([] if is_cause else [dict]), None)
    if _field(record, "kind", str) not in get_args(Kind):
        _reject("kind")
    if _field(record, "stage", str) not in get_args(Stage):
        _reject("stage")
    # The identity becomes part of file names.
    if not _IDENTITY.fullmatch(_field(record, "identity", str)):
        _reject("identity")
    return Failure(
        kind=_field(record, "kind", str),
        type=_field(record, "type", str),
        message=_field(record, "message", str),
        identity=_field(record, "identity", str),
        location=_field(record, "location", str),
        frames=tuple(map(_frame, _list(record, "frames", list))),
        label=_field(record, "label", str),
        site=tuple(map(_frame, _list(record, "site", list))),
        cause=None if cause is None else _failure(cause, is_cause=True),
        stage=_field(record, "stage", str),
    )


def _frame(parts: list[Any]) -> Frame:
    types = (str, int, str, str)
    if len(parts) != len(types):
        _reject("frames")
    return Frame(*(_typed(part, "frames", kind) for part, kind in zip(parts, types, strict=True)))


def _call(record: dict[str, Any]) -> Call:
    call = Call(
        arguments=_field(record, "arguments", dict),
        draws=[
            Draw(
                _field(draw, "label", str, None),
                draw["value"] if "value" in draw else _reject("value"),
            )
            for draw in _list(record, "draws", dict)
        ],
        machine=_field(record, "machine", str, None),
        steps=[
            Step(
                rule=_field(step, "rule", str),
                arguments=_field(step, "arguments", dict),
                results=_list(step, "results", str),
                unpacks=_field(step, "unpacks", bool),
            )
            for step in _list(record, "steps", dict)
        ],
        notes=_list(record, "notes", str),
    )
    tree.validate(tree.trees_of(call))
    return call
