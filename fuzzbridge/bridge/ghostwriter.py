"""What drafts take from Hypothesis's ghostwriter."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from random import Random
from typing import Any

import black
from hypothesis import strategies as st
from hypothesis.control import BuildContext
from hypothesis.errors import StopTest, UnsatisfiedAssumption
from hypothesis.extra import ghostwriter
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.reflection import get_signature

from fuzzbridge.bridge.examples import random_data

__all__ = ["get_signature"]


def source_of_strategy(strategy: st.SearchStrategy[Any]) -> tuple[str, set[str]] | None:
    """With the statements that import its names."""
    imports, source = ghostwriter._valid_syntax_repr(strategy)
    if "nothing()" in source:
        return None
    statements = {
        f"import {each}" if isinstance(each, str) else "from {} import {}".format(*each)
        for each in imports
        if not (each if isinstance(each, str) else each[0]).startswith(("builtins", "hypothesis"))
    }
    source = re.sub(r"\bbuiltins\.", "", ghostwriter._st_strategy_names(source))
    # It overlooks the modules that stand inside the text of a type.
    dotted = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute))
    statements |= {f"import {name}" for name in map(ast.unparse, dotted) if name in sys.modules}
    return source, statements


def documented_strategy(parameter: inspect.Parameter, docstring: str) -> st.SearchStrategy[Any]:
    """By the docstring's type. Of the guesses by name, only that of text is sound enough."""
    strategy, guess = (ghostwriter._strategy_for(parameter, text) for text in (docstring, ""))
    return strategy if repr(strategy) != repr(guess) or repr(guess) == "text()" else st.nothing()


def inverse_names(name: str) -> Iterator[str]:
    for forward, backward in ghostwriter.ROUNDTRIP_PAIRS:
        if match := re.fullmatch(forward, name):
            yield backward.format(*match.groups(default=""))


def public_home(thing: type) -> str:
    return ghostwriter._get_module(thing)  # type: ignore[no-any-return]


def formatted(source: str) -> str:
    return black.format_str(source, mode=black.Mode())


def warm_up() -> None:
    """The first draw of text loads tables, which must not count against a function."""
    random_data(Random(0), lambda _: None).draw(st.text())


def random_values(test: Any, generator: Random) -> dict[str, Any] | None:
    """Arguments for a `@given` test, or None if its strategies rejected them."""
    data = ConjectureData(random=generator)
    try:
        with BuildContext(data, wrapped_test=test):
            return {name: data.draw(each) for name, each in test.hypothesis._given_kwargs.items()}
    except (StopTest, UnsatisfiedAssumption):
        return None
