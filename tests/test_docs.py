"""The manual's commands are run, and its links are followed."""

import base64
import json
import re
import shlex
import shutil
import zlib
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt
from project import Project

from fuzzbridge.choices import packed, tape
from fuzzbridge.cli.main import _fuzzbridge
from fuzzbridge.store.settings import parse_settings

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
TUTORIAL = DOCS / "tutorial.md"
COMMAND = re.compile(r"(?m)^\s*(?:[$-] )?((?:\w+=\S+ +)*fuzzbridge (?:.*\\\n)*.*)")
SMALL_BUDGET = ["--runs", "200", "--jobs", "1", "--time", "60s"]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page, language=None):
    code = (token for token in tokens(page) if token.type in ("fence", "code_block"))
    return [token.content for token in code if language in (None, token.info)]


def test_the_tutorial_goes_as_it_says(project):
    (project.root / "pyproject.toml").unlink()
    statuses, prose = [], ""
    for token in tokens(TUTORIAL):
        if token.type == "inline":
            prose = token.content
        elif token.info == "python":
            project.write(re.search(r"Save this as `(.+)`:$", prose)[1], token.content)
        elif token.info == "console":
            for step in re.split(r"(?m)^\$ ", token.content)[1:]:
                typed, *shown = step.splitlines()
                program, *words = shlex.split(typed)
                if program == "fuzzbridge":
                    fixed = ["--seed", "1", "--jobs", "1"] * (words[0] == "run")
                    status, output = project.command(*words, *fixed)
                else:
                    status, output = project.python("-m", program, *words)
                statuses.append(status)
                pieces = (piece.strip() for line in shown for piece in line.split("..."))
                assert re.search(".*".join(map(re.escape, filter(None, pieces))), output, re.S), (
                    f"$ {typed}\n{output}"
                )
    assert statuses == [0, 1, 0, 1, 0, 0, 0, 0]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The project that the manual's examples speak of, with one saved finding."""
    project = Project(tmp_path_factory.mktemp("manual") / "project")
    project.write_test(
        """
        @given(st.lists(st.tuples(st.none(), st.integers())), st.booleans())
        def test_keys(rows, strict):
            assert len(rows) < 2
        """,
        "tests/test_rows.py",
    )
    for file, name in (("codec", "round_trip"), ("csv", "read")):
        test = f"@given(st.binary())\ndef test_{name}(data):\n    assert data.hex().isascii()\n"
        project.write_test(test, f"tests/test_{file}.py")
    project.write("rows.py", "def key(text: str):\n    return text.lower()\n")
    project.write("tests/test_plain.py", "import rows\ndef test_key():\n    rows.key('A')\n")
    project.write("samples/table.csv", "a,b\n")
    project.write("harnesses/records.py", "def TestOneInput(data):\n    assert data != b'bad'\n")
    project.write(
        "fuzz_formats.py",
        """
        import sys
        assert sys.argv[1:] == ["--format", "csv"]
        def TestOneInput(data):
            assert data.hex().isascii()
        """,
    )
    project.commit()
    project.git("update-ref", "refs/remotes/origin/main", "main")
    [finding] = project.run("tests/test_rows.py", "-x").findings
    return project.root, finding["file"]


def shown_commands():
    pages = (page for page in PAGES if page != TUTORIAL)
    lines = (line for page in pages for block in blocks(page) for line in COMMAND.findall(block))
    commands = {}
    for line in lines:
        words = shlex.split(line.replace("\\\n", " ").partition(" | ")[0], comments=True)
        commands[" ".join(words)] = words
    return [pytest.param(words, id=text) for text, words in commands.items()]


def filled_in(word, project, finding):
    """Puts something real in the place of a placeholder."""
    file = word.partition("::")[0]
    if file == "FILE" or file.startswith("corpus/findings/"):
        return finding
    if "TARGET" in file:
        return "tests/test_rows.py::test_keys"
    if file == "DIR...":
        return shutil.copytree(project.root / "corpus", project.root.parent / "artifacts")
    if file.startswith("crash-"):
        project.write(file, "bad")
    elif file.startswith("harnesses") and (ROOT / file).exists():
        shutil.copytree(ROOT / "harnesses", project.root / "harnesses", dirs_exist_ok=True)
    return word.replace("$BUDGET", "2m").replace("$FOCUS", "--changed=main")


@pytest.mark.parametrize("words", shown_commands())
def test_each_command_shown_works(words, example, project):
    template, finding = example
    shutil.copytree(template, project.root, dirs_exist_ok=True)
    start = words.index("fuzzbridge")
    variables = dict(word.split("=", 1) for word in words[:start])
    name, *rest = (str(filled_in(word, project, finding)) for word in words[start + 1 :])
    if any(word.partition("=")[0] == "--cluster" for word in rest):
        # The address is nobody's. test_workers_cluster.py has a real one.
        _fuzzbridge.get_command(None, name).make_context(name, rest)
        return
    end = rest.index("--") if "--" in rest else len(rest)
    rest[end:end] = SMALL_BUDGET * (name == "run")
    status, output = project.command(name, *rest, env=variables)
    assert status in ((0, 1) if name in ("run", "replay") else (0,)), output
    assert output.strip() and "UNFUZZED" not in output, output


def test_the_python_example_prints_the_finding(example, project):
    template, finding = example
    shutil.copytree(template, project.root, dirs_exist_ok=True)
    [script] = blocks(DOCS / "commands.md", "python")
    expected = f"tests/test_rows.py::test_keys failing AssertionError {finding}\n"
    assert project.python("-c", script) == (0, expected)


def test_show_does_not_claim_to_have_run_a_finding(example):
    status, output = Project(example[0]).command("show")
    assert status == 0 and output.startswith("SAVED: AssertionError"), output


def test_the_example_settings_are_read_as_described():
    [text] = blocks(DOCS / "commands.md", "toml")
    settings = parse_settings(text.encode(), ROOT)
    database = settings.for_target("tests/test_database.py::test_insert[1]")
    assert (database.serial, database.timeout, database.exclude) == (True, 30, False)
    assert settings.for_target("tests/test_rows.py::test_slow_sort").exclude


def test_the_tape_and_the_token_are_laid_out_as_described():
    choices = [True, "hi", 300, False]
    assert f"`{tape.encode(choices).hex(' ')}`" in (DOCS / "formats.md").read_text()
    token = base64.urlsafe_b64decode(packed.pack(choices) + "==")
    assert (token[0], zlib.decompress(token[1:])) == (1, tape.encode(choices))


def test_every_key_of_the_json_report_is_described(example):
    report = json.loads((example[0] / "result.json").read_text())
    [target] = report["targets"]
    section = (DOCS / "formats.md").read_text().partition("## The JSON report")[2]
    first_cells = "".join(re.findall(r"(?m)^\| (`.*?) \|", section))
    assert set(re.findall(r"`(\w+)`", first_cells)) == {*report, *target, *target["findings"][0]}


def names_in(command):
    """Its options and subcommands, at any depth."""
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden:
            yield from option.opts
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield name
            yield from names_in(command.get_command(None, name))


@pytest.mark.parametrize("name", _fuzzbridge.list_commands(None))
def test_every_option_is_described_under_its_command(name):
    page = (DOCS / "commands.md").read_text()
    section = page.partition(f"\n## {name}\n")[2].partition("\n## ")[0].replace("```", "")
    described = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", section))))
    assert section and not set(names_in(_fuzzbridge.get_command(None, name))) - described


def anchors(page):
    parts = tokens(page)
    titles = (parts[at + 1].content for at, part in enumerate(parts) if part.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    links = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    broken = []
    for link in (link for link in links if link and "://" not in link):
        file, _, anchor = link.partition("#")
        path = page.parent / file if file else page
        if not path.exists() or (anchor and path.suffix == ".md" and anchor not in anchors(path)):
            broken.append(link)
    assert not broken
