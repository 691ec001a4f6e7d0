"""replay, shrink, show and regress on files that other fuzzers left."""

import subprocess
import sys

import pytest

ATHERIS_MAIN = """
if __name__ == "__main__":
    import atheris, sys
    atheris.Setup(sys.argv, {})
    atheris.Fuzz()
"""


def crash_file(project, script):
    pytest.importorskip("atheris")
    options = ["-seed=1", "-runs=200000", "-len_control=0", "-exact_artifact_path=crash"]
    subprocess.run([sys.executable, script, *options], cwd=project.root, capture_output=True)
    assert (project.root / "crash").exists()
    return "crash"


def test_a_crash_of_fuzz_one_input(project):
    test = """
@given(st.lists(st.integers(0, 255)))
def test_sum(numbers):
    assert sum(numbers) < 200
"""
    project.write_test(test + ATHERIS_MAIN.format("test_sum.hypothesis.fuzz_one_input"))
    given = [crash_file(project, "test_it.py"), "--target", "test_it.py::test_sum"]
    status, output = project.command("replay", *given)
    assert status == 2 and "--as fuzz-one-input" in output

    given += ["--as", "fuzz-one-input"]
    status, output = project.command("replay", *given)
    assert status == 1 and "AssertionError" in output, output
    status, output = project.command("shrink", *given)
    assert status == 0 and "test_sum(numbers=[200])" in output, output
    assert "test_sum(numbers=[200])" in project.command("show")[1]


def test_a_crash_of_a_raw_harness(project):
    harness = """
def TestOneInput(data):
    if b"!" in data:
        raise KeyError("bang")
"""
    project.write(
        "fuzz_it.py", harness + ATHERIS_MAIN.format("atheris.instrument_func(TestOneInput)")
    )
    given = [crash_file(project, "fuzz_it.py"), "--target", "fuzz_it.py"]
    content = (project.root / "crash").read_bytes()
    status, output = project.command("show", *given)
    assert status == 0 and "KeyError: 'bang'" in output, output
    status, output = project.command("shrink", *given)
    assert status == 0 and "TestOneInput(data=b'!')" in output, output
    assert (project.root / "crash").read_bytes() == content


def test_a_raw_file(project):
    project.write_test("""
        @given(st.text(max_size=20))
        def test_text(text):
            assert "é" not in text
    """)
    for name, text in {"bad": "café", "good": "tea", "long": "é" * 21}.items():
        project.write(name, text)
    how = ["--target", "test_it.py", "--as", "raw"]
    status, output = project.command("replay", "bad", "good", *how)
    assert status == 1 and "test_text(text='café')" in output and "good: passes" in output
    status, output = project.command("replay", "long", *how)
    assert status == 2 and "cannot take it" in output
    status, output = project.command("regress", "bad", *how, "--output", "test_regress.py")
    assert status == 0 and "fails in the same way" in output, output
    status, output = project.command("replay", "bad")
    assert status == 2 and "--target" in output
