import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Call, Draw, Earlier, Failure, Finding, Frame, Step
from fuzzbridge.findings.values.capture import capture
from fuzzbridge.findings.values.shape import shape
from fuzzbridge.findings.values.text import argument_reprs, render_call
from fuzzbridge.store.finding_file import dumps, loads

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)
PAIR = "\ud83d" + "\ude00"


def sample(text="é", choices=(1,)):
    loop = [text, 1j, float("nan"), {b"\xff": {2}}, Frame("f", 1, "g", "h"), range(2), len]
    loop.append(loop)
    failure = Failure(
        "exception",
        "KeyError",
        text,
        "0123456789ab",
        "a.py:3",
        (Frame("a.py", 3, "f", text),),
        text,
    )
    call = Call(
        {"x": capture(loop)},
        [Draw(text, {"pick": 0, "value": 1}), Draw(None, {"random": [["choice", 0]]})],
        None,
        [Step("push", {"n": {"variable": "v_0"}}, ["v_1"], True)],
        [text],
    )
    failure = replace(failure, site=failure.frames, cause=failure, stage="session")
    finding = Finding("a.py::test", failure, list(choices), call, True, True, text, hash_seed="5")
    return replace(finding, history=[Earlier(text, [b"\xff", 2], call, 3)], rate=(3, 20))


def edited(**changes):
    return json.dumps(json.loads(dumps(sample())) | changes).encode()


def with_value(tree):
    return edited(call=json.loads(dumps(sample()))["call"] | {"arguments": {"x": tree}})


@quick
@given(
    st.text() | st.just(PAIR),
    st.lists(st.booleans() | st.integers() | st.floats() | st.text() | st.binary() | st.just(PAIR)),
)
def test_a_finding_round_trips_exactly(text, choices):
    finding = sample(text, choices)
    written = dumps(finding)
    back = loads(written.encode("ascii"))
    assert tape.encode(back.choices) == tape.encode(choices)
    assert dumps(back) == written
    back.choices = finding.choices
    assert back == finding


def test_the_call_is_near_the_top_and_short_things_keep_to_one_line():
    finding = sample(choices=[True, 10**5000])
    finding.call = Call({"rows": capture([(None, 2**53)])})
    finding.history = []
    rows = dumps(finding).split("\n")
    assert rows[4] == '  "summary": ["test(rows=[(None, 9007199254740992)])"],'
    assert '    "arguments": {"rows": [{"tuple": [null, 9007199254740992]}]},' in rows
    assert loads(dumps(finding).encode()) == finding


def test_crlf_and_a_byte_order_mark_are_fine():
    assert loads(dumps(sample()).replace("\n", "\r\n").encode("utf-8-sig")) == sample()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "invalid JSON"),
        (lambda: b"\xff\x00", "invalid JSON"),
        (lambda: dumps(sample()).encode()[:-9], "invalid JSON"),
        (lambda: b'{"a": 1}', "not a finding"),
        (lambda: b"[" * 1_000_000, "nested too deeply"),
        (lambda: b" " * (limits.FINDING_FILE_BYTES + 1), "32 MiB"),
        (lambda: edited(version=3), "upgrade"),
        (lambda: edited(rate=[3, 0]), '"rate"'),
        (lambda: edited(history=[{"target": "a"}]), '"choices"'),
        (lambda: edited(choices=[None]), '"choices"'),
        (lambda: edited(choices=[float("nan")]), "finite"),
        (lambda: edited(hash_seed="-1"), '"hash_seed"'),
        (lambda: with_value({"ref": 9}), "not there"),
        (lambda: with_value({"tuple": 1}), "malformed"),
        (lambda: with_value(json.loads("[" * 200 + "]" * 200)), "more than 150"),
    ],
)
def test_bad_files_are_refused_with_the_cause(make, cause):
    with pytest.raises(UsageError, match=cause):
        loads(make())


def slots(part):
    for key in list(part) if isinstance(part, dict) else range(len(part)):
        yield part, key
        if isinstance(part[key], dict | list):
            yield from slots(part[key])


def test_a_file_changed_anywhere_is_refused_or_can_be_shown():
    text, refused = dumps(sample()), 0
    for at in range(len(list(slots(json.loads(text))))):
        for junk in (None, -1, "\ud800", [], [[]], {}, {"ref": 1}, {"float": ""}, {"id": 1}):
            document = json.loads(text)
            holder, key = list(slots(document))[at]
            holder[key] = junk
            try:
                finding = loads(json.dumps(document).encode())
            except UsageError:
                refused += 1
                continue
            shown = [render_call("t", finding.call), *argument_reprs(finding.call).values()]
            assert "".join(shown).encode()
            assert shape(finding.call)
            assert loads(dumps(finding).encode()) == finding
    assert refused
