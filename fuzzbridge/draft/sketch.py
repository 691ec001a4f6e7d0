"""A test that is being put together, and its source."""

import inspect
import itertools
import keyword
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fuzzbridge.draft.arguments import Argument
from fuzzbridge.draft.decisions import Test
from fuzzbridge.draft.evidence import Evidence
from fuzzbridge.draft.refusals import Errors, own_errors, roots, spelling
from fuzzbridge.draft.subjects import Subject

IMPORTS = (
    "from fuzzbridge import checks",
    "from hypothesis import given",
    "from hypothesis import strategies as st",
)
SAME = "SAME = checks.Equality(exact_types=False, signed_zeros=False, rel_tol=1e-9)"
_STARS: dict[object, str] = {
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.VAR_KEYWORD: "**",
}
_MOST_ITEMS = 50
_RESERVED = {
    "checks",
    "given",
    "settings",
    "st",
    "self",
    "request",
    "result",
    "list",
    "str",
    "repr",
    "islice",
}


@dataclass
class Sketch:
    subject: Subject
    claim: str
    """The end of its name."""
    body: list[str] = field(default_factory=list)
    given: dict[str, Argument] = field(default_factory=dict)
    called: list[Subject] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    samples: list[list[dict[str, Any]]] = field(default_factory=list)
    """For each call, the values from the project's tests by their names here."""

    def refer(self, subject: Subject) -> str:
        self.called.append(subject)
        self.imports.add(f"import {subject.module}")
        return str(subject)

    def variable(self, wanted: str) -> str:
        taken = {*_RESERVED, *self.given, self.subject.package, *keyword.kwlist}
        taken |= {statement.split()[-1].partition(".")[0] for statement in self.imports}
        names = itertools.chain([wanted], (f"{wanted}_{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in taken)

    def draw(self, arguments: Sequence[Argument], evidence: Evidence) -> list[str]:
        """Has each argument drawn, and spells it as a call would."""
        spelled, names, is_in_order = [], {}, True
        for argument in arguments:
            self.imports |= argument.imports
            names[argument.name] = name = self.variable(argument.name)
            self.given[name], kind = argument, argument.parameter.kind
            is_in_order &= not argument.is_option and kind is not inspect.Parameter.KEYWORD_ONLY
            spelled.append(_STARS.get(kind, "" if is_in_order else f"{argument.name}=") + name)
        required = {each.name: names[each.name] for each in arguments if not each.is_option}
        calls = evidence.plain_calls(required) if required else []
        self.samples.append([{name: call[old] for old, name in required.items()} for call in calls])
        return spelled

    def consume_result(self) -> None:
        """An iterator does its work only as it is read."""
        self.imports.add("from itertools import islice")
        self.body[-1] = f"list(islice({self.body[-1]}, {_MOST_ITEMS}))"

    @property
    def has_input(self) -> bool:
        return not all(each.is_option for each in self.given.values())

    @property
    def name(self) -> str:
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", self.subject.path).replace(".", "_")
        return f"test_{words.lower()}_{self.claim}"

    def written(self, refusals: Errors | None) -> Test:
        """Without refusals it is bare, for a probe to see all that it returns and raises."""
        imports, decorators = {*self.imports, *IMPORTS}, []
        if refusals is not None:
            own = own_errors(self.subject.package)
            others = [kind for kind in roots(refusals) if not issubclass(kind, tuple(own))]
            imports |= imports_for(others)
            names = [f"*{errors_name(self.subject.package)}"] * bool(own) + [*map(spelling, others)]
            decorators = ["@checks.no_side_effects", f"@checks.may_raise({', '.join(names)})"]
        drawn = tuple((name, each.strategy) for name, each in self.given.items())
        if any("constructed(" in strategy for _, strategy in drawn):
            imports.add("from hypothesis import HealthCheck, settings")
            decorators[:0] = ["@settings(suppress_health_check=[HealthCheck.filter_too_much])"]
        body = [f"return {self.body[0]}"] if refusals is None and not self.body[1:] else self.body
        return Test(self.name, drawn, tuple(decorators), tuple(body), frozenset(imports))


def errors_name(package: str) -> str:
    return f"{package.upper().lstrip('_')}_ERRORS"


def imports_for(kinds: Iterable[type[Exception]]) -> set[str]:
    homes = (spelling(kind).rpartition(".")[0] for kind in kinds)
    return {f"import {home}" for home in homes if home}
