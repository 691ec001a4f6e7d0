"""What collection reads from source, where running it would not tell."""

import ast
from pathlib import Path


def called_name(node: ast.AST) -> str | None:
    """The last part of the name that a call calls, such as `given` for `hypothesis.given(...)`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None


def mentions_atheris(path: Path) -> bool:
    return b"atheris" in path.read_bytes()


def is_harness_file(path: Path) -> bool:
    """Whether it is a script for atheris, or holds tests that call `atheris.Setup`."""
    return _kind_of(path) != ""


def is_script(path: Path) -> bool:
    return _kind_of(path) == "script"


def _kind_of(path: Path) -> str:
    source = path.read_bytes()
    try:
        tree = ast.parse(source if b"atheris" in source or b"TestOneInput" in source else "")
    except (SyntaxError, ValueError):
        # Running it will tell the user what is wrong.
        return "script"
    nodes = list(ast.walk(tree))
    functions = [n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    tests = [function for function in functions if function.name.startswith("test")]
    # A Hypothesis test with an atheris entry point at its foot is collected as the test it is.
    if any("given" in map(called_name, test.decorator_list) for test in tests):
        return ""
    starters = {"Setup"} | {f.name for f in functions if "Setup" in map(called_name, ast.walk(f))}
    if any(starters.intersection(map(called_name, ast.walk(test))) for test in tests):
        return "tests"
    # It may leave the call of `Setup` to a helper.
    is_named_so = "fuzz" in path.stem and "test" not in path.stem and b"import atheris" in source
    has_entry = any(f.name == "TestOneInput" and f in tree.body for f in functions)
    return "script" * (is_named_so or has_entry or "Setup" in map(called_name, nodes))
