"""Hypothesis folds a lambda's filter into bounds if its bytecode matches its source. So it must
be shown the plain code, or instrumenting would change what choices mean."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import Any

import pytest
from hypothesis.internal import lambda_sources


@contextmanager
def described_by(plain_code: Callable[[CodeType], CodeType]) -> Iterator[None]:
    describe: Any = lambda_sources._lambda_description

    def describe_plainly(function: Any, *arguments: Any, **keywords: Any) -> Any:
        function = getattr(function, "__wrapped_target", function)
        if type(function) is FunctionType:
            code, cells = plain_code(function.__code__), function.__closure__
            twin = FunctionType(code, function.__globals__, None, function.__defaults__, cells)
            twin.__kwdefaults__, function = function.__kwdefaults__, twin
        return describe(function, *arguments, **keywords)

    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(lambda_sources, "_lambda_description", describe_plainly)
        yield
