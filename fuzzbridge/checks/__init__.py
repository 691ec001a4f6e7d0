"""Common properties, each one line inside an ordinary test.

A check returns None or raises. The functions under test get a copy of the value, so one that
works in place can neither hide a failure nor cause one.
"""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from types import FrameType, TracebackType
from typing import Any, TypeVar
from unittest import SkipTest

from hypothesis.errors import HypothesisException

from fuzzbridge.checks.equality import Equality, show
from fuzzbridge.checks.refusals import IS_FAILURE, may_raise
from fuzzbridge.checks.side_effects import no_side_effects
from fuzzbridge.checks.snapshot import snapshot
from fuzzbridge.errors import UsageError

__all__ = [
    "CheckFailed",
    "Equality",
    "agrees",
    "all_of",
    "commutes",
    "equal",
    "idempotent",
    "may_raise",
    "metamorphic",
    "no_collisions",
    "no_side_effects",
    "only_raises",
    "paths_agree",
    "preserves",
    "round_trip",
]
__tracebackhide__ = True  # pytest then points at the user's line

T = TypeVar("T")
U = TypeVar("U")
Same = Callable[[Any, Any], object]
"""An `Equality`, or any function that says whether two values are the same."""

_STRICT = Equality()
# These steer the test run (`assume`, a skip) and are no outcome of the code under test.
_SIGNALS = (HypothesisException, SkipTest)


class CheckFailed(AssertionError):
    """A property does not hold."""


def equal(left: object, right: object, *, equality: Same = _STRICT) -> None:
    """The two values are the same."""
    if difference := _differ(left, right, equality):
        raise _failure("the values differ", [("left", left), ("right", right)], difference)


def round_trip(
    encode: Callable[[T], U], decode: Callable[[U], object], value: T, *, equality: Same = _STRICT
) -> None:
    """`decode(encode(value))` is `value`."""
    encoded = encode(snapshot(value))
    decoded = _apply_again(decode, encoded)
    if difference := _differ(value, decoded, equality):
        shown = [("value", value), ("encoded", encoded), ("decoded", decoded)]
        raise _failure("the round trip changed the value", shown, difference)


def idempotent(function: Callable[[T], T], value: T, *, equality: Same = _STRICT) -> None:
    """`function(function(value))` is `function(value)`."""
    once = function(snapshot(value))
    twice = _apply_again(function, once)
    if difference := _differ(once, twice, equality):
        shown = [("value", value), ("once", once), ("twice", twice)]
        raise _failure(f"{_name(function)} is not idempotent", shown, difference)


def commutes(
    first: Callable[[T], T], second: Callable[[T], T], value: T, *, equality: Same = _STRICT
) -> None:
    """`second(first(value))` is `first(second(value))`."""
    paths_agree([first, second], [second, first], value, equality=equality)


def paths_agree(
    one: Sequence[Callable[[Any], Any]],
    other: Sequence[Callable[[Any], Any]],
    value: object,
    *,
    equality: Same = _STRICT,
) -> None:
    """Two lists of steps, each applied in order to `value`, end at the same result."""
    left, right = _follow(one, value), _follow(other, value)
    if difference := _differ(left, right, equality):
        names = [" then ".join(map(_name, path)) or "no step" for path in (one, other)]
        shown = [("value", value), (names[0], left), (names[1], right)]
        raise _failure("the two paths end at different results", shown, difference)


def preserves(
    function: Callable[[T], Any],
    quantity: Callable[[Any], object],
    value: T,
    *,
    equality: Same = _STRICT,
) -> None:
    """`quantity(function(value))` is `quantity(value)`."""
    result = function(snapshot(value))
    before, after = quantity(value), quantity(result)
    if difference := _differ(before, after, equality):
        shown = [("value", value), ("result", result), ("before", before), ("after", after)]
        raise _failure(f"{_name(function)} does not preserve {_name(quantity)}", shown, difference)


def agrees(
    subject: Callable[..., object],
    oracle: Callable[..., object],
    *arguments: object,
    equality: Same = _STRICT,
) -> None:
    """`subject` returns what `oracle` returns, or raises the type that it raises (or a subtype)."""
    expected, expected_error = _outcome(oracle, snapshot(arguments))
    actual, error = _outcome(subject, snapshot(arguments))
    if error is not None:
        if expected_error is not None and isinstance(error, type(expected_error)):
            return
        # Raised as it is, so that each place where the subject crashes is a finding of its own.
        did = "returned" if expected_error is None else "raised"
        _note(error, f"Given {show(arguments)}, the oracle {did} {show(expected)}")
        raise error
    if expected_error is None:
        difference = _differ(actual, expected, equality)
    else:
        difference = "the subject returned, and the oracle raised"
    if difference:
        shown = [("arguments", arguments), ("subject", actual), ("oracle", expected)]
        raise _failure(f"{_name(subject)} disagrees with {_name(oracle)}", shown, difference)


def metamorphic(
    function: Callable[[T], U],
    value: T,
    *,
    change: Callable[[T], T],
    expect: Callable[[U], object] = lambda result: result,
    equality: Same = _STRICT,
) -> None:
    """`function(change(value))` is `expect(function(value))`: by default, the same result."""
    changed = change(snapshot(value))
    expected = expect(function(snapshot(value)))
    actual = function(snapshot(changed))
    if difference := _differ(expected, actual, equality):
        shown = [("value", value), ("changed", changed), ("expected", expected), ("got", actual)]
        raise _failure(f"{_name(function)} breaks the relation", shown, difference)


def no_collisions(
    key: Callable[[T], Hashable], values: Iterable[T], *, equality: Same = _STRICT
) -> None:
    """Values that differ under `equality` get keys that a dictionary keeps apart."""
    owners: dict[Hashable, T] = {}
    for value in values:
        its_key = key(snapshot(value))
        owner = owners.setdefault(its_key, value)
        if owner is not value and (difference := _differ(owner, value, equality)):
            shown = [("first", owner), ("second", value), ("key", its_key)]
            raise _failure(f"{_name(key)} gives different values one key", shown, difference)


def only_raises(
    documented: type[Exception] | tuple[type[Exception], ...],
    function: Callable[..., object],
    /,
    *arguments: object,
    **keywords: object,
) -> None:
    """The call returns, or raises a documented error. Any other is raised as it is."""
    try:
        function(*arguments, **keywords)
    except _SIGNALS:
        raise
    except documented:
        pass
    except Exception as error:
        kinds = documented if isinstance(documented, tuple) else (documented,)
        allowed = ", ".join(map(_name, kinds)) or "nothing"
        _note(error, f"{_name(function)} is documented to raise only: {allowed}")
        raise


def all_of(
    checks: Mapping[str, Callable[[], object]] | None = None, /, **named: Callable[[], object]
) -> None:
    """Run every labelled check, then raise an ExceptionGroup of those that failed.

    A check fails by raising, or by returning something false other than None. Each failure has its
    label in the attribute `fuzzbridge_label`, which makes it a finding of its own.
    """
    labelled = [*checks.items(), *named.items()] if checks else named.items()
    if not labelled:
        raise UsageError("all_of needs at least one check")
    failures: list[Exception] = []
    for label, check in labelled:
        if not callable(check):
            raise UsageError(f"the check {label!r} is {show(check)}: put 'lambda:' before it")
        try:
            verdict = check()
            if verdict is not None and not verdict:
                raise CheckFailed(f"{label} does not hold")
        except BaseException as error:
            if (failure := _as_failure(error)) is not None:
                failures.extend(_labelled(failure, str(label), sys._getframe(1)))
            elif failures and isinstance(error, _SIGNALS):
                break  # a later `assume` must not discard a failure already seen
            else:
                raise
    if failures:
        labels = dict.fromkeys(vars(failure)["fuzzbridge_label"] for failure in failures)
        raise ExceptionGroup(f"failed: {', '.join(labels)}", failures)


def _as_failure(error: BaseException) -> Exception | None:
    """`error` in a form that an ExceptionGroup can hold, or None if it is no failure."""
    if isinstance(error, Exception):
        return None if isinstance(error, _SIGNALS) else error
    pytest = sys.modules.get("pytest")
    if pytest and type(error) is pytest.fail.Exception:
        return CheckFailed(str(error)).with_traceback(error.__traceback__)
    return None


def _labelled(
    error: Exception, label: str, caller: FrameType, *, nested: bool = False
) -> Iterator[Exception]:
    if isinstance(error, ExceptionGroup):
        for member in error.exceptions:
            yield from _labelled(member, label, caller, nested=True)
        return
    if nested and (inner := vars(error).get("fuzzbridge_label")):
        label = f"{label}/{inner}"
    vars(error)["fuzzbridge_label"] = label
    _note(error, f"In the check: {label}")
    # A traceback starts where it was caught, so it may not hold any line of the user's yet.
    yield error.with_traceback(
        TracebackType(error.__traceback__, caller, caller.f_lasti, caller.f_lineno)
    )


def _note(error: Exception, text: str) -> None:
    # Unlike add_note, this works on an exception that is a frozen dataclass.
    vars(error).setdefault("__notes__", []).append(text)


def _apply_again(function: Callable[[T], U], result: T) -> U:
    """Code may refuse the test's value, but not a result of its own."""
    try:
        return function(snapshot(result))
    except _SIGNALS:
        raise
    except Exception as error:
        vars(error)[IS_FAILURE] = True
        _note(error, f"{_name(function)} was given the result of the first step: {show(result)}")
        raise


def _outcome(
    function: Callable[..., object], arguments: tuple[object, ...]
) -> tuple[object, Exception | None]:
    try:
        return function(*arguments), None
    except _SIGNALS:
        raise
    except Exception as error:
        return error, error


def _follow(steps: Iterable[Callable[[Any], Any]], value: object) -> object:
    value = snapshot(value)
    for step in steps:
        value = step(value)
    return value


def _differ(left: object, right: object, equality: Same) -> str | None:
    """Where and how two values differ, in words."""
    if not isinstance(equality, Equality):
        return None if equality(left, right) else f"{_name(equality)} says that they differ"
    found = equality.difference(left, right)
    if found is None:
        return None
    if not found.path:
        return found.reason
    return f"at {found.path}, {show(found.left)} against {show(found.right)}: {found.reason}"


def _failure(headline: str, shown: Sequence[tuple[str, object]], difference: str) -> CheckFailed:
    lines = [f"  {name}: {show(value)}" for name, value in shown]
    return CheckFailed("\n".join([headline, *lines, f"  difference: {difference}"]))


def _name(function: object) -> str:
    return getattr(function, "__name__", None) or show(function)
