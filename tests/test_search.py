"""What the search can find, in a fixed number of executions, through the command line."""

import pytest

PUZZLES = """
    import datetime, decimal, enum, re, struct, zlib
    from hypothesis import event, stateful, target

    @given(st.integers())
    def test_arithmetic(n):
        assert n * 3 + 11 != 8_675_309 * 3 + 11

    @given(st.floats(), st.floats())
    def test_float_window(x, y):
        assert not (41.5 < x < 41.500001 and y == -x)

    @given(st.text())
    def test_keywords(text):
        head, _, rest = text.partition("->")
        if head.lower() in {"route", "divert"} and rest.endswith("!now"):
            raise LookupError

    @given(st.binary())
    def test_packed_fields(data):
        if len(data) > 10 and data.startswith(b"BLOB"):
            assert struct.unpack_from("<HI", data, 4) != (513, 0xC0FFEE42)

    @given(st.binary(min_size=1), st.integers(0, 2**32))
    def test_checksum(payload, checksum):
        if zlib.adler32(payload) == checksum:
            assert not payload.endswith(b"tail")

    STAMP = re.compile(r"v(\\d+)\\.(\\d+)-rc(\\d)")

    @given(st.text())
    def test_own_regex(text):
        assert not STAMP.fullmatch(text)

    @given(st.from_regex(r"id-[a-z]{1,12}", fullmatch=True))
    def test_word_from_regex(name):
        assert name != "id-" + "yarbil"[::-1]

    SCALARS = st.none() | st.integers() | st.text()

    @given(st.recursive(SCALARS, lambda inner: st.dictionaries(st.text(), inner)))
    def test_nested_keys(document):
        if isinstance(document, dict) and isinstance(inner := document.get("retry"), dict):
            assert inner.get("mode") != "forever"

    @given(st.dates())
    def test_one_date(day):
        assert day != datetime.date(1987, 6, 5)

    @given(st.lists(st.integers()))
    def test_many_distinct(numbers):
        seen = set()
        for number in numbers:
            if number not in seen:
                seen.add(number)
        assert len(seen) < 50

    @given(st.lists(st.integers(0, 9), max_size=12))
    def test_climbing_a_target(digits):
        score = sum(map(int.__eq__, digits, map(int, "318207465930")))
        target(score)
        assert score < 12

    @given(st.data())
    def test_dependent_draws(data):
        low = data.draw(st.integers(0, 10**9))
        assert data.draw(st.integers(low, 2 * 10**9)) - low != 777_777

    @given(st.text())
    def test_lazy_import(text):
        import helper
        helper.check(text)

    @given(st.integers().filter(lambda n: n > 1000), st.text().filter(lambda s: len(s) >= 3))
    def test_folded_filters(n, text):
        assert n != 123_456

    @given(st.text())
    def test_method_in_an_assertion(text):
        assert not text.startswith("tluafed"[::-1] + "-" * 3)

    class Lock(stateful.RuleBasedStateMachine):
        turned = 0

        @stateful.rule(digit=st.integers(0, 99))
        def turn(self, digit):
            if digit == (self.turned * 37 + 5) % 100:
                self.turned += 1
            else:
                self.turned = 0
            assert self.turned < 8

    TestLock = Lock.TestCase
"""
HELPER = """
    def check(text):
        HANDLERS.get(text[:1], len)(text[1:])

    def by_name(name):
        if name == "deep" + "ly":
            raise KeyError

    HANDLERS = {"@": by_name}
"""
MINIMA = {
    "test_arithmetic": {"n": "8675309"},
    "test_own_regex": {"text": "'v0.0-rc0'"},
    "test_word_from_regex": {"name": "'id-libray'"},
    "test_nested_keys": {"document": "{'retry': {'mode': 'forever'}}"},
    "test_one_date": {"day": "datetime.date(1987, 6, 5)"},
    "test_lazy_import": {"text": "'@deeply'"},
    "test_folded_filters": {"n": "123456", "text": "'000'"},
}


@pytest.mark.parametrize("engine", ["portable", pytest.param("libfuzzer", marks=pytest.mark.slow)])
def test_puzzles_that_generators_miss_are_found_confirmed_and_shrunk(project, engine):
    project.write_test(PUZZLES)
    project.write("helper.py", HELPER)
    if engine == "libfuzzer":
        pytest.importorskip("atheris")
    run = project.run("-x", "--engine", engine, "--time", "170s", runs=100_000)
    assert run.report["engine"].lower() == engine
    confirmed = {name: [f["confirmed"] for f in t["findings"]] for name, t in run.targets.items()}
    assert confirmed == {name: [True] for name in run.targets}, run
    assert len(confirmed) == 16
    assert {name: run.targets[name]["findings"][0]["arguments"] for name in MINIMA} == MINIMA


def test_the_standard_library_guides_but_the_tools_do_not(project):
    project.write_test("""
        import shlex

        @given(st.text())
        def test_library(text):
            try:
                shlex.split(text)
            except ValueError:
                pass

        @given(st.from_regex("[a-z]+"), st.decimals(), st.emails())
        def test_nothing(a, b, c):
            assume(a)
    """)
    run = project.run(runs=1000)
    assert run.targets["test_library"]["coverage"] > 20, run
    assert run.targets["test_nothing"]["coverage"] == 1


def test_a_failing_example_that_has_no_choices_does_not_leave_the_run_green(project):
    project.write_test("""
        @example(-5)
        @given(st.integers(0, 9).map(lambda n: n * 2))
        def test_even(n):
            assert n >= 0
    """)
    run = project.run()
    [found] = run.findings
    assert (run.status, found["explicit"]) == (1, True) and "n=-5" in found["message"], run


def test_a_failure_that_happens_once_is_kept_but_one_that_tracing_causes_is_not(project):
    project.write_test("""
        import os, sys, pytest

        calls = []

        @pytest.mark.parametrize("fatal", range(4, 64, 12))
        @given(st.integers())
        def test_once(fatal, n):
            calls.append((fatal, n * 2 == 12345))
            if sum(one == fatal for one, _ in calls) == fatal and not os.path.exists(str(fatal)):
                os.mkdir(str(fatal))
                raise ValueError

        @given(st.integers())
        def test_unwatched(n):
            assert sys.getprofile() is None
    """)
    run = project.run("-x", runs=200)
    assert run.targets.pop("test_unwatched")["findings"] == [], run
    assert [found["confirmed"] for found in run.findings] == [False] * 5, run


def test_the_best_score_lasts_through_pruning_into_the_next_run(project):
    project.write_test("""
        import zlib
        from hypothesis import target

        @given(st.tuples(*[st.integers(0, 255)] * 12))
        def test_load(knobs):
            load = sum(zlib.crc32(bytes(pair)) % 256 for pair in enumerate(knobs))
            with open("scores", "a") as scores:
                print(load, file=scores)
            target(load)
    """)
    scores = project.root / "scores"
    project.run(runs=3000)
    best = max(map(int, scores.read_text().split()))
    assert project.command("corpus", "prune")[0] == 0
    scores.unlink()
    project.run("--seed", 2, runs=50)
    assert max(map(int, scores.read_text().split())) >= best
