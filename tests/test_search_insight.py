"""What the page is told of a search: samples, events, rejections, and where it is stuck."""

import pickle

import pytest
from project import Project

SECRET = "zq8-Hk3v-77Pw-x1"
TESTS = """
import hashlib, os
from hypothesis import event

def scrambled(n):
    return int.from_bytes(hashlib.sha256(b"%d" % n).digest()[:5])

@given(st.integers())
def test_stuck(n):
    event("sign", "negative" if n < 0 else "other")
    if n == 4711:
        raise KeyError
    if n % 2:
        return
    elif scrambled(n) == 123456789:
        print("never")
    assert n != n + 1

any_number = st.integers().filter(lambda n: n != n + 1)

@given(any_number.filter(lambda n: scrambled(n) % 20 == 0), st.integers())
def test_rejects(n, m):
    assume(scrambled(m) % 8)

@given(st.text())
def test_secret(text):
    if text[::-1] + "!" == os.environ["API_TOKEN"]:
        print("never")
    if text == os.environ["API_TOKEN"]:
        print("at once")
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("insight"))
    project.write_test(TESTS)
    run = project.run("--html", "p.html", "--pickle", "p", "--no-shrink", env={"API_TOKEN": SECRET})
    assert run.status == 1, run
    targets = pickle.loads((project.root / "p").read_bytes()).targets
    return {t.id.partition("::")[2]: t for t in targets}, (project.root / "p.html").read_text()


def test_a_branch_that_is_never_passed_is_shown_with_its_nearest_operands(watched):
    [stuck] = watched[0]["test_stuck"].insight.stuck
    assert (stuck.place.code, stuck.never) == ("elif scrambled(n) == 123456789:", True)
    [(nearest, wanted)] = stuck.operands
    assert wanted == "123456789" and int(nearest) < 2**40 / 20
    assert f"nearest: {nearest} against 123456789" in watched[1]


def test_events_are_counted_and_inputs_sampled(watched):
    target = watched[0]["test_stuck"]
    events = target.insight.events
    assert events.keys() == {"sign: negative", "sign: other"}
    assert events.total() == pytest.approx(target.executions, abs=10)
    assert target.insight.samples and all(
        s.startswith("test_stuck(") for s in target.insight.samples
    )


def test_the_filter_that_rejects_most_is_named(watched):
    target = watched[0]["test_rejects"]
    ((first, place), _), ((second, other), _) = target.insight.rejections.most_common()
    assert {first: place.line, second: other.line} == {"filter": 22, "assume": 24}
    assert target.insight.rejections.total() == target.rejected


def test_no_part_of_a_secret_reaches_the_page(watched):
    targets, page = watched
    assert "resembles a secret" in targets["test_secret"].insight.stuck[0].operands[0][0]
    assert not any(SECRET[at : at + 5] in page for at in range(len(SECRET) - 4))
