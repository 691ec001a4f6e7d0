"""What `hypothesis fuzz` has stored is taken in."""

import pytest
from given_state import state_for
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase, choices_to_bytes

from fuzzbridge.bridge.database import _key_of, saved_by_hypothesis
from fuzzbridge.choices import tape
from fuzzbridge.store.corpus import Corpus

TESTS = """
    import hashlib

    @given(st.text())
    def test_digest(text):
        assert hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:8] != "2bb80d53"
"""
# Under the keys of HypoFuzz 25.11.
STORE = """
from hypothesis import settings
from hypothesis.database import choices_to_bytes
from hypothesis.internal.reflection import function_digest
import test_it

test = test_it.test_digest.hypothesis.inner_test
test._hypothesis_internal_add_digest = b"test_it.py::test_digest"
settings().database.save(b"hypofuzz.test_keys", function_digest(test))
for suffix, text in [(b".hypofuzz.corpus", "covers"), (b".fixed", "mended"), (b"", "secret")]:
    settings().database.save(function_digest(test) + suffix, choices_to_bytes([text]))
"""


@pytest.fixture
def moved(project):
    project.write_test(TESTS)
    assert project.python("-c", STORE) == (0, "")
    return project


def stored(project):
    store = Corpus(project.root / "corpus").target("test_it.py::test_digest")
    return {tape.decode(saved)[0] for saved in store.inputs()}


def test_the_first_run_takes_it_in(moved):
    run = moved.run("--no-shrink", "-x")
    assert [each["arguments"] for each in run.findings] == [{"text": "'secret'"}], run
    assert stored(moved) >= {"covers", "mended", "secret"}


def test_corpus_add_takes_it_in(moved):
    status, output = moved.command("corpus", "add")
    assert (status, stored(moved)) == (0, {"covers", "mended", "secret"}), output
    moved.write_test(TESTS.replace("2bb80d53", "00000000"))
    status, output = moved.command("corpus", "add", "test_it.py")
    assert status == 2 and "holds nothing from `hypothesis fuzz`" in output


def test_each_case_of_a_test_gets_what_the_installed_hypothesis_stored_for_it(project):
    project.write_test("""
        import hashlib, os, pytest

        @pytest.mark.parametrize("word", ["one", "two"])
        @given(data=st.data())
        def test_case(word, data):
            text = data.draw(st.text(min_size=3))
            if "PLAIN" in os.environ:
                assert word == "one" or len(text) < 9
            else:
                assert hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:8] != "f120bb56"
    """)
    assert project.pytest("--hypothesis-verbosity=quiet", env={"PLAIN": "1"})[0] == 1
    run = project.run("--no-shrink", runs=3)
    found = {name: len(target["findings"]) for name, target in run.targets.items()}
    assert found == {"test_case[one]": 0, "test_case[two]": 1}, run


def test_the_shrunk_failure_that_hypothesis_stored_comes_before_its_other_inputs():
    state, database = state_for(st.integers(), print), InMemoryExampleDatabase()
    state.settings = settings(database=database)
    for suffix, number in ((b".pareto", 1), (b".secondary", 2), (b"", 3)):
        database.save(_key_of(state.test) + suffix, choices_to_bytes([number]))
    assert saved_by_hypothesis(state) == [[3], [2], [1]]
