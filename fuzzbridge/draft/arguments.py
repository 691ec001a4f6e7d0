"""Chooses a strategy for each parameter of a call.

The first parameter is the input, and gets any value of its type. The rest are often settings that
take only some values, so they keep nearer to what the tests pass.
"""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from types import NoneType
from typing import Any, get_args, get_origin

from hypothesis import strategies as st

from fuzzbridge.bridge import ghostwriter
from fuzzbridge.draft import hints
from fuzzbridge.draft.decisions import LeftOut
from fuzzbridge.draft.evidence import Evidence
from fuzzbridge.draft.subjects import Subject

_MOST_SAMPLED, _LONGEST_LITERAL = 12, 80
_TEXT = re.compile(
    r"\((s|te?xt|string|line|markup|html|xml|css|js|sql|markdown|template|ur[il])\)"
    r"|^from_?(str|string|text)\("
    r"|^(parse|tokeni[sz]e|lex)\w*\((code|source|src|expr|expression|query)\)"
)
"""Of `function(parameter)`."""
_CHARACTER = re.compile(r"[uw]?(c|ch|chr|char)|character|letter")
_VARIED, _MOST_ARGUMENTS = 5, 7
_SMALL, _LARGE = 1000, 2**64
# The share of random values that may fail before the strategy, and not the code, is to blame.
_DECLARED, _SEEN, _SEEN_IN_CONTAINERS = 0.8, 0.15, 0.0


@dataclass
class Argument:
    parameter: inspect.Parameter
    strategy: str
    imports: set[str] = field(default_factory=set)
    hint: Any = None
    tolerance: float = _DECLARED
    is_input: bool = False

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def is_option(self) -> bool:
        is_keywords = self.parameter.kind is self.parameter.VAR_KEYWORD
        return not self.is_input and (
            is_keywords or self.parameter.default is not self.parameter.empty
        )


def arguments_for(
    subject: Subject, evidence: Evidence, *, is_narrow: bool, has_input: bool = True
) -> list[Argument]:
    """`is_narrow` is for a subject that has failed on most of the wider values.

    A class has no input when it is made only so that a method can be given one.
    """
    arguments, settings = [], {}
    named = [each for each in subject.parameters if each.kind is not each.VAR_KEYWORD]
    for at, each in enumerate(named):
        hint, seen = hints.hint_of(subject, each), evidence.values(each.name)
        if at == 0 and not (hint or seen) and _TEXT.search(f"{subject.name}({each.name})"):
            hint = str
        if (
            at == 0
            and (has_input or not seen)
            and (first := _input(subject, each, hint, seen, is_narrow))
        ):
            arguments.append(first)
        elif _is_required(each):
            if hint is None and at and len({type(value) for value in seen} - {NoneType}) > 1:
                raise LeftOut(f"`{each.name}` gets several types, and no hint says which fits when")
            arguments.append(
                _as_seen(each, hint, seen, is_narrow or not has_input)
                or _by_type(subject, each, hint, seen, is_narrow)
            )
        elif each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) or each.name.startswith("_"):
            continue
        elif (
            not is_narrow
            and len(arguments) < _MOST_ARGUMENTS
            and (option := _option(subject, each, hint, seen))
        ):
            arguments.append(option)
        else:
            settings[each.name] = each.default
    required = [each for each in arguments if not each.is_option]
    if required[1:] and any(each.tolerance == _SEEN_IN_CONTAINERS for each in required):
        raise LeftOut("no type hint says how a container must fit the other arguments")
    passed_on = {each.name for each in subject.parameters} - settings.keys()
    calls = [call for call in evidence.calls if all(_is_like(each, call) for each in arguments[:1])]
    if len(sets := _commonest(_settings_in(calls, settings, passed_on))) > 1:
        keywords = inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)
        arguments.append(Argument(keywords, f"st.sampled_from([{', '.join(sets)}])"))
    return arguments


def _input(
    subject: Subject, parameter: inspect.Parameter, hint: Any, seen: list[Any], is_narrow: bool
) -> Argument | None:
    """A first parameter that has a default may be a setting all the same."""
    is_varied = len(set(map(repr, hints.commonest(seen)))) >= _VARIED
    if _is_required(parameter) or is_varied or (hint and not (subject.is_class or subject.owner)):
        with nullcontext() if _is_required(parameter) else suppress(LeftOut):
            return replace(_by_type(subject, parameter, hint, seen, is_narrow), is_input=True)
    return None


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL


def _by_type(
    subject: Subject, parameter: inspect.Parameter, hint: Any, seen: list[Any], is_narrow: bool
) -> Argument:
    tolerance, seen = _DECLARED, hints.commonest(seen)
    if is_inferred := hint is None or bool(is_narrow and seen):
        hint = hints.inferred(seen) or hint
        tolerance = _SEEN_IN_CONTAINERS if hasattr(hint, "__args__") else _SEEN
    elif hint not in (str, bytes) and not hints.is_union(hint):
        tolerance = _SEEN
    is_shown = len(set(map(str, seen))) >= _VARIED or _CHARACTER.fullmatch(parameter.name)
    if hint is str and is_shown and all(len(str(value)) == 1 for value in seen):
        strategy: st.SearchStrategy[Any] = st.characters(codec="utf-8")
    elif hint == list[str] and parameter.name == "lines":
        strategy = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\r")))
    elif hint in (int, float) and (is_narrow or is_inferred):
        strategy = _numbers(hint, seen, is_narrow)
    elif hint is None:
        strategy, tolerance = ghostwriter.documented_strategy(parameter, subject.docstring), _SEEN
    else:
        strategy = st.from_type(hint)
    written = None
    with suppress(Exception):
        written = ghostwriter.source_of_strategy(strategy)
    if written is None:
        told = (
            "no type hint"
            if parameter.annotation is parameter.empty
            else "a type that cannot be generated"
        )
        raise LeftOut(f"`{parameter.name}` has {told}, and no test passes it plain data")
    source, imports = written
    source += _against_empty(subject, hint, tolerance == _SEEN_IN_CONTAINERS and all(seen))
    if any(hints.built_classes(hint)):
        source = f"constructed({source})"
        imports.add("from fuzzbridge.strategies import constructed")
    return Argument(parameter, source, imports, hint, tolerance)


def _against_empty(subject: Subject, hint: Any, was_never_empty: bool) -> str:
    if was_never_empty and get_origin(hint) in (list, set, dict):
        return ".filter(len)"
    # A class that takes one or several hardly takes none.
    takes_several = hints.is_union(hint) and any(get_origin(a) is list for a in get_args(hint))
    return ".filter(lambda value: value != [])" if subject.is_class and takes_several else ""


def _numbers(hint: type, seen: list[Any], is_narrow: bool) -> st.SearchStrategy[Any]:
    most = _SMALL if is_narrow else _LARGE
    least = 0 if all(value >= 0 for value in seen) else -most
    return st.integers(least, most) if hint is int else st.floats(float(least), float(most))


def _as_seen(
    parameter: inspect.Parameter, hint: Any, seen: list[Any], is_narrow: bool
) -> Argument | None:
    kinds = set(map(type, seen))
    if not seen or (hints.is_finite(hint) and not is_narrow):
        return None
    if kinds == {int} and not is_narrow and min(seen) < max(seen):
        return Argument(
            parameter, f"st.integers({min(seen)}, {max(seen)})", hint=int, tolerance=_SEEN
        )
    is_data = len(set(map(repr, seen))) >= _VARIED or (
        hint is not None and not kinds <= {int, float}
    )
    if (is_data and not is_narrow) or not (literals := _commonest(seen)):
        return None
    return Argument(parameter, f"st.sampled_from([{', '.join(literals)}])", tolerance=_SEEN)


def _option(
    subject: Subject, parameter: inspect.Parameter, hint: Any, seen: list[Any]
) -> Argument | None:
    """For one that has a default."""
    default = parameter.default
    with suppress(LeftOut):
        if hints.is_finite(hint or type(default)) and (hint or default is not None):
            return _by_type(subject, parameter, hint or type(default), [], False)
    if hint is int and type(default) is int and default >= 0 and not seen:
        return Argument(parameter, f"st.integers({default}, {2 * default + 8})", hint=int)
    return None


def _is_like(argument: Argument, call: dict[str, Any]) -> bool:
    """A setting that goes with bytes may not go with text."""
    is_plain = argument.is_input and argument.hint in (str, bytes)
    return not is_plain or type(call.get(argument.name)) is argument.hint


def _settings_in(
    calls: list[dict[str, Any]], defaults: dict[str, Any], others: set[str]
) -> Iterator[Any]:
    """Each set that a test has used, since two good settings may not go together."""
    yield from [{}] * (1 + len(calls))
    for call in calls:
        names = sorted(call.keys() - others - {"self", "cls"})
        yield {
            name: call[name]
            for name in names
            if name not in defaults or _literal(call[name]) != _literal(defaults[name])
        }


def _commonest(values: Iterable[Any]) -> list[str]:
    """As source, less those that no short literal can spell."""
    return [
        text for text, _ in Counter(filter(None, map(_literal, values))).most_common(_MOST_SAMPLED)
    ]


def _literal(value: Any) -> str | None:
    with suppress(ValueError, SyntaxError, TypeError):
        text = ascii(value)
        return text if len(text) <= _LONGEST_LITERAL and ast.literal_eval(text) == value else None
    return None
