"""A harness is guided by its typed values, and behaves as it does under atheris."""

import ast
import json
import re
import subprocess
import sys
import textwrap

import pytest

pytest.importorskip("atheris")


def write_harness(project, body, name="fuzz_it.py", options=""):
    ending = f"atheris.Setup(sys.argv, TestOneInput{options})\natheris.Fuzz()\n"
    return project.write(name, f"import sys, atheris\n{textwrap.dedent(body)}\n{ending}")


def under_atheris(project, data, name="fuzz_it.py", *arguments):
    (project.root / "input").write_bytes(data)
    command = [sys.executable, name, *arguments, "input"]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True)


def data_of(found):
    return ast.literal_eval(found["arguments"]["data"])


def test_values_guide_the_search_and_are_shrunk_and_shown(project):
    write_harness(
        project,
        """
        def TestOneInput(data):
            provider = atheris.FuzzedDataProvider(data)
            colour = provider.PickValueInList(["red", "green", "blue"])
            free = provider.ConsumeIntInRange(-1000, 1000)
            name = provider.ConsumeUnicodeNoSurrogates(provider.ConsumeIntInRange(0, 4096))
            height = provider.ConsumeFloatInRange(0, 9000)
            code = provider.ConsumeIntInRange(10**6, 10**12)
            if colour == "blue" and name == "Zo\\u0117" and 12.5 < height < 12.5001:
                assert code < 987_654_321_000
        """,
    )
    run = project.run("fuzz_it.py", "-x", runs=20000)
    [found] = run.findings
    shown = [draw["value"] for draw in found["draws"]]
    assert shown[:4] == ["'blue'", "0", "3", "'Zo\u0117'"] and shown[5] == "987654321000", run
    assert "Draw 2 (ConsumeIntInRange(-1000, 1000)): 0" in run.output
    assert "AssertionError" in under_atheris(project, data_of(found)).stdout


def test_the_rounds_of_a_loop_are_mutated_and_shrunk(project):
    write_harness(
        project,
        """
        def TestOneInput(data):
            provider, held = atheris.FuzzedDataProvider(data), set()
            while provider.remaining_bytes():
                adds = provider.ConsumeBool()
                key = provider.ConsumeUnicode(provider.ConsumeIntInRange(0, 20))
                if adds:
                    held.add(key)
                elif key in held and key.startswith("tmp"):
                    raise KeyError(key)
        """,
    )
    [found] = project.run("fuzz_it.py", "-x", runs=50000).findings
    shown = [draw["value"] for draw in found["draws"] if "Range" not in draw["label"]]
    assert shown == ["True", "'tmp'", "False", "'tmp'"]


@pytest.mark.parametrize("engine", ["portable", "libfuzzer"])
def test_a_custom_mutator_and_crossover_are_a_stage(project, engine):
    write_harness(
        project,
        """
        import hashlib
        from atheris import Mutate

        def sealed(body): return hashlib.sha1(body).digest()[:8] + body
        def mutate(data, max_size, seed): return sealed(Mutate(data[8:], 12))
        def cross(first, second, max_size, seed): return sealed(b"crossed " + first[8:])

        def TestOneInput(data):
            if data[:8].hex()[::-1] == sealed(data[8:])[:8].hex()[::-1]:
                if data[8:].startswith(b"crossed "):
                    assert data[16:] != b"magic"
        """,
        options=", custom_mutator=mutate, custom_crossover=cross",
    )
    run = project.run("fuzz_it.py", "-x", "--no-shrink", "--engine", engine, runs=50000)
    assert [data_of(found)[8:] for found in run.findings] == [b"crossed magic"], run


def test_a_custom_mutator_that_never_works_leaves_the_harness_unfuzzed(project):
    body = "def TestOneInput(data): pass"
    write_harness(project, body, options=", custom_mutator=lambda data, size, seed: 1 / 0")
    run = project.run("fuzz_it.py", runs=20000)
    assert run.status == 2 and "its custom mutator raised ZeroDivisionError" in run.output, run


@pytest.mark.parametrize("place", ["nowhere", "script", "module", "function"])
def test_the_stack_is_as_deep_as_under_atheris(project, place):
    limit = "sys.setrecursionlimit(300)"
    project.write("library.py", f"import sys\n{limit * (place == 'module')}")
    write_harness(
        project,
        f"""
        import library
        {limit * (place == "script")}
        def deepest(depth):
            try:
                return deepest(depth + 1)
            except RecursionError:
                return depth

        def TestOneInput(data):
            {limit * (place == "function")}
            raise ValueError(f"depth {{deepest(0)}} of {{sys.getrecursionlimit()}}.")
        """,
    )
    theirs = under_atheris(project, b"").stdout
    ours = project.command("replay", "input", "--target", "fuzz_it.py")[1]
    depths = [re.search(r"depth (\d+) of (\d+)", log).groups() for log in (theirs, ours)]
    assert depths[0][1] == depths[1][1] and 0 <= int(depths[0][0]) - int(depths[1][0]) <= 2, depths


@pytest.mark.slow
def test_the_options_file_sets_libfuzzers_flags(project):
    write_harness(
        project,
        """
        import time, zlib
        def TestOneInput(data):
            assert len(data) <= 6 and data.isascii()
            time.sleep(3 * (zlib.crc32(data) == zlib.crc32(bytes.fromhex("7a7562726f77"))))
        """,
    )
    project.write("words", '"zubrow"')
    options = "[libfuzzer]\r\nmax_len = 6\r\nonly_ascii=1\r\ndict = words\r\ntimeout = 1\r\n"
    (project.root / "fuzz_it.options").write_bytes(options.encode("utf-8-sig"))
    run = project.run("fuzz_it.py", "-x", "--no-shrink", runs=5000)
    assert [(f["type"], data_of(f)) for f in run.findings] == [("Timeout", b"zubrow")], run
    (project.root / "input").write_bytes(b"zubrow, and more than max_len")
    replay = ("replay", "input", "--target", "fuzz_it.py")
    assert (project.command(*replay)[0], project.command(*replay, "--timeout", "10s")[0]) == (1, 0)
    project.write("fuzz_it.options", "max_len = 6")
    run = project.run("fuzz_it.py")
    assert run.status == 2 and "fuzz_it.options cannot be read" in run.output, run


def test_a_finding_keeps_the_arguments_of_its_script(project):
    project.write(
        "fuzz_it.py",
        """
        import argparse, sys, atheris
        def TestOneInput(data):
            assert not (options.strict and data == b"hi")
        parser = argparse.ArgumentParser()
        parser.add_argument("--strict", action="store_true")
        parser.add_argument("--token")
        options = parser.parse_args(atheris.Setup([*sys.argv, "-max_len=9"], TestOneInput)[1:])
        atheris.Fuzz()
        """,
    )
    secret = {"API_TOKEN": "a-very-secret-word"}
    arguments = ("--", "--strict", "--token", "a-very-secret-word")
    run = project.run("fuzz_it.py", "-x", *arguments, env=secret)
    [found] = run.findings
    assert found["replay_input"].endswith(" -- --strict --token '<$API_TOKEN>'"), run
    assert "very-secret" not in (project.root / found["file"]).read_text() + run.output
    assert project.command("replay", found["file"], env=secret)[0] == 1
    assert [f["status"] for f in project.run("fuzz_it.py", env=secret).findings] == ["failing"]


def test_setup_may_be_called_from_unit_tests(project):
    project.write(
        "fuzz/checks.py",
        """
        import sys, unittest, atheris

        def start(function):
            atheris.Setup(sys.argv[:1], function)
            atheris.Fuzz()

        class Checks(unittest.TestCase):
            def setUp(self): self.word = b"ab"
            def test_method(self): start(lambda data: self.assertNotEqual(data, self.word))

        def test_function(tmp_path):
            def check(data):
                assert tmp_path.is_dir() and atheris.FuzzedDataProvider(data).ConsumeInt(4) != -77
            start(check)

        if __name__ == "__main__":
            unittest.main()
        """,
    )
    run = project.run("fuzz", "-x")
    found = {name: [data_of(f) for f in target["findings"]] for name, target in run.targets.items()}
    assert found == {"Checks::test_method": [b"ab"], "test_function": [b"\xb3"]}, run
    (project.root / "input").write_bytes(b"ab")
    target = "fuzz/checks.py::Checks::test_method"
    assert project.command("replay", "input", "--target", target)[0] == 1


@pytest.mark.parametrize("callee", ["check.hypothesis.fuzz_one_input", "fuzz_one"])
def test_a_wrapper_of_fuzz_one_input_is_searched_as_its_property(project, callee):
    write_harness(
        project,
        f"""
        from hypothesis import given, settings, strategies as st

        @settings(database=None)
        @given(st.integers(0, 255), st.text())
        def check(number, text):
            if number == 3:
                raise LookupError("expected")
            assert (number, text) != (200, "word") and number != 255

        fuzz_one = check.hypothesis.fuzz_one_input

        def TestOneInput(data):
            if len(data) < 2:
                return
            try:
                {callee}(data)
            except LookupError:
                pass
        """,
    )
    run = project.run("fuzz_it.py", "-x", runs=5000)
    assert list(run.targets) == ["check"], run
    [found] = run.findings
    assert found["type"] == "AssertionError" and set(found["arguments"]) == {"number", "text"}

    # What was saved as the wrapper's bytes is still checked.
    assert "AssertionError" in under_atheris(project, b"\xff" + bytes(20)).stdout
    assert project.command("replay", "input", "--target", "fuzz_it.py")[0] == 1
    status, output = project.command("shrink", "input", "--target", "fuzz_it.py::TestOneInput")
    assert status == 0, output
    again = project.run("fuzz_it.py", "-x")
    assert [f["status"] for f in again.targets["TestOneInput"]["findings"]] == ["failing"], again


def test_a_cause_is_shown_in_every_report(project):
    write_harness(
        project,
        """
        def TestOneInput(data):
            try:
                1 // len(data)
            except ArithmeticError as error:
                raise RuntimeError("failed") from error
        """,
    )
    reports = [word for name in ("junit", "sarif", "html") for word in (f"--{name}", name)]
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.root / "summary")}
    run = project.run("fuzz_it.py", "-x", *reports, env=actions)
    [annotation] = [line for line in run.output.splitlines() if line.startswith("::error")]
    texts = [(project.root / name).read_text() for name in ("junit", "sarif", "html", "summary")]
    for text in (*texts, annotation, json.dumps(run.findings), project.command("show")[1]):
        assert "ZeroDivisionError" in text
