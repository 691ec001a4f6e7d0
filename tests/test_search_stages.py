"""Each stage and feedback finds what it is there for. Searches run here, seeded and counted."""

import base64
import contextlib
import datetime
import enum
import json
import operator
import random
import re
import shlex
import struct
import unicodedata
import urllib.parse
import zlib
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
import yaml
from given_state import state_for, state_of
from hypothesis import assume, event, example, given, settings, stateful
from hypothesis import strategies as st
from test_bridge_decoder import assuming, composed
from test_mutate import OPERANDS

from fuzzbridge import checks
from fuzzbridge.bridge.construction import quick_construction
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.instrument.generated import keep_sources
from fuzzbridge.search import fuzzer as fuzzing
from fuzzbridge.search import roots
from fuzzbridge.search.feedbacks.acceptance import Acceptance
from fuzzbridge.search.feedbacks.nearness import Nearness
from fuzzbridge.search.feedbacks.outcomes import Outcomes
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.plan import Plan, SliceOver, Unlinked
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.shares import Shares
from fuzzbridge.search.size_limit import SizeLimit
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.stages.solving import Solving
from fuzzbridge.search.trial import Trial


class Reached(Exception):
    pass


class Objective:
    def consider(self, choices, error, *, watched):
        raise error


@pytest.fixture
def search(tmp_path):
    current = CurrentInput.create(tmp_path / "current")

    def search(state, runs, seed=1, inputs=()):
        executor, plan = Executor(state), Plan(seed, runs=runs, inputs=list(inputs))
        runner = Runner(executor, plan, Unlinked(current, tmp_path))
        fuzzer = Fuzzer(runner, Objective(), plan)
        with executor.active(), runner.instrumenting(), pytest.raises(SliceOver):
            while True:
                fuzzer.tell(runner.execute(fuzzer.ask()))
        fuzzer.summarize(is_last=True)
        return fuzzer

    yield search
    current.close()


def reach(condition):
    if condition:
        raise Reached


def masks(numbers):
    first, second, third = numbers
    reach(all([first >> 9 == 0x1234, second & 0xFF0F0 == 0xA70C0, (third ^ third >> 7) == 0x5EED5]))


def remainder(number):
    reach(number * 48_271 % 2_147_483_647 == 1_234_567)


def one_past_a_bound(numbers):
    reach(sum(number % 3 == 1 for number in set(numbers)) > 20)


def shifted_letters(text):
    reach("".join(chr(ord(letter) ^ 5 + at) for at, letter in enumerate(text)) == "open sesame")


def word_in_a_loop(data):
    for at, letter in enumerate(b"the five boxing wizards jump quickly over it"[::-1]):
        if at >= len(data) or data[at] != letter:
            return
    raise Reached


def json_in_base64(text):
    try:
        claims = json.loads(base64.urlsafe_b64decode(text))
    except (ValueError, RecursionError):
        return
    if isinstance(claims, dict) and isinstance(scope := claims.get("scope"), dict):
        reach(scope.get("role") == "owner")


def compressed_record(data):
    try:
        kind, size = struct.unpack("<HI", zlib.decompress(data))
    except (zlib.error, struct.error):
        return
    reach(kind == 0xBEEF and size == 70_000)


def query(text):
    reach(urllib.parse.parse_qs(text).get("next") == ["a&b=c"])


def moment(text):
    try:
        reach(datetime.datetime.fromisoformat(text) == datetime.datetime(2038, 1, 19, 3, 14))
    except ValueError:
        return


@dataclass(order=True)
class Release:
    major: int
    minor: int


def window(release):
    reach(Release(811, 4000) <= release < Release(811, 4003))


RULES = [lambda text: text.startswith("x-"), lambda text: text[2:] == "forwarded" + "-for"]


def lambdas(text):
    reach(all(map(lambda rule: rule(text), RULES)))  # noqa: C417


keep_sources()
GENERATED = {}
exec("def check(n):\n    return n * 7 == 6_999_993", GENERATED)


def generated(number):
    reach(GENERATED["check"](number))


Key = enum.Enum("Key", [f"K{number}" for number in range(12)])
KEYS = list(Key)
MOVES = [{KEYS[state * 7 % 12]: state + 1} for state in range(14)]


def table(keys):
    state = 0
    for key in keys:
        state = MOVES[state].get(key, 0)
        reach(state * 31 % 434 == 0 < state)


def long_and_distinct(numbers):
    reach(bytes(len(set(numbers))).startswith(bytes(700)))


def sorted_and_long(numbers):
    assume(all(low < high for low, high in zip(numbers, numbers[1:], strict=False)))  # noqa: RUF007
    reach(numbers[24:])


def disguised(name):
    if name.lower() not in {"administrator"}:
        reach({"administrator"}.issuperset([unicodedata.normalize("NFKC", name)]))


def nested(text):
    def block(rest, depth):
        if rest.startswith("pass"):
            return rest[4:], depth
        if rest.startswith("begin "):
            rest, depth = block(rest[6:], depth + 1)
            if rest.startswith(" end"):
                return rest[4:], depth
        raise SyntaxError

    try:
        reach(bytes(block(text[:500], 0)[1])[5:])
    except SyntaxError:
        return


def sentence(text):
    words = text.split()[::-1]

    def take(*options):
        if not words or words[-1] not in options:
            raise SyntaxError
        return words.pop()

    def phrase():
        if take("it", "either") == "it":
            return 1
        count = phrase()
        take("or")
        take("else")
        return count + phrase()

    with contextlib.suppress(SyntaxError, RecursionError):
        reach(bytes(phrase() * (not words))[4:])


NEEDED = frozenset({"flour", "yeast", "water"})


def fields(text):
    reach(all(map(frozenset(text.split(";")).issuperset, [NEEDED])))


def many_distinct_lines(text):
    reach(bytes(len({line for line in text.splitlines() if line.startswith("#!")}))[60:])


def long_shared_prefix(keys):
    reach(len(set(keys)) > 1 and operator.eq(min(keys)[:300], max(keys)[:300]) and min(keys)[299:])


def across_a_leap_years_end(moments):
    start, end = moments
    if datetime.timedelta(hours=47) < end - start < datetime.timedelta(hours=49):
        reach(f"{start:%j} {end:%j}" in {"366 002"})


def three_remainders(number):
    if number % 1009 == 5 and number % 1013 == 77:
        reach(number % 997 == 400)


def word_in_packed_numbers(numbers):
    reach(b"STOP" in bytes(number * 7 % 251 for number in numbers))


def one_subtree_twice_over(tree):
    def height(node):
        return 1 + height(node[0]) if type(node) is tuple and operator.eq(*node) else 0

    reach(bytes(height(tree))[3:])


def remainder_behind_a_checksum(data):
    body = data[:-4]
    if len(body) > 3 and zlib.crc32(body) == int.from_bytes(data[-4:]):
        reach(int.from_bytes(body[:4]) * 7 % 100_003 == 4242)


def ratio_among_conditions(numbers):
    first, second, third = numbers
    is_ratio, is_offset = first * 977 == second * 613, third == first + 5
    reach(all([is_ratio, is_offset, first > 10**8, first < 10**8 + 10**4]))


def narrow_bucket(number):
    reach((number * 48_271 + 2**30) % 2_147_483_647 < 2)


WORD = st.integers(0, 2**32 - 1)
PUZZLES = {
    masks: st.tuples(WORD, WORD, WORD),
    remainder: WORD,
    one_past_a_bound: st.lists(st.integers()),
    shifted_letters: st.text(st.characters(max_codepoint=0xD7FF), max_size=20),
    word_in_a_loop: st.binary(),
    json_in_base64: st.text(),
    compressed_record: st.binary(),
    query: st.text(),
    moment: st.text(),
    window: st.builds(Release, st.integers(0, 9999), st.integers(0, 9999)),
    lambdas: st.text(),
    generated: st.integers(),
    table: st.lists(st.sampled_from(Key)),
    long_and_distinct: st.lists(st.integers()),
    sorted_and_long: st.lists(st.integers()),
    disguised: st.text(),
    nested: st.text(),
    sentence: st.text(),
    fields: st.text(),
    many_distinct_lines: st.text(),
    long_shared_prefix: st.lists(st.binary()),
    across_a_leap_years_end: st.tuples(st.datetimes(), st.datetimes()),
    three_remainders: st.integers(0, 10**12),
    word_in_packed_numbers: st.lists(WORD),
    one_subtree_twice_over: st.recursive(WORD, lambda child: st.tuples(child, child)),
    remainder_behind_a_checksum: st.binary(),
    ratio_among_conditions: st.tuples(WORD, WORD, WORD),
    narrow_bucket: WORD,
}


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("puzzle", PUZZLES, ids=lambda puzzle: puzzle.__name__)
def test_a_puzzle_is_solved(search, puzzle, seed):
    with pytest.raises(Reached):
        search(state_for(PUZZLES[puzzle], puzzle), 50_000, seed)


def test_solving_survives_a_repair_that_moves_the_choices(search, monkeypatch):
    def body(message):
        items, size = message
        if len(items) == size > 68:
            max(size, 70)

    monkeypatch.setattr(fuzzing, "STAGES", [Solving])
    state = state_for(st.tuples(st.lists(st.none()), st.integers()), body)
    stored = [tape.encode([*[True] * 90, False, 90])]
    assert search(state, 2000, inputs=stored).runner.executor.executions == 2000


def test_a_state_that_no_branch_shows_is_reached(search):
    class Maze(stateful.RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.place = 0

        @stateful.rule(turn=st.integers(0, 5))
        def walk(self, turn):
            self.place = (self.place + 1) * (not (turn + self.place**2) % 6)
            reach(bytes(self.place)[11:])

    with pytest.raises(Reached):
        search(state_of(Maze), 50_000)


def test_a_stalled_search_restarts_and_keeps_what_the_restart_finds(search, monkeypatch):
    class OnlyAfterRestart(Stage):
        share, made = 1.0, 0

        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.number, OnlyAfterRestart.made = self.made, self.made + 1

        def trials(self):
            yield from (Trial([self.number * 6 + at]) for at in range(6))

    def body(number):
        event(str(min(number, 20)))

    monkeypatch.setattr(fuzzing, "STAGES", [OnlyAfterRestart])
    stored = search(state_for(st.integers(), body), 50_000).runner.progress.inputs
    assert tape.encode([12]) in stored


def test_a_whole_sentence_is_kept_for_a_branch_that_a_broken_one_reached_first(search):
    @given(text=st.text())
    def test(text):
        try:
            if text.startswith("let"):
                text = text[3:]
            float(text)
        except ValueError:
            return

    stored = [tape.encode([text]) for text in ("1", "let", "let1", "let2")]
    fuzzer = search(state_of(test), 12, inputs=stored)
    kept = [best.entry.choices for best in fuzzer.corpus.feedback(Acceptance).best.values()]
    assert ["let1"] in kept and ["let"] not in kept and ["let2"] not in kept


def test_may_raise_counts_as_a_handler_of_refusals(search):
    @given(text=st.text())
    @checks.may_raise(ValueError)
    def test(text):
        int(text[3:] if text.startswith("let") else text)

    fuzzer = search(state_of(test), 12, inputs=[tape.encode([t]) for t in ("1", "let", "let1")])
    kept = [best.entry.choices for best in fuzzer.corpus.feedback(Acceptance).best.values()]
    assert ["let1"] in kept and ["let"] not in kept
    names = dict(fuzzer.runner.instrumenter.branch_names())
    assert len(names) == fuzzer.runner.instrumenter.counters.count


@pytest.mark.parametrize("seed", range(4))
def test_the_projects_own_comparison_does_not_wait_behind_a_librarys(search, seed):
    @given(text=st.text())
    def test(text):
        yaml.safe_dump(text)
        reach(text == "not by chance")

    with pytest.raises(Reached):
        search(state_of(test), 400, seed)


def test_code_that_ran_unwatched_is_still_discovered(search):
    def body(number):
        if number == 77_001:
            shlex.join([str(number)])

    # The strategy calls it first, for which it is not instrumented.
    fuzzer = search(
        state_for(st.lists(st.text()).map(shlex.join).flatmap(lambda _: st.integers()), body), 500
    )
    assert any(name.startswith("shlex ") for _, name in fuzzer.runner.instrumenter.branch_names())


def test_a_class_of_characters_is_followed_as_a_pattern(search):
    fuzzer = search(state_for(st.text(), lambda text: None if text.isdigit() else reach(0)), 100)
    parents = filter(None, (entry.parent for entry in fuzzer.corpus.scheduler.entries))
    [pattern] = {each.right for parent in parents for each in parent.comparisons}
    assert re.fullmatch(pattern, "42") and not re.fullmatch(pattern, "4x")


def test_a_sample_of_a_list_is_built_once_and_keeps_its_types():
    with quick_construction():
        assert st.sampled_from([1, "a"]) is st.sampled_from([1, "a"])
        assert [type(st.sampled_from([one, 2]).elements[0]) for one in (1, True)] == [int, bool]
        assert st.sampled_from([[], []]) is not st.sampled_from([[], []])


@pytest.mark.parametrize("seed", range(6))
def test_no_stage_or_feedback_raises_whatever_the_test_compares(search, seed):
    uses = [
        *(lambda a, b: a == b, lambda a, b: a < b, lambda a, b: b in a, lambda a, b: a[b]),
        *(lambda a, b: a.startswith(b), lambda a, b: a.endswith(b), lambda a, b: b.match(a)),
        *(lambda a, b: a.index(b), lambda a, b: b / a, lambda a, b: getattr(a, b, None)),
        *(lambda a, b: json.loads(a), lambda a, b: int(a, 16), lambda a, b: a.decode("utf-16")),
        *(lambda a, b: max(a, b) * 3 > 7, lambda a, b: (a, b) >= (b, a), lambda a, b: 7 * a != b),
        *(lambda a, b: a.isdigit(), lambda a, b: a[-1:] in b, lambda a, b: b.match(a[-1:])),
    ]
    rng = random.Random(seed)
    others = [*rng.sample([each for each in OPERANDS if each != 10**400], 6), 10**400]

    def body(value):
        for part in (value[0], value[1], *value[1][:3]):
            for use, other in zip(uses * 2, others * 6, strict=False):
                with contextlib.suppress(Exception):
                    use(part, other if type(part) in (int, float) or other != 10**400 else part)

    parts = st.integers(-(2**20), 2**20) | st.floats() | st.text() | st.binary() | st.datetimes()
    fuzzer = search(
        state_for(st.tuples(st.none() | composed(rng, 2), st.lists(parts)), body), 2500, seed
    )
    assert len(fuzzer.corpus.feedback(Outcomes).best) > 5


def test_instrumenting_a_lambda_does_not_change_what_choices_mean(search):
    drawn = []

    def body(data):
        # Folded into a bound, the filter makes the simplest value 90. Otherwise it rejects it.
        drawn.append(data.draw(st.integers(0, 99).filter(lambda number: number >= 90)))

    fuzzer = search(state_for(st.data(), body), 300)
    assert set(drawn) == set(range(90, 100)) and fuzzer.runner.progress.rejected == 0


def test_a_maximum_and_a_near_comparison_are_stored_and_come_back(search):
    def body(numbers):
        assert sum(zlib.crc32(bytes(pair)) % 256 for pair in enumerate(numbers)) != -1

    def best(fuzzer):
        return max(each.score for each in fuzzer.corpus.feedback(Nearness).best.values())

    state = state_for(st.lists(st.integers(0, 255), min_size=12, max_size=12), body)
    first = search(state, 5000)
    stored = first.runner.progress.inputs
    assert best(search(state, 200, 2, stored)) >= best(first)
    assert best(search(state, 200, 2)) < best(first)


def test_a_large_program_takes_back_every_input_that_was_stored_for_a_comparison(search):
    def body(number):
        yaml.safe_dump("a")
        assert number != 10**9

    stored = [tape.encode([number]) for number in range(1000, 1060)]
    fuzzer = search(state_for(st.integers(max_value=1059), body), 70, inputs=stored)
    nearest = fuzzer.corpus.feedback(Nearness).best.values()
    assert fuzzer.corpus.is_large and max(best.improvements for best in nearest) >= 60


def test_a_stage_gets_time_by_what_it_has_lately_gained():
    class Plain(Stage):
        share, stamina = 1.0, 1.0

        def __init__(self):
            self.unvisited = []
            self.spent, self.is_over, self.corpus = 0.0, False, SimpleNamespace(added=0)

    stages = [Plain(), Plain()]
    shares = Shares(stages)
    for fruitful in (0, 1):
        before = [stage.spent for stage in stages]
        for _ in range(2000):
            account = shares.next()
            shares.charge(account, 0.002, 0.1 * (account.stage is stages[fruitful]), is_idle=False)
        spent = [stage.spent - earlier for stage, earlier in zip(stages, before, strict=True)]
        assert spent[fruitful] > 1.5 * spent[1 - fruitful] > 0


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@example(497661, 0, 1, 13, 3)
@example(0, 1806, 554, 1, 2)
@given(WORD, WORD, st.integers(1, 2**20), st.integers(1, 20), st.integers(0, 3))
def test_a_root_is_found_through_a_line_a_shift_a_remainder_or_xor(
    start, root, factor, shift, kind
):
    function = [
        lambda x: factor * x + shift,
        lambda x: x >> shift,
        lambda x: (factor * x + shift) % 1_000_003,
        lambda x: x ^ x >> shift ^ factor,
    ][kind]
    wanted, other = function(root), start ^ 1 << 31
    known = {x: (function(x), wanted) for x in (start, other)}
    assume(wanted not in (function(start), function(other)) and function(start) != function(other))
    tries = roots.tries(known, 0, 2**32 - 1, random.Random(0))
    x = next(tries)
    for _ in range(200):
        if function(x) == wanted:
            return
        x = tries.send((function(x), wanted))
    raise AssertionError("not found")


def test_inputs_grow_while_they_are_quick_and_shrink_after_a_slow_one():
    limit = SizeLimit()
    limit.start()
    assert not limit.allows(60_000)
    for size in (1000, 4000, 16_000):
        assert limit.allows(size)
        limit.note(size, took=0.001, seconds=1, attempts=10_000)
    assert limit.allows(60_000)
    limit.note(60_000, took=0.5, seconds=1, attempts=10_000)
    assert not limit.allows(60_000) and limit.allows(16_000)
    # After a long search, the same time is a small part of it.
    limit.note(30_000, took=0.5, seconds=100, attempts=1_000_000)
    assert limit.allows(60_000)


def test_the_first_valid_input_discovers_the_test_though_a_filter_has_run_before(search):
    def body(text):
        shlex.quote(text)

    fuzzer = search(state_for(st.text().map(assuming).filter(any), body), 5)
    assert any(name.startswith("shlex ") for _, name in fuzzer.runner.instrumenter.branch_names())
