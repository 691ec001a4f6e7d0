import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fuzzbridge.scaffold.project import Project, recorded_origin

WORKFLOW = ".github/workflows/fuzz.yml"
REQUIREMENT = "fuzzbridge @ git+https://example.invalid/it's.git@v1#subdirectory=a"
PYPROJECT = """\
[project]
name = "rows"
optional-dependencies.test = ["hypothesis"]

[dependency-groups]
dev = ["pytest"]
"""
TESTS = """\
from hypothesis import given, strategies as st

@given(st.integers())
def test_one(n): pass

@given(st.text())
def test_two(s): assert not s

def test_plain(): pass
"""


@pytest.fixture
def project(tmp_path):
    shell(tmp_path, "git init -q . && mkdir tests && touch tests/__init__.py")
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    (tmp_path / "tests/test_rows.py").write_text(TESTS)
    return tmp_path


def shell(folder, script, **variables):
    command = ["bash", "-ec", script]
    return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True)


def init(folder, *arguments, status=0):
    command = [Path(sys.executable).with_name("fuzzbridge"), "init", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def steps(folder, job):
    listed = yaml.safe_load((folder / WORKFLOW).read_text())["jobs"][job]["steps"]
    return {step["name"]: step for step in listed}


@pytest.mark.parametrize(
    "arguments",
    [[], ["--shards", "3", "--install", REQUIREMENT, "--clusterfuzzlite", "tests/test_rows.py"]],
)
def test_workflows_pass_actionlint(project, arguments):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    init(project, *arguments)
    assert shell(project, "actionlint .github/workflows/*.yml") == ""


def test_the_night_keeps_its_corpus_when_it_fails(project):
    init(project)
    night = steps(project, "nightly")
    for part in ("inputs", "findings"):
        restore, save = night[f"Restore the {part}"], night[f"Save the {part}"]
        assert restore["with"]["path"] == save["with"]["path"] == f"corpus/{part}"
        assert save["with"]["key"].startswith(restore["with"]["restore-keys"])
        assert save["if"].startswith("always()")
    upload = night["Upload the reports and findings"]
    assert upload["if"] == "always()"
    assert upload["with"]["path"].split() == ["fuzz-reports", "corpus/findings"]
    pull_request = steps(project, "pull-request")
    assert "Restore the findings" not in pull_request
    assert pull_request["Check out"]["with"]["fetch-depth"] == 0
    assert '--changed "origin/$GITHUB_BASE_REF"' in pull_request["Fuzz"]["run"]


def test_cached_findings_never_override_or_revive_committed_ones(project):
    init(project)
    night = steps(project, "nightly")
    prefer = night["Prefer committed findings to cached ones"]["run"]
    forget = night["Keep committed findings out of the cache"]["run"]
    shell(project, prefer + forget)  # The first night has no findings at all.
    findings = project / "corpus/findings"
    findings.mkdir(parents=True)
    (findings / "a b.json").write_text("committed")
    shell(project, "git add corpus")
    for name in ("a b.json", "c.json"):
        (findings / name).write_text("cached")
    shell(project, prefer)
    assert [path.read_text() for path in sorted(findings.iterdir())] == ["committed", "cached"]
    shell(project, forget)
    assert os.listdir(findings) == ["c.json"]


def test_shards_are_merged_before_the_corpus_is_saved(project):
    init(project, "--shards", "3")
    jobs = yaml.safe_load((project / WORKFLOW).read_text())["jobs"]
    assert jobs["nightly"]["strategy"] == {"fail-fast": False, "matrix": {"shard": [1, 2, 3]}}
    assert "--shard ${{ matrix.shard }}/3" in steps(project, "nightly")["Fuzz"]["run"]
    assert "Save the inputs" not in steps(project, "nightly")
    assert jobs["merge"]["if"].startswith("always()")
    merge = list(steps(project, "merge"))
    assert merge.index("Merge them") < merge.index("Save the inputs")


def test_what_is_installed(project):
    init(project, "--install", REQUIREMENT)
    night = steps(project, "nightly")
    script = night["Install the project"]["run"] + night["Install fuzzbridge"]["run"]
    given = shell(project, 'python3() { shift 3; printf "%s\\n" "$@"; }\n' + script).splitlines()
    assert given == ["--upgrade", "pip", "--editable", ".[test]", "--group", "dev", REQUIREMENT]


@pytest.mark.parametrize(
    ("lock", "command"),
    [
        ("uv.lock", "uv sync --frozen --active --inexact --extra test --group dev"),
        ("poetry.lock", "poetry install --extras test --with dev"),
    ],
)
def test_a_locked_project_is_installed_by_its_own_tool(project, lock, command, tmp_path_factory):
    (project / lock).touch()
    init(project, "--install", REQUIREMENT)
    script, runner = (
        steps(project, "nightly")["Install the project"]["run"],
        tmp_path_factory.mktemp("r"),
    )
    variables = {"RUNNER_TEMP": str(runner), "GITHUB_PATH": str(runner / "path")}
    given = shell(project, 'pipx() { echo "$VIRTUAL_ENV $*"; }\n' + script, **variables)
    assert given.strip() == f"{runner}/venv run {command}"
    assert (runner / "path").read_text() == f"{runner}/venv/bin\n"


def test_uploads_keep_a_hidden_corpus(project):
    init(project, "--install", REQUIREMENT, "--shards", "2")
    uploads = [s for s in steps(project, "nightly").values() if "upload" in s.get("uses", "")]
    assert [step["with"]["include-hidden-files"] for step in uploads] == [True, True]


def test_without_an_origin_the_job_says_what_is_missing(project):
    unknown = Project(project, project, project / "corpus", [], None, [])
    command = [shutil.which("bash"), "-c", unknown.fuzzbridge_command()]
    done = subprocess.run(command, env={"PATH": str(project)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "fuzzbridge @ git+" in done.stderr and "not ours on PyPI" in done.stderr


def test_only_a_remote_repository_is_a_default_origin():
    vcs = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}
    remote = json.dumps({"url": "https://example.invalid/f.git", **vcs})
    assert recorded_origin(remote) == "fuzzbridge @ git+https://example.invalid/f.git@abc"
    assert recorded_origin(json.dumps({"url": "file:///f", **vcs})) is None
    assert recorded_origin(json.dumps({"url": "file:///f", "dir_info": {}})) is None
    assert recorded_origin(None) is None


def test_a_project_in_a_subfolder_with_its_own_corpus(project):
    inner = project / "my lib"
    inner.mkdir()
    (inner / "pyproject.toml").write_bytes(b'\xef\xbb\xbf[tool.fuzzbridge]\r\ncorpus = "fuzz"\r\n')
    init(inner)
    defaults = yaml.safe_load((project / WORKFLOW).read_text())["defaults"]
    assert defaults == {"run": {"working-directory": "my lib"}}
    night = steps(project, "nightly")
    assert night["Save the inputs"]["with"]["path"] == "my lib/fuzz/inputs"
    assert " fuzz/findings " in night["Prefer committed findings to cached ones"]["run"]


def test_an_edited_file_is_overwritten_only_by_force(project):
    init(project)
    assert "Unchanged" in init(project)
    (project / WORKFLOW).write_text("mine")
    assert WORKFLOW in init(project, "--clusterfuzzlite", "tests/test_rows.py", status=2)
    assert (project / WORKFLOW).read_text() == "mine"
    assert not (project / ".clusterfuzzlite").exists()
    init(project, "--force")
    assert "Fuzz" in steps(project, "nightly")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--install", "fuzzbridge[cluster]>=0.1"], "not on PyPI"),
        (["--install", "./a\n- run: b"], "plain text"),
        (["--clusterfuzzlite"], "name a test file"),
        (["--clusterfuzzlite", "tests/gone.py"], "tests/gone.py"),
        (["--clusterfuzzlite", "tests/__init__.py"], "@given"),
        (["--clusterfuzzlite", "tests/test_rows.py::TestA::test_b"], "TestA::test_b"),
    ],
)
def test_bad_usage_names_its_cause_and_writes_nothing(project, arguments, cause):
    assert cause in init(project, *arguments, status=2)
    assert not (project / ".github").exists()


def test_clusterfuzzlite_builds_a_script_for_each_test(project, tmp_path_factory):
    pytest.importorskip("atheris")
    init(project, "--install", "./vendor", "--clusterfuzzlite", "tests/test_rows.py")
    source = tmp_path_factory.mktemp("src")
    (source / "project").symlink_to(project)
    tools = 'python3() { :; }; compile_python_fuzzer() { echo "$1" "$5"; }'
    built = shell(project, f"{tools}; . .clusterfuzzlite/build.sh", SRC=str(source)).splitlines()
    assert len(built) == 2
    script, folder = built[1].split()
    run_it = f'"$PY" {script} -seed=1 -runs=1000 2>&1 || echo "status $?"'
    log = shell(source, run_it, PY=sys.executable, PYTHONPATH=folder)
    assert "--target tests/test_rows.py::test_two " in log and log.endswith("status 77\n")
