"""What Hypothesis makes of the ways in which a test can end."""

import inspect
import unittest
from typing import Any

import pytest
from hypothesis import HealthCheck, core, settings
from hypothesis.errors import StopTest, UnsatisfiedAssumption
from hypothesis.internal.healthcheck import fail_health_check

from fuzzbridge.choices.record import Rejected

REJECTED = Rejected()
"""The outcome of an input that is not a valid one. That of a pass is None."""

SKIPS = (unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception)
_NO_FAILURES = (Rejected, UnsatisfiedAssumption, StopTest, *SKIPS)


def outcome_of(error: BaseException) -> BaseException:
    if isinstance(error, BaseExceptionGroup):
        # `assume` may be called in a task group.
        try:
            with core.unwrap_markers_from_group():
                if (rest := error.split(Rejected)[1]) is not None:
                    raise rest
            return REJECTED
        except BaseExceptionGroup:
            return error
        except BaseException as single:
            error = single
    return REJECTED if isinstance(error, _NO_FAILURES) else error


def fails(outcome: BaseException | None) -> bool:
    return outcome is not None and outcome is not REJECTED


def refuse_result(function: Any, result: object) -> None:
    """A test, rule or invariant that returns something has most likely checked nothing."""
    if result is not None:
        if inspect.iscoroutine(result):
            result.close()
        message = f"{function.__name__} should return None, but returned {result!r:.200}."
        fail_health_check(settings(), message, HealthCheck.return_value)
