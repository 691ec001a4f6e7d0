"""Files, paths and test ids as people really have them, through the command line."""

import codecs
import os
import subprocess
import sys
from pathlib import Path

import pytest
from project import Project, environment

FILE = "my tests/test_größe.py"
IDS = ["a b", "A B", "x[0]/../y::z", "日本語 עברית", 'it\'s "$HOME" `id` *', "long" * 300]
SOURCE = f"""
    import pytest

    @pytest.mark.parametrize("least", range(1, {len(IDS) + 1}), ids={IDS!r})
    @given(n=st.integers(0, 9))
    def test_размер(least, n):
        assert n < least, f"too large: {{n}}."
"""


def shell(project, line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", line],
        cwd=project.root,
        env=environment({"PATH": path}),
        capture_output=True,
        encoding="utf-8",
    )
    return done.returncode, done.stdout + done.stderr


def save_as_on_windows(path):
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("saved") / "my project [v2] проект")
    project.write_test(SOURCE, FILE)
    run = project.run(runs=100)
    assert run.status == 1, run
    return project, run


def test_each_id_has_its_own_finding_even_where_case_is_folded(awkward):
    _, run = awkward
    assert sorted(int(each["arguments"]["n"]) for each in run.findings) == [1, 2, 3, 4, 5, 6]
    assert len({each["file"].casefold() for each in run.findings}) == len(IDS)


def test_the_printed_commands_work_in_a_shell(awkward):
    project, run = awkward
    shown = [line for line in project.command("show")[1].splitlines() if " --input " in line]
    printed = [line for line in run.output.splitlines() if "fuzzbridge replay " in line]
    for lines, count in ((shown, len(IDS)), (printed, 1)):
        status, output = shell(project, "\n".join(lines))
        assert status == 1 and len(lines) == count, output
        times = [output.count(f"Error: too large: {n}.") for n in range(1, 7)]
        assert times.count(1) == sum(times) == count, output


def test_findings_that_went_through_git_on_windows_replay_and_export(awkward):
    project, _ = awkward
    for path in project.root.glob("corpus/findings/*/Assert*.json"):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())
    git = "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false"
    clone = f"{git} clone -qc core.autocrlf=true . '../a [clone]'"
    status, output = shell(project, f"git init -q && git add . && {git} commit -qm a && {clone}")
    assert status == 0, output
    copy = Project(project.root.parent / "a [clone]")
    files = list(copy.root.glob("corpus/findings/*/Assert*.json"))
    assert all(b"\r\n" in file.read_bytes() for file in files)

    run = copy.run(runs=20)
    assert [each["status"] for each in run.findings] == ["failing"] * len(IDS), run
    assert set(copy.root.glob("corpus/findings/*/Assert*.json")) == set(files)
    status, output = shell(copy, "fuzzbridge regress --output 'test_a b.py' && pytest test_a*.py")
    assert status == 1 and f" {len(IDS)} failed in " in output, output
    assert all(f"AssertionError: too large: {n}." in output for n in range(1, 7)), output


def test_settings_and_a_dictionary_saved_on_windows_are_used(project):
    project.write_test("""
        from hashlib import sha256

        @given(st.text())
        def test_word(text):
            assert not sha256(text.encode(errors="replace")).hexdigest().startswith("205f627b8e")
    """)
    words = '# Words\n\n  \t\n  # "no"\nrare = "kw#9 zq"  \n\n'
    save_as_on_windows(project.write("my words.dict", words))
    settings = '[tool.fuzzbridge]\n# Größe\ndictionaries = ["my words.dict"]\n'
    save_as_on_windows(project.write("pyproject.toml", settings))
    refused = project.run()
    assert refused.status == 2 and "byte order mark" in refused.output, refused
    (project.root / "pyproject.toml").write_text(settings, "utf-8", newline="\r\n")
    run = project.run("-x", "--no-shrink", runs=5000)
    assert [each["arguments"] for each in run.findings] == [{"text": "'kw#9 zq'"}], run
