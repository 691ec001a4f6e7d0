"""What helps from a finding to its fix: its explanation, its output, and the debugger."""

import textwrap

import pytest

DIVISION = """
    import logging

    @pytest.fixture(scope="module")
    def rate():
        state = {"open": True}
        yield state
        state["open"] = False

    def share(part, whole):
        print("sharing", part, os.environ.get("API_TOKEN"))
        logging.getLogger("shop").warning("whole is %s", whole)
        remainder = whole - 7
        return part / remainder

    @given(part=st.just(3), whole=st.integers(0, 9))
    def test_share(rate, part, whole):
        share(part, whole)
"""


def write(project, text):
    project.write_test("import os, pytest\n" + textwrap.dedent(text))


def explanation(project, text):
    write(project, text)
    run = project.run("-x", runs=20000)
    [found] = run.findings
    assert all(sentence in run.output for sentence in found["explanation"])
    return found["explanation"]


def typed(project, keys, *arguments):
    return project.python("-m", *arguments, input=keys, timeout=120)


def test_the_nearest_pass_the_free_parts_and_the_telling_line_are_named(project):
    text = """
        def key(number):
            if number >= 2**53:
                number = None
            return number

        @given(st.tuples(st.text(), st.integers(0)), st.booleans(), st.lists(st.integers()))
        def test_key(row, strict, others):
            value = key(row[1])
            if strict:
                value += 1
    """
    assert explanation(project, text) == [
        "It passes with row[1] = 9007199254740991 in place of 9007199254740992.",
        "It failed with every other value tried for row[0], others.",
    ]


def test_a_line_that_only_failing_inputs_reach_is_named(project):
    text = """
        def tidy(name):
            if name.endswith("/."):
                name = None
            return name

        @given(st.text())
        def test_tidy(name):
            assert len(tidy(name)) <= len(name)
    """
    assert explanation(project, text) == [
        "It passes with name = '/' in place of '/.'.",
        "Only failing inputs reached test_it.py:6: name = None",
    ]
    assert "Only failing inputs reached" in project.command("show")[1]


def test_code_that_writes_an_assertions_message_is_no_telling_line(project):
    text = """
        class Box:
            def __init__(self, size):
                self.size = size

            def __repr__(self):
                return "Box"

        @given(st.integers(0, 100))
        def test_box(size):
            assert Box(size).size < 90
    """
    assert explanation(project, text) == ["It passes with size = 89 in place of 90."]


def test_a_part_is_not_called_free_if_some_values_pass(project):
    text = """
        @given(st.integers(0, 100), st.sampled_from("abcd"))
        def test_pair(number, letter):
            assert number < 50 or letter == "d"
    """
    assert explanation(project, text) == ["It passes with number = 49 in place of 50."]


def test_replay_shows_what_was_printed_once_and_the_variables(project):
    write(project, DIVISION)
    secret = {"API_TOKEN": "a-very-secret-word"}
    [found] = project.run("-x", env=secret).findings
    status, output = project.command("replay", found["file"], env=secret)
    assert status == 1 and "remainder = 0" not in output
    assert output.count("sharing 3 <$API_TOKEN>") == output.count("WARNING shop: whole is 7") == 1
    output = project.command("replay", found["file"], "--locals")[1]
    assert "In share, at test_it.py:" in output and "remainder = 0" in output


def test_what_was_printed_survives_a_crash(project):
    write(project, "@given(st.just(1))\ndef test_it(n): print('last words', end=''); os.abort()")
    [found] = project.run("-x").findings
    assert "    last words" in project.command("replay", found["file"])[1]


def test_the_debugger_stops_in_the_failing_frame_with_the_fixtures_alive(project):
    write(project, DIVISION)
    [found] = project.run("-x").findings
    keys = "p 'seen', remainder, whole\nup\np rate\nquit\n"
    status, ours = typed(project, keys, "fuzzbridge", "replay", found["file"], "--pdb")
    assert status == 1 and "('seen', 0, 7)" in ours and "'open': True" in ours
    plugin = typed(project, keys, "pytest", "-p", "fuzzbridge.plugin", "--pdb", "-k", "finding")[1]
    assert "('seen', 0, 7)" in plugin and "'open': True" in plugin


@pytest.mark.parametrize(
    "statement",
    [
        pytest.param("while n: pass", marks=pytest.mark.slow),
        pytest.param("os.abort()", marks=pytest.mark.slow),
        "fuzzbridge.checks.idempotent(lambda x: x + 1, n)",
    ],
)
def test_the_debugger_opens_on_hangs_crashes_checks_and_exported_tests(project, statement):
    project.write("pyproject.toml", 'tool.fuzzbridge.timeout = "0.5s"')
    write(
        project,
        f"""
        import fuzzbridge.checks
        @given(st.just(41), st.data())
        def test_it(n, data):
            data.draw(st.just(0))
            {statement}
        """,
    )
    [found] = project.run("-x", "--no-shrink").findings
    keys = "import time; time.sleep(1)\np 'seen', n + 1\nquit\n"
    assert "('seen', 42)" in typed(project, keys, "fuzzbridge", "replay", found["file"], "--pdb")[1]
    assert project.command("regress", "--output", "test_found.py")[0] == 0
    done = typed(project, keys, "pytest", "--pdb", "test_found.py")[1]
    assert "('seen', 42)" in done and "1 failed" in done, done
