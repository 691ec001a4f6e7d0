"""`run --changed`: a pull request fails on its own bugs, and on no others."""

import shutil
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge.changes.change import change_since
from fuzzbridge.changes.checkout import check_out
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.sources import source_of

SHOP = """
from shop._version import VERSION

LIMIT = 100

def price(count):
    if count == 4711:
        raise KeyError("old")
    return count * 2

def tax(count):
    if count == 7:
        return -1
    return 0

def unused(count):
    return count
"""
TESTS = """
import shop

@given(st.integers())
def test_price(count):
    shop.price(count)

@given(st.integers())
def test_tax(count):
    assert shop.tax(count) == 0

@given(st.integers())
def test_elsewhere(count):
    assert count + 1 > count
"""


def edit(project, name, old, new):
    text = (project.root / name).read_text()
    assert old in text
    project.write(name, text.replace(old, new))


@pytest.fixture
def shop(project):
    """Laid out so that only the path on which it is installed leads to the package."""
    project.write("src/shop/__init__.py", SHOP)
    project.write("src/shop/_version.py", "VERSION = 1")
    project.write(".gitignore", "_version.py\ncorpus\nresult.json\n.*/\n__pycache__\n")
    project.write_test(TESTS, "tests/test_shop.py")
    project.commit()
    return project


def run_changed(project, *arguments, path=None):
    environment = {"PYTHONPATH": str(path or project.root / "src")}
    return project.run("--changed", "main", "--no-shrink", *arguments, env=environment)


def statuses(run):
    return sorted((each["type"], each["status"]) for each in run.findings)


def test_old_bugs_do_not_fail_a_harmless_change(shop):
    edit(
        shop, "src/shop/__init__.py", "return count * 2", "total = count + count\n    return total"
    )
    edit(shop, "src/shop/__init__.py", "    return count\n", "    return +count\n")
    before = shop.git("status", "--porcelain"), shop.git("worktree", "list")
    run = run_changed(shop, "--junit", ".r/j.xml", "--sarif", ".r/s", "--html", ".r/h.html")
    assert run.status == 0, run
    assert statuses(run) == [("AssertionError", "present"), ("KeyError", "present")]
    assert "ALREADY PRESENT: KeyError" in run.output
    assert run.report["change"]["targets"] == ["tests/test_shop.py::test_price"]
    assert "Inputs reached 2 of 3 statements" in run.output
    assert "Not reached: src/shop/__init__.py:18: return +count" in run.output
    assert (shop.git("status", "--porcelain"), shop.git("worktree", "list")) == before


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_regression_fails_the_run_however_the_project_is_installed(shop, tmp_path, is_copied):
    edit(shop, "src/shop/__init__.py", "count * 2", "count * 2 + 0 // (count - 90210)")
    path = shop.root / "src"
    if is_copied:
        path = shutil.copytree(path, tmp_path / "site-packages")
    run = run_changed(shop, "-x", "-k", "price", path=path)
    assert run.status == 1, run
    assert ("ZeroDivisionError", "new") in statuses(run) and ("KeyError", "new") not in statuses(
        run
    )
    assert "It passes at the merge base" in run.output
    assert not run.report["change"]["unreached"]


def test_an_old_bug_does_not_hide_a_new_one_at_the_same_assertion(shop):
    edit(shop, "src/shop/__init__.py", "if count == 7:", "if count == 7 or count == 90210:")
    run = run_changed(shop, "-k", "tax")
    [finding] = run.findings
    found = {each["arguments"]["count"]: each["status"] for each in (finding, *finding["variants"])}
    assert run.status == 1 and found["90210"] == "new" and found.get("7", "present") == "present", (
        run
    )


def test_a_finding_fails_the_run_when_the_base_cannot_run_it(shop):
    edit(shop, "tests/test_shop.py", "test_price", "test_cost")
    run = run_changed(shop, "-x", "-k", "cost")
    assert run.status == 1 and "could not be run at the merge base" in run.output, run
    assert "the test is new" in run.output


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["attrs"]', "dependencies are not installed"),
        ("requirements-dev.txt", "attrs", "dependencies are not installed"),
        ("native/speed.c", "int x;", "compiled code is not built"),
        ("pyproject.toml", '[project]\nversion = "2"', None),
    ],
)
def test_a_base_is_not_run_with_what_the_change_has_installed(shop, tmp_path, name, text, why):
    shop.write(name, text)
    shop.git("add", ".")
    change = change_since("main", shop.root)
    (scratch := tmp_path / "scratch").mkdir()
    if why is None:
        assert (check_out(change, scratch).folder / "pyproject.toml").read_text() == ""
    else:
        with pytest.raises(UsageError, match=why):
            check_out(change, scratch)


def test_a_reference_that_gives_no_merge_base_is_refused(shop, tmp_path):
    for reference in ("nowhere", "--output=x", ""):
        with pytest.raises(UsageError, match="is no commit of this repository"):
            change_since(reference, shop.root)
    shop.git("clone", "--quiet", "--depth=1", shop.root.as_uri(), tmp_path / "clone")
    with pytest.raises(UsageError, match="fetch-depth: 0"):
        change_since("HEAD~1", tmp_path / "clone")
    with pytest.raises(UsageError, match="not a git repository"):
        change_since("main", tmp_path)


def aimed(project):
    change = change_since("main", project.root)
    return {
        (name, file.source.line(line), line in file.written)
        for name, file in change.files.items()
        for line in file.aims
    }


def test_what_is_aimed_at(project):
    source = textwrap.dedent("""
        WIDTH = 3
        PATTERN = "a" * WIDTH

        def deleted(x):
            if x is None:
                return
            return x

        def header(x=1):
            "Text."
            return [x]

        def long(x):
            # A comment.
            return max(
                x,
                1,
            )
    """)
    project.write("a b.py", source)
    project.write("user.py", "def use(x):\n    x += 1\n    return x == m.PATTERN\n")
    project.commit()
    for old, new in [("= 3", "= 4"), ("x=1", "x=2"), ("  1,", "  2,"), ("A comment", "Words")]:
        source = source.replace(old, new)
    project.write("a b.py", source.replace("    if x is None:\n        return\n", ""))
    project.write("new.py", "def fresh():\n    pass\n")
    assert aimed(project) == {
        ("a b.py", "return x", False),
        ("a b.py", "return [x]", True),
        ("a b.py", "return max(", True),
        ("user.py", "return x == m.PATTERN", False),
        ("new.py", "pass", True),
    }


def test_the_changed_statements_are_those_that_were_edited(project):
    def source(edited):
        return "def f():\n" + "".join(f"    x{n} = {int(n in edited)}\n" for n in range(12))

    project.write("a.py", source(()))
    project.commit()
    project.git("config", "diff.interHunkContext", "5")

    @settings(derandomize=True, database=None, deadline=None, max_examples=15)
    @given(st.sets(st.integers(0, 11)))
    def check(edited):
        project.write("a.py", source(edited))
        source_of.cache_clear()
        assert aimed(project) == {("a.py", f"x{n} = 1", True) for n in edited}

    check()


def test_a_search_is_steered_toward_the_changed_line(project):
    branches = "".join(f"    if kind == {n}:\n        return part_{n}(size)\n" for n in range(20))
    parts = "".join(f"def part_{n}(size):\n    return {n} if size > 5 else 0\n" for n in range(20))
    project.write("wide.py", f"{parts}def route(kind, size):\n{branches}")
    project.write_test("""
        import wide

        @given(st.integers(0, 10**6), st.lists(st.integers()))
        def test_route(kind, items):
            with open(".visits", "a") as visits:
                visits.write("x" * (wide.route(kind, len(items)) == 111))
    """)
    project.commit()
    edit(project, "wide.py", "return 11 if", "return 111 if")

    def visits(*arguments):
        project.write(".visits", "")
        assert (
            project.run("--corpus", f".corpus{len(arguments)}", *arguments, runs=5000).status == 0
        )
        return len((project.root / ".visits").read_text())

    assert visits("--changed", "main") > 2 * visits() > 0
