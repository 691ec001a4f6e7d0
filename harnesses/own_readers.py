"""fuzzbridge's own readers. Whatever they are given, only UsageError may escape."""

import base64
import io
import json
import zlib
from contextlib import suppress
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from fuzzbridge.choices import packed, tape
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Call, Draw, Failure, Finding, Frame, Step
from fuzzbridge.findings.results import FindingResult
from fuzzbridge.findings.values.capture import capture
from fuzzbridge.findings.values.shape import shape
from fuzzbridge.findings.values.text import argument_reprs
from fuzzbridge.report.terminal import print_finding
from fuzzbridge.store import finding_file, layout
from fuzzbridge.store.dictionary import parse_dictionary
from fuzzbridge.store.settings import parse_settings

LOOP = [1j, float("nan"), 2**3000, {b"\xff": {2}}, bytearray(1), Frame("f", 1, "g", "h"), len]
LOOP.append(LOOP)
FAILURE = Failure("exception", "KeyError", "k", "0" * 12, "a.py:3", (Frame("a.py", 3, "f", "g()"),))
CALL = Call(
    {"x": capture(LOOP)},
    [Draw("d", {"pick": 0, "value": 1}), Draw(None, {"random": [["choice", 0]]})],
    "Machine",
    [Step("push", {"n": {"variable": "a"}, "f": {"function": "pure", "returns": [1]}}, ["b"])],
    ["note"],
)
FINDING = finding_file.dumps(Finding("a.py::test", FAILURE, [1, 0.5, "s", b"b"], CALL, timeout=1.0))
SETTINGS = b'[tool.fuzzbridge]\ntime = "9s"\n[tool.fuzzbridge.targets."a*"]\nseeds = ["s"]\n'

texts = st.text(st.characters(exclude_categories=()))
tags = st.sampled_from(
    "int float str bytes list tuple set frozenset dict name enum member call new opaque type ref id"  # noqa: SIM905
    " variable given seed pick value random function returns args kwargs items pairs attributes"
    " state".split()
)
trees = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tags | texts, inner, max_size=3),
    max_leaves=8,
)
keys = st.sampled_from(["time", "timeout", "jobs", "memory", "corpus", "seeds", "serial"])


def slots(part):
    for key in list(part) if isinstance(part, dict) else range(len(part)):
        yield part, key
        if isinstance(part[key], dict | list):
            yield from slots(part[key])


def check_finding(content):
    """A finding that is accepted can be shown, filed and written again."""
    try:
        finding = finding_file.loads(content)
    except UsageError:
        return
    terminal = io.TextIOWrapper(io.BytesIO(), "utf-8")
    print_finding(terminal, FindingResult(finding, "failing", "file.json"))
    argument_reprs(finding.call)
    shape(finding.call)
    assert layout.TARGET_FOLDER.fullmatch(layout.folder_name(finding.target))
    written = finding_file.dumps(finding)
    assert finding_file.dumps(finding_file.loads(written.encode())) == written


def check_settings(content):
    with suppress(UsageError):
        assert parse_settings(content, Path("root")).for_target("a.py::test").timeout > 0


@given(st.binary())
def test_tape(content):
    encoded = tape.encode(tape.decode(content))
    assert tape.encode(tape.decode(encoded)) == encoded


@given(texts | st.binary().map(lambda b: base64.b64encode(b[:1] + zlib.compress(b[1:])).decode()))
@example(packed.pack([1, "text"]))
def test_token(token):
    with suppress(UsageError):
        packed.unpack(token)


@given(st.binary())
@example(FINDING.encode())
def test_finding_bytes(content):
    check_finding(content)


@given(st.lists(st.tuples(st.integers(0, 255), st.none() | tags, trees), min_size=1, max_size=3))
def test_finding_edited(edits):
    document = json.loads(FINDING)
    for at, new_key, tree in edits:
        places = list(slots(document))
        holder, key = places[at % len(places)]
        holder[new_key if new_key and isinstance(holder, dict) else key] = tree
    check_finding(json.dumps(document).encode())


@given(st.binary())
@example(b'# comment\n\nname="a\\x00\\"\\\\"\n"b"\n')
def test_dictionary(content):
    with suppress(UsageError):
        assert all(parse_dictionary(content))


@given(st.binary())
@example(SETTINGS)
def test_settings_bytes(content):
    check_settings(content)


@given(st.booleans(), st.dictionaries(keys, trees.map(json.dumps) | st.text(), max_size=2))
def test_settings_values(per_target, table):
    header = '[tool.fuzzbridge.targets."a*"]' if per_target else "[tool.fuzzbridge]"
    check_settings("\n".join([header, *(f"{k} = {v}" for k, v in table.items())]).encode())
