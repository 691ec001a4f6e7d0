"""Which filter or `assume` rejected an input."""

import inspect
import traceback
from typing import NamedTuple

from hypothesis.errors import UnsatisfiedAssumption

from fuzzbridge.choices.record import Rejected
from fuzzbridge.findings.origins import Origin, origin_of


class Rejecter(NamedTuple):
    kind: str
    file: str = ""
    line: int = 0


def rejecter_of(error: BaseException) -> Rejecter | None:
    """None if the error is no rejection."""
    if not isinstance(error, Rejected | UnsatisfiedAssumption):
        return None
    if isinstance(error, Rejected) and error.args:
        condition = inspect.unwrap(getattr(error.args[0], "func", error.args[0]))
        code = getattr(condition, "__code__", None)
        if code is None or origin_of(code.co_filename) is not Origin.USER:
            return Rejecter(f"filter({getattr(condition, '__name__', type(condition).__name__)})")
        return Rejecter("filter", code.co_filename, code.co_firstlineno)
    kind = "a strategy's own limits" if isinstance(error, Rejected) else "assume"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if origin_of(frame.f_code.co_filename) is Origin.USER:
            return Rejecter(kind, frame.f_code.co_filename, line)
    return Rejecter(kind)
