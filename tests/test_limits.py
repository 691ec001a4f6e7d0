"""Each limit of docs/limits.md, at its edge and far past it, under a cap on time and memory."""

import base64
import json
import os
import resource
import sys
import zlib

import pytest

from fuzzbridge import limits
from fuzzbridge.choices import packed, tape
from fuzzbridge.findings.finding import Call, Failure, Finding
from fuzzbridge.store.finding_file import dumps

TARGET = "test_it.py::test_short"
HUGE = 8 * 2**30
LONGEST = [b"x" * (limits.INPUT_BYTES - 4)]


def capped(project, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if sys.platform == "linux":  # macOS has no working limit on the address space.
            resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    process = project.start(*arguments, preexec_fn=cap)
    output = process.communicate(timeout=180)[0]
    return process.returncode, output


def assert_refused(project, cause, *arguments):
    status, output = capped(project, *arguments)
    assert status == 2 and cause in output and len(output) < 1000, output[-2000:]


def finding_of(tree):
    failure = Failure("exception", "AssertionError", "", "0" * 12, "test_it.py:5")
    document = json.loads(dumps(Finding(TARGET, failure, LONGEST, Call({"content": "HERE"}))))
    return json.dumps(document).replace('"HERE"', tree)


def nested_finding(depth):
    return finding_of("[" * depth + "0" + "]" * depth)


@pytest.fixture(autouse=True)
def settings_file(project):
    project.write_test("""
        @given(st.binary())
        def test_short(content):
            assert len(content) < 65_000, f"{len(content)} bytes"
    """)
    project.write("words.dict", "")
    return project.write("pyproject.toml", '[tool.fuzzbridge]\ndictionaries = ["words.dict"]\n')


def test_the_largest_input_token_and_finding_are_replayed(project):
    assert len(tape.encode(LONGEST)) == limits.INPUT_BYTES
    (project.root / "input").write_bytes(tape.encode(LONGEST))
    token = ["--input", packed.pack(LONGEST)]
    status, output = capped(project, "replay", "input", "--as", "tape", "--target", TARGET, *token)
    assert status == 1 and output.count("AssertionError: 65532 bytes") == 2, output[-2000:]

    finding = finding_of(json.dumps({"bytes": LONGEST[0].decode()}))
    (project.root / "found.json").write_text(finding.ljust(limits.FINDING_FILE_BYTES))
    status, output = capped(project, "replay", "found.json")
    assert status == 1 and "AssertionError: 65532 bytes" in output, output[-2000:]


def test_the_deepest_value_is_shown(project):
    project.write("found.json", nested_finding(limits.VALUE_DEPTH))
    status, output = capped(project, "show", "found.json")
    assert status == 0 and "[" * limits.VALUE_DEPTH + "0" in output, output[-2000:]


def test_the_largest_dictionary_and_settings_are_used(project, settings_file):
    words = "".join(f'"{n:029}"\n' for n in range(limits.DICTIONARY_FILE_BYTES // 32))
    assert project.write("words.dict", words).stat().st_size == limits.DICTIONARY_FILE_BYTES
    other = "".join(f"[tool.other.t{n}]\nkey = {n}\n" for n in range(3000))
    settings_file.write_text((settings_file.read_text() + other).ljust(limits.SETTINGS_FILE_BYTES))
    assert settings_file.stat().st_size == limits.SETTINGS_FILE_BYTES
    status, output = capped(project, "run", "--runs", 50, "--seed", 1, "--jobs", 1)
    assert status == 0, output


@pytest.mark.parametrize(
    ("name", "limit", "arguments"),
    [
        ("input", limits.INPUT_BYTES, ["replay", "input", "--target", TARGET, "--as", "tape"]),
        ("found.json", limits.FINDING_FILE_BYTES, ["replay", "found.json"]),
        ("words.dict", limits.DICTIONARY_FILE_BYTES, ["run", "--runs", 50, "--jobs", 1]),
        ("pyproject.toml", limits.SETTINGS_FILE_BYTES, ["run"]),
    ],
)
def test_a_huge_file_is_refused(project, name, limit, arguments):
    os.truncate(project.write(name, ""), HUGE)
    assert_refused(project, f"{name} is larger than the limit of {limit:,} bytes", *arguments)


def test_a_token_that_unpacks_to_far_too_much_is_refused(project):
    token = base64.urlsafe_b64encode(bytes([tape.VERSION]) + zlib.compress(bytes(2**25))).decode()
    assert_refused(project, "more than 65,536", "replay", "--target", TARGET, "--input", token)


@pytest.mark.parametrize("depth", [limits.VALUE_DEPTH + 1, 1_000_000])
def test_a_finding_that_nests_too_deeply_is_refused(project, depth):
    project.write("found.json", nested_finding(depth))
    assert_refused(project, "nested", "show", "found.json")


def test_a_finding_of_millions_of_values_is_refused(project):
    project.write("found.json", finding_of("[" + "[]," * 11_000_000 + "0]"))
    assert_refused(project, "2,000,000 JSON values", "show", "found.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = " + "[" * 500_000, "not valid TOML"),
        ("a" + ".a" * 500_000 + " = 1", "50 parts"),
        (
            "[tool.fuzzbridge]\ntime = " + ("{a" + ".a" * 49 + " = ") * 40 + "1" + "}" * 40,
            "expected",
        ),
    ],
    ids=["arrays", "dotted key", "tables"],
)
def test_settings_that_nest_too_deeply_are_refused(project, settings_file, text, cause):
    settings_file.write_text(text)
    assert_refused(project, cause, "run")
