"""A saved finding through later runs: failing, known, fixed, re-encoded or stale."""

import pytest

EDITED = """
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, rule

@given({plain})
def test_plain(n):
    assert n != 4711

@given(st.data())
def test_draws(data):
    text = data.draw({text})
    n = data.draw({plain})
    assert n != 4711 or text != "a"

@given({narrowed})
def test_narrowed(n):
    assert n != 4711

@given(st.data())
def test_narrowed_draw(data):
    assert data.draw({narrowed}) != 4711

@given(st.integers())
def test_repaired(n):
    assert n != 4711 or {repaired}

@given(st.integers())
def test_fails_anew(n):
    if n == 4711:
        raise {error}

class Shelf(RuleBasedStateMachine):
    items = Bundle("items")
    @initialize(n={plain})
    def start(self, n):
        pass
    @rule(target=items, n={plain})
    def put(self, n):
        return n
    @rule(item=items)
    def take(self, item):
        assert item != 4711
    {rule}
TestShelf = Shelf.TestCase

class Narrowed(RuleBasedStateMachine):
    @rule(n={narrowed})
    def put(self, n):
        assert n != 4711
TestNarrowed = Narrowed.TestCase
"""
BEFORE = {
    "plain": "st.integers()",
    "text": "st.text()",
    "narrowed": "st.integers()",
    "repaired": False,
    "error": "KeyError",
    "rule": "",
}
AFTER = {
    "plain": "st.none() | st.integers()",
    "text": "st.none() | st.text()",
    "narrowed": "st.integers(0, 9)",
    "repaired": True,
    "error": "OSError",
    "rule": "@rule()\n    def dust(self): pass",
}


def statuses(run):
    return {
        name.partition("::")[0]: sorted(each["status"] for each in target["findings"])
        for name, target in run.targets.items()
    }


def test_edits_never_lose_a_finding(project):
    project.write_test(EDITED.format(**BEFORE))
    first = project.run("-x", runs=20_000)
    assert set(map(tuple, statuses(first).values())) == {("new",)}, first

    project.write_test(EDITED.format(**AFTER))
    second = project.run(runs=1)
    assert statuses(second) == {
        "test_plain": ["failing"],
        "test_draws": ["failing"],
        "test_narrowed": ["stale"],
        "test_narrowed_draw": ["stale"],
        "test_repaired": ["fixed"],
        "test_fails_anew": ["failing", "new"],
        "TestShelf": ["failing"],
        "TestNarrowed": ["stale"],
    }, second
    for name in ("test_plain", "test_draws", "TestShelf::runTest"):
        [old], [new] = first.targets[name]["findings"], second.targets[name]["findings"]
        assert new["program"] == old["program"] and new["input"] != old["input"]
    assert all((project.root / each["file"]).exists() for each in first.findings)
    status, output = project.command(
        "replay", second.targets["test_narrowed"]["findings"][0]["file"]
    )
    assert status == 1 and "STALE" in output


def test_a_known_finding_passes_the_run_and_a_new_one_beside_it_does_not(project):
    test = """
        @given(st.integers())
        def test_it(n):
            assert n != 4711
    """
    project.write_test(test)
    [finding] = project.run().findings
    assert project.command("known", finding["file"], "--reason", "upstream")[0] == 0
    run = project.run()
    assert (run.status, statuses(run)) == (0, {"test_it": ["known"]})

    project.write_test(test + "        assert n != 1234\n")
    run = project.run()
    assert (run.status, statuses(run)) == (1, {"test_it": ["known", "new"]})


@pytest.mark.slow
def test_a_finding_is_judged_under_its_own_limits_and_hash_seed(project):
    project.write_test("""
        import os, time

        @given(st.integers())
        def test_slow(n):
            if n == 4711:
                time.sleep(1)

        @given(st.integers())
        def test_large(n):
            if n == 4711:
                kept = b"x" * 250 * 2**20
                time.sleep(0.1)

        @given(st.integers())
        def test_hash_seed(n):
            assert n != 4711 or os.environ["PYTHONHASHSEED"] != "7"
    """)
    project.write("pyproject.toml", '[tool.fuzzbridge.targets."*test_large"]\ntimeout = "20s"\n')
    limits = ["--timeout", "0.3s", "--memory", "200MiB", "-x", "--no-shrink"]
    first = project.run(*limits, env={"PYTHONHASHSEED": "7", "CI": "true"})
    assert [each["kind"] for each in first.findings] == ["timeout", "memory", "exception"], first

    second = project.run("-x", "--no-shrink", env={"PYTHONHASHSEED": "0"})
    assert [each["status"] for each in second.findings] == ["failing"] * 3, second
    status, output = project.command("replay", *(each["file"] for each in first.findings))
    assert status == 1 and output.count("STILL FAILING") == 3, output
    assert project.command("replay", "--timeout", "30s", first.findings[0]["file"])[0] == 0

    for finding in first.findings:
        assert finding["replay_input"] in first.output
        seed, _, *arguments = finding["replay_input"].split()
        status, output = project.command(*arguments, env=dict([seed.split("=")]))
        assert status == 1 and finding["type"] in output, output


def test_a_value_that_holds_something_of_its_process_is_still_proven_fixed(project):
    test = """
        import os, threading

        TOKEN = os.urandom(8).hex()

        row = st.integers(0, 9).map(lambda n: (n, TOKEN, threading.get_ident(), hash((n, TOKEN))))

        @given(st.lists(row))
        def test_it(rows):
            assert all(row[0] != {} for row in rows)
    """
    project.write_test(test.format(7))
    assert project.run().status == 1
    project.write_test(test.format(-77))
    assert [found["status"] for found in project.run().findings] == ["fixed"]


@pytest.mark.parametrize(
    ("strategy", "bad"),
    [
        ("st.sampled_from([f'name {(first + at) % 50}' for at in range(50)])", "name 40"),
        ("st.sampled_from([2**40 + (first + at) % 50 for at in range(50)])", 2**40 + 40),
        ("st.booleans().map(lambda flag: f'name {first + flag}')", "name 1"),
        ("st.text().map(lambda text: f'name {first + len(text)}')", "name 1"),
    ],
)
def test_a_sample_whose_order_differs_in_each_process_is_not_called_fixed(project, strategy, bad):
    test = """
        with open(__file__ + ".imports", "a") as imports:
            imports.write(".")
            first = {}

        # As a set of objects is ordered by their addresses.
        @given({})
        def test_it(name):
            assert name != {!r}
    """
    project.write_test(test.format(0, strategy, bad))
    [found] = project.run().findings
    project.write_test(test.format("imports.tell()", strategy, bad))
    status, output = project.command("replay", found["file"])
    assert status == 1 and output.startswith(("STALE", "FAILING")), output
