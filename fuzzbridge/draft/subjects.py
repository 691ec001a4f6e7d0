"""The public functions, classes and methods of modules."""

import enum
import importlib
import inspect
import pkgutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

from fuzzbridge.bridge.ghostwriter import get_signature
from fuzzbridge.draft.decisions import LeftOut
from fuzzbridge.errors import UsageError
from fuzzbridge.harvest.calls import Function

_NO_LIBRARY = {"test", "tests", "testing", "conftest", "setup", "migrations", "vendor"}


@dataclass(eq=False)
class Subject:
    module: str
    path: str
    """Within the module."""
    value: Any
    owner: "Subject | None" = None
    """The class, if it is a method that takes an instance."""
    trouble: str = ""
    """For a module of a package that could not be imported."""

    def __str__(self) -> str:
        return f"{self.module}.{self.path}"

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def is_class(self) -> bool:
        return isinstance(self.value, type)

    @cached_property
    def function(self) -> Any:
        """The Python function that gets the arguments, or None."""
        makers = (self.value.__init__, self.value.__new__) if self.is_class else (self.value,)
        plain = (inspect.unwrap(getattr(each, "__func__", each)) for each in makers)
        return next((each for each in plain if isinstance(each, FunctionType)), None)

    @property
    def key(self) -> Function | None:
        function = self.function
        return Function.of(function.__code__, function.__globals__) if function else None

    @property
    def docstring(self) -> str:
        holders = (self.value, self.function) if self.is_class and self.function else (self.value,)
        return "\n".join(filter(None, map(inspect.getdoc, holders)))

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        if self.function is None and not (self.is_class and self.value.__init__ is object.__init__):
            raise LeftOut("has no Python source, so nothing shows it to be safe")
        try:
            return list(get_signature(self.value).parameters.values())[bool(self.owner) :]
        except (TypeError, ValueError, NameError):
            raise LeftOut("has no signature") from None


def subjects_of(names: Sequence[str]) -> list[Subject]:
    """Each once, under the first name that it has."""
    found: dict[int, Subject] = {}
    for name in names:
        subjects = _in_package(name, module := _import(name))
        if not subjects:
            raise UsageError(f"{name} has no public function or class")
        for each in (*subjects, *_passed_over(name, module, subjects, names)):
            found.setdefault(id(getattr(each.value, "__func__", each.value)), each)
    return list(found.values())


def is_in_package(thing: Any, package: str) -> bool:
    return str(getattr(thing, "__module__", "")).partition(".")[0].lstrip("_") == package.lstrip(
        "_"
    )


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        is_missing = isinstance(error, ModuleNotFoundError) and name.startswith(str(error.name))
        advice = ". Install the project, or set pytest's `pythonpath`" * is_missing
        raise UsageError(f"cannot import {name}: {type(error).__name__}: {error}{advice}") from None


def _in_package(name: str, module: ModuleType) -> list[Subject]:
    """`import *` may have replaced the module's own `__name__`."""
    return list(_in_module(name, module)) or list(_in_submodules(name, module))


def _passed_over(
    name: str, package: ModuleType, subjects: Sequence[Subject], named: Sequence[str]
) -> Iterator[Subject]:
    homes = {*named, *(str(getattr(each.value, "__module__", "")) for each in subjects)}
    homes |= {str(each) for each in subjects}
    for inner in _public_modules(package):
        if not any(f"{home}.".startswith(f"{name}.{inner}.") for home in homes):
            why = "is a module of which the package shows nothing. Name it to have it drafted"
            yield Subject(name, inner, object(), trouble=why)


def _public_modules(package: ModuleType) -> Iterator[str]:
    names = (each.name for each in pkgutil.iter_modules(vars(package).get("__path__", ())))
    return (n for n in names if not n.startswith(("_", "test_")) and n not in _NO_LIBRARY)


def _in_submodules(name: str, package: ModuleType) -> Iterator[Subject]:
    for inner in _public_modules(package):
        try:
            # In a project that forbids warnings, one would fail the whole drafted file.
            with warnings.catch_warnings(action="error", category=DeprecationWarning):
                module = _import(f"{name}.{inner}")
        except UsageError as error:
            # It may be for another system, need an extra, or be deprecated.
            yield Subject(name, inner, error, trouble=str(error))
        else:
            yield from _in_package(f"{name}.{inner}", module)


def _in_module(place: str, module: ModuleType) -> Iterator[Subject]:
    listed = getattr(module, "__all__", None)
    # A package may list its modules there, and not its functions.
    if listed and all(isinstance(_member(module, name), ModuleType | None) for name in listed):
        listed = None
    for name in vars(module).copy() if listed is None else listed:
        value = _member(module, name)
        home = str(getattr(value, "__module__", ""))
        # Only a package's own page gathers what others define.
        is_own = f"{home}.".startswith(f"{place}.") or home == f"_{place}"
        if name.startswith("_") or not name.isidentifier() or not (is_own or listed is not None):
            continue
        if isinstance(value, type):
            if not issubclass(value, BaseException | enum.Enum):
                yield from _in_class(Subject(place, name, value))
        elif callable(value) and inspect.isroutine(inspect.unwrap(value)):
            yield Subject(place, name, value)
        elif is_in_package(type(value), place.partition(".")[0]) and callable(value):
            yield Subject(place, name, value.__call__)


def _member(module: ModuleType, name: str) -> Any:
    """A lazy module makes it only now, and may fail to."""
    with suppress(Exception):
        return getattr(module, name)


def _in_class(owner: Subject) -> Iterator[Subject]:
    yield owner
    for name, member in members_of(owner).items():
        path = f"{owner.path}.{name}"
        if isinstance(member, staticmethod | classmethod):
            yield Subject(owner.module, path, getattr(owner.value, name))
        elif isinstance(member, FunctionType):
            yield Subject(owner.module, path, member, owner)


def members_of(owner: Subject) -> dict[str, Any]:
    """The public ones that its own package defines."""
    bases = [base for base in owner.value.__mro__[::-1] if is_in_package(base, owner.package)]
    members = {name: member for base in bases for name, member in vars(base).items()}
    return {
        name: each
        for name, each in members.items()
        if not name.startswith("_") and name.isidentifier()
    }
