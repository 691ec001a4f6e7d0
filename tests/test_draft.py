"""`fuzzbridge draft`, on a library whose bugs, traps and dangers are known."""

import re

import pytest
from project import Project

LIBRARY = '''
import dataclasses, enum, os, pathlib, socket, subprocess, time
from typing import TYPE_CHECKING, Callable, Literal

if TYPE_CHECKING:
    from collections.abc import Sequence


class ShopError(Exception):
    pass


class Unit(enum.Enum):
    GRAM = 1
    KILO = 1000


@dataclasses.dataclass
class Item:
    count: int
    unit: Unit

    def __post_init__(self):
        if self.count < 0:
            raise ShopError("negative")


def grams(items: "Sequence[Item]", how: Literal["sum", "most"] = "sum") -> int:
    sizes = [item.count * item.unit.value for item in items]
    return sum(sizes) if how == "sum" else max(sizes, default=0)


def parse_order(text: str) -> dict:
    """Raises:
        KeyError: for an unknown kind.
    """
    kind, _, rest = text.partition(":")
    if {"one": 1, "many": 2}[kind] == 2:
        return {"first": rest.split()[0]}
    return {}


def escape(text: str) -> str:
    return text.replace("<", "&lt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<")


def normalize_path(text: str) -> str:
    return text.replace("//", "/")


def encode_short(text: str) -> str:
    return text[:1]


def decode_short(text: str) -> str:
    return text


def initial(name):
    if name == "nobody at all":
        return None + 1
    return name[:1]


def shout(word):
    """>>> shout("hi")
    'HI'
    """
    return word.upper()


def rate(currency: str) -> float:
    return {"EUR": 1.0}[currency]


def repeat(times: int) -> None:
    time.sleep(60 * (abs(times) > 5000))


def check(text: str) -> None:
    if text.startswith("bad"):
        raise TypeError("a raise statement")
    raise ShopError(text)


def port(text):
    """>>> port("80")
    80
    """
    if not (text.isascii() and text.isdigit()):
        raise ValueError("not a port")
    return int(text)


def is_there(path: str) -> bool:
    return os.path.exists(path)


def depth(text: str) -> int:
    return 1 + depth(text[1:]) if text else 0


def words(text: str):
    return (word[1] for word in text.split() if word == "Z")


def untyped(thing):
    return thing


def apply(function: Callable[[int], int]) -> int:
    return function(1)


def _store(text):
    with open("touched", "w") as file:
        file.write(text)


def save(text: str) -> None:
    if text == "only for this":
        _store(text)


def erase(name: str) -> None:
    pathlib.Path(name).unlink()


def launch(word: str) -> None:
    from subprocess import run as go

    go([word])


def ping(host: str) -> None:
    socket.create_connection((host, 80))


def read(name: str) -> str:
    with open(name) as file:
        return file.read()


def sly(text: str) -> None:
    try:
        if text == "open sesame":
            getattr(os, "mk" + "dir")("touched")
    except BaseException:
        pass


class Basket:
    """Holds names."""

    def __init__(self, names: list[str]):
        self.names = names

    def find(self, name: str) -> int:
        return len(self.names) // (name != "zero divides")

    def export(self) -> None:
        _store(str(self.names))
'''
PLAIN_TESTS = """
import os, pytest, shop

@pytest.mark.parametrize("name", ["Ada", "Bo"])
def test_initial(name):
    assert shop.initial(name) == name[0]

def test_wrong_type():
    with pytest.raises(TypeError):
        shop.initial(7)

def test_crash():
    os._exit(3)

def test_after_the_crash():
    assert shop.parse_order("one:") == {}
"""
BUGS = {
    "test_words_raises_only_what_it_documents": {"text": "'Z'"},
    "test_parse_order_raises_only_what_it_documents": {"text": "'many'"},
    "test_unescape_undoes_escape": {"text": "'&lt;'"},
    "test_normalize_path_is_idempotent": {"text": "'///'"},
    "test_initial_raises_only_what_it_documents": {"name": "'nobody at all'"},
    "test_basket_find_raises_only_what_it_documents": {"names": "[]", "name": "'zero divides'"},
}


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("draft"))
    project.write("shop.py", LIBRARY)
    project.write("test_shop.py", PLAIN_TESTS)
    status, output = project.command("draft", "shop", "--output", "test_drafted.py")
    assert status == 0, output
    return project, output, (project.root / "test_drafted.py").read_text()


def test_the_draft_finds_each_bug_and_nothing_else_and_touches_no_file(drafted):
    project, _, _ = drafted
    run = project.run("test_drafted.py", runs=4000)
    found = {name: t["findings"] for name, t in run.targets.items() if t["findings"]}
    assert {name: found[name][0]["arguments"] for name in found} == BUGS, run
    assert {target["status"] for target in run.targets.values()} == {"fuzzed"}, run
    assert run.targets["test_sly_raises_only_what_it_documents"]["rejected"] > 0
    assert not (project.root / "touched").exists()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("save", "may write or delete files: _store calls open"),
        ("erase", "may write or delete files: erase calls .unlink"),
        ("Basket.export", "may write or delete files: _store calls open"),
        ("launch", "may start or end processes: launch calls subprocess.run"),
        ("ping", "may use the network: ping calls socket.create_connection"),
        ("read", "takes the name of a file"),
        ("is_there", "takes the name of a file"),
        ("untyped", "`thing` has no type hint"),
        ("apply", "`function` has a type that cannot be generated"),
        ("rate", "raises KeyError on 100 of 100 values"),
    ],
)
def test_what_is_left_out_is_named_with_its_reason(drafted, name, reason):
    _, output, text = drafted
    assert f"left out  shop.{name}: {reason}" in output, output
    assert f".{name.rpartition('.')[2]}(" not in text


def test_types_come_from_hints_tests_and_examples(drafted):
    _, output, text = drafted
    assert "test_crash: the process exited with status 3" in output
    assert "Ran 5 of 5 plain tests, and 4 passed" in output
    assert "@given(name=st.text())" in text and "@given(word=st.text())" in text
    assert "st.builds(Item, count=st.integers(), unit=st.sampled_from(shop.Unit))" in text
    assert "def test_port_raises" in text
    # Large values hang it.
    assert "@given(times=st.integers(min_value=0, max_value=1000))" in text


def test_a_guess_that_the_code_does_not_mean_is_dropped(drafted):
    assert "test_decode_short_raises" in drafted[2] and "undoes_encode_short" not in drafted[2]


def test_the_file_runs_under_plain_pytest(drafted):
    project, _, text = drafted
    sound = [name for name in re.findall(r"def (test_\w+)", text) if name not in BUGS]
    status, output = project.pytest(*(f"test_drafted.py::{name}" for name in sound))
    assert status == 0 and f"{len(sound)} passed" in output, output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shop", "--output", "kept.py"], "kept.py exists, and draft overwrites nothing"),
        (["shop", "--output", "out.txt"], "must end in .py"),
        (["shop", "--output", "tests/shop.py"], "would hide the module"),
        (["sh op", "--output", "test_new.py"], "is not the name by which a module is imported"),
        (["shap", "--output", "test_new.py"], "cannot import shap: ModuleNotFoundError"),
        (["kept", "--output", "test_new.py"], "kept has no public function or class"),
        (["shop.py", "--output", "test_new.py", "--no-tests"], "no test could be drafted"),
    ],
)
def test_wrong_usage_names_its_cause_and_writes_nothing(project, arguments, message):
    project.write("shop.py", "def untyped(thing): pass")
    kept = project.write("kept.py", "# mine")
    status, output = project.command("draft", *arguments)
    assert status == 2 and message in output, output
    assert kept.read_text() == "# mine" and not list(project.root.rglob("test_*"))


def test_a_package_stands_for_its_modules_and_no_secret_is_written(project):
    project.write("src/pack/__init__.py", "__all__ = ['signing']")
    project.write("src/pack/windows.py", "import nowhere")
    warning = "import warnings; warnings.warn('gone', DeprecationWarning)"
    project.write("src/pack/old.py", f"{warning}\ndef shout(text: str): pass")
    body = "def sign(text: str, key): return text + {'a': 'b'}.get(key, '')"
    project.write("src/pack/signing.py", body)
    project.write("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['src']")
    tests = """
        import os
        from pack.signing import sign

        def test_sign():
            assert sign("x", os.environ["API_TOKEN"]) and sign("x", "public")
        """
    project.write("tests/test_signing.py", tests)
    arguments = ("draft", "src/pack", "--output", "tests/test_drafted.py")
    status, output = project.command(*arguments, env={"API_TOKEN": "hunter2-hunter2"})
    text = (project.root / "tests/test_drafted.py").read_text()
    assert status == 0 and 'key=st.sampled_from(["public"])' in text, output + text
    assert "hunter2" not in text + output and "pack.old" not in text
    assert "left out  pack.windows: cannot import pack.windows: ModuleNotFoundError" in output


def test_a_lazy_package_is_drafted_and_a_failing_plain_test_is_named(project):
    project.write("lazy/_spans.py", "def from_str(span): return span.split(':')")
    package = """
        __all__ = ["from_str"]

        def __getattr__(name):
            if name != "from_str":
                raise AttributeError(name)
            return __import__("lazy._spans")._spans.from_str
        """
    project.write("lazy/__init__.py", package)
    project.write("test_plain.py", "def test_good(): pass\ndef test_bad(): assert False")
    status, output = project.command("draft", "lazy", "--output", "test_drafted.py")
    assert status == 0 and "The first that did not is test_plain.py::test_bad." in output, output
    assert "@given(span=st.text())" in (project.root / "test_drafted.py").read_text()


def test_a_run_without_targets_says_how_to_draft_some(project):
    project.write("test_plain.py", "def test_plain(): pass")
    run = project.run()
    assert run.status == 2 and "fuzzbridge draft MODULE --output" in run.output, run


TRAPS = '''
import time, typing
import lexer
from .about import *


class MalformedError(AssertionError):
    pass


class Key:
    def __init__(self, modulus: int):
        self.modulus = modulus


class Fields(typing.TypedDict):
    field_with_a_long_name_0: bool
    field_with_a_long_name_1: bool
    field_with_a_long_name_2: bool
    field_with_a_long_name_3: bool


class Reader:
    """Reads with a separator."""

    def __init__(self, separator: str):
        self.separator = separator.encode("ascii")

    def read(self, text: str) -> list:
        """Raises:
            KeyError: never.
        """
        return text.encode(errors="replace").split(self.separator)


class Signer:
    """Signs with its newest key."""

    def __init__(self, keys: str | list[str]):
        self.keys = [keys] if isinstance(keys, str) else keys

    def newest(self) -> str:
        return self.keys[-1]


def text_of(data: bytes, errors: str = "strict") -> str:
    """Raises KeyError: never."""
    if data == b"\\N":
        raise SyntaxError
    return data.decode("utf-8", errors if data.startswith(b"BOM") else "replace")


class _Decoder:
    def __call__(self, data: bytes) -> int:
        return data[9] if data.startswith(b"LEN") else 0


decode = _Decoder()


def sign(text: str, key: Key) -> int:
    return len(text) % key.modulus


def count(fields: Fields) -> int:
    return sum(fields.values())


def letter(text: str, at: int) -> str:
    return text[at] if text == "rare" else ""


def digit(character):
    return ord(character)


def shout(text: str) -> str:
    return text.replace("rare", "RARE")


def unshout(text: str) -> str:
    return text.replace("RARE!", "rare")


def stamp(fmt: str) -> str:
    return fmt.format(day=1) if fmt.startswith("{m") else fmt


def label(format_spec: str) -> str:
    """Raises KeyError for an unknown field."""
    return format_spec.format(day=1) if format_spec == "{" else format_spec


_grammar = []


def parse_late(text: str) -> int:
    if not _grammar:
        _grammar.append(time.sleep(1.3))
    return len(text)


def store(name, value):
    return {"size": abs, "title": str.title}.get(name, repr)(value)


def quoted(text, encoding="utf-8"):
    return text if isinstance(text, bytes) else text.encode(encoding)


def apply(text: str, plan: list[tuple[str, str]]) -> object:
    for step, _ in plan:
        if step not in ("upper", "decode"):
            raise ValueError(step)
        text = getattr(text, step)()
    return text


def widths(lines: list[str]) -> list[int]:
    assert not any("\\n#" in line for line in lines)
    return [len(line) for line in lines]


class Schedule:
    """Hours, with commas between them."""

    def __init__(self, text: str):
        self.text = text

    def describe(self) -> str:
        """Never fails."""
        return str(self.first()) if self.text != "never" else ""

    def first(self) -> int:
        """The first hour."""
        return len(self.text) // (self.text != "never")


def tokens(text: str) -> list:
    if text == "malformed":
        raise MalformedError
    if text == "with an extra":
        import not_installed
    return lexer.split(text)
'''
LEXER = """
class LexError(Exception):
    pass

def split(text):
    if text == "unclosed":
        raise LexError
    return text.split()
"""
TESTS_OF_TRAPS = """
import traps

def test_all():
    assert [traps.digit(each) for each in "12345"] and traps.Reader(",").read("a,b")
    assert traps.store("size", 3) and traps.store("title", "a")
    assert traps.quoted("a") and traps.quoted("b", "utf-16") and traps.quoted(b"a", None)
    assert traps.apply("a", [("upper", "")]) and traps.Schedule("1,2").describe()
"""


def test_values_that_a_function_was_never_meant_to_take_give_no_finding(project):
    project.write("traps/__init__.py", TRAPS)
    project.write("traps/about.py", "__all__ = ['__name__']")
    project.write("traps/extra.py", "def shout(text: str): pass")
    project.write("lexer.py", LEXER)
    project.write("test_traps.py", TESTS_OF_TRAPS)
    status, output = project.command("draft", "traps", "--output", "test_drafted.py")
    assert status == 0, output
    for reason in ("sign: `key` has a type", "store: `value` gets several", "extra: is a module"):
        assert f"left out  traps.{reason}" in output
    run = project.run("test_drafted.py", "-k", "not test_reader_raises", runs=1500)
    names = {re.sub("^test_|_raises.*", "", name): each for name, each in run.targets.items()}
    drafted = "key reader_read signer signer_newest text_of decode count letter digit tokens"
    drafted += " shout unshout stamp quoted apply widths schedule schedule_describe"
    drafted += " label parse_late"
    assert sorted(names) == sorted(drafted.split()), run
    assert [each["arguments"] for each in run.findings] == [{"data": "b'LEN'"}], run


def test_a_library_without_hints_is_drafted_from_its_unittest_file_and_its_names(project):
    project.write(
        "notes.py",
        """
        import re

        class Node:
            def unlink(self):
                self.parent = None

        def initial(word: str) -> str:
            return word[0] if len(word) != 7 else word[7]

        def headline(line):
            Node().unlink()
            return [initial(word[:5]) for word in line.split()]

        def render(template=""):
            return template.upper()

        def minify(css):
            return css.strip()

        def tokenize(code):
            return code.split()

        def width(char: str):
            return 1 + (ord(char) > 255)

        def matcher(pattern: str):
            return re.compile(pattern if pattern == "[a-" else "")
        """,
    )
    project.write("tests.py", "import notes\ndef test_it():\n    notes.headline('a b')\n")
    status, output = project.command("draft", "notes", "--output", "test_drafted.py")
    assert status == 0 and "notes.initial: is in no `__all__`" in output, output
    run = project.run("test_drafted.py", runs=1000)
    drafted = {name.split("_")[1] for name in run.targets}
    assert drafted == {"headline", "render", "minify", "tokenize", "width", "matcher"}
    assert run.status == 0, run
