"""`fuzzbridge corpus harvest`."""

import hashlib

from fuzzbridge.choices import tape
from fuzzbridge.store.corpus import Corpus

LIBRARY = """
import hashlib

def _scan(source):
    return source

def load(stream):
    return _scan(stream.read())

def parse(source, *, strict=False):
    if hashlib.md5(_scan(source).encode()).hexdigest() == "%s" and not strict:
        raise IndexError

def scale(numbers, factor):
    return [number * factor for number in numbers]
"""
PLAIN_TESTS = """
import io, os, pytest, library

@pytest.fixture
def parsed():
    library.parse("from a fixture")

def test_parse(parsed):
    library.parse("let x = 1", strict=True)
    library.parse(os.environ["API_TOKEN"])
    with pytest.raises(AttributeError):
        library.parse(None)

def test_hang():
    while True:
        pass

def test_load():
    library.load(io.StringIO("from a stream"))

def test_scale():
    library.scale((1, 2, 3), 70)
    library.scale([-1], 2)
"""
TARGETS = """
import library

@given(strict=st.booleans(), text=st.text())
def test_text(strict, text):
    library.parse(text, strict=strict)

@given(st.binary())
def test_bytes(data):
    library.parse(data.decode("utf-8", "replace"), strict=True)

@given(st.lists(st.integers(0)), st.integers(1, 9))
def test_lists(values, factor):
    library.scale(values, factor)

@given(st.integers())
def test_nothing(number):
    pass
"""


def test_values_reach_the_targets_that_can_make_them_and_lead_to_a_bug(project):
    project.write("library.py", LIBRARY % hashlib.md5(b"let x = 1").hexdigest())
    project.write("test_plain.py", PLAIN_TESTS)
    project.write_test(TARGETS)
    command, secret = ("corpus", "harvest", "--timeout", "0.5s"), {"API_TOKEN": "hunter2-hunter2"}
    status, output = project.command(*command, env=secret)
    assert status == 0 and "Ran 4 of 4 plain tests, and 3 passed" in output, output
    assert "test_plain.py::test_hang: the input ran for more than 0.5 s" in output
    assert "test_nothing: nothing, since it passes none of its arguments" in output
    assert "test_lists: 1 added, 0 already stored, 1 that its strategies cannot make" in output

    def stored(name):
        tapes = Corpus(project.root / "corpus").target(f"test_it.py::{name}").inputs()
        return {tuple(tape.decode(saved)) for saved in tapes}

    texts = ("from a fixture", "from a stream", "let x = 1")
    assert stored("test_text") == {(True, "let x = 1"), *((False, text) for text in texts)}
    assert stored("test_bytes") == {(text.encode(),) for text in texts}
    assert stored("test_lists") == {(True, 1, True, 2, True, 3, False, 1)}
    assert "test_text: 0 added, 4 already stored" in project.command(*command, env=secret)[1]
    [finding] = project.run("test_it.py::test_text", runs=100).findings
    assert finding["arguments"] == {"strict": "False", "text": "'let x = 1'"}


def test_without_plain_tests_it_says_so(project):
    project.write_test("@given(st.text())\ndef test_text(text): pass")
    status, output = project.command("corpus", "harvest")
    assert status == 2 and "no plain test was found" in output, output
