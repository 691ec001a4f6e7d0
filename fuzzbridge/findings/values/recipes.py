"""How to make an object again: a constructor, its arguments, and what is set afterwards."""

import collections
import copyreg
import dataclasses
import datetime
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fuzzbridge.findings.values.names import importable_name, name_of


@dataclass
class Recipe:
    maker: str
    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    bare: bool = False
    """Whether the object comes from `__new__` alone, without `__init__`."""
    items: Sequence[Any] = ()
    pairs: Sequence[tuple[Any, Any]] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    state: Any = None
    """The argument of `__setstate__`."""


def _clock(value: Any, *date: int) -> Recipe:
    parts = [value.hour, value.minute, value.second, value.microsecond]
    while len(parts) > 2 and not parts[-1]:
        parts.pop()
    options = {"tzinfo": value.tzinfo} if value.tzinfo is not None else {}
    if value.fold:
        options["fold"] = value.fold
    return Recipe(name_of(type(value)), [*date, *parts], options)


def _duration(value: datetime.timedelta) -> Recipe:
    parts = {unit: n for unit in ("days", "seconds", "microseconds") if (n := getattr(value, unit))}
    return Recipe("datetime:timedelta", () if parts else [0], parts)


def _of(arguments: Callable[[Any], Sequence[Any]]) -> Callable[[Any], Recipe]:
    return lambda value: Recipe(name_of(type(value)), arguments(value))


_of_text = _of(lambda value: [str(value)])

IMMUTABLE: dict[str, Callable[[Any], Recipe]] = {
    "builtins:complex": _of(lambda value: [value.real, value.imag]),
    "builtins:range": _of(lambda r: [r.start, r.stop] + ([] if r.step == 1 else [r.step])),
    "builtins:slice": _of(lambda value: [value.start, value.stop, value.step]),
    "datetime:date": _of(lambda value: [value.year, value.month, value.day]),
    "datetime:datetime": lambda value: _clock(value, value.year, value.month, value.day),
    "datetime:time": _clock,
    "datetime:timedelta": _duration,
    "datetime:timezone": _of(lambda value: value.__getinitargs__()),
    "decimal:Decimal": _of_text,
    "fractions:Fraction": _of(lambda value: [value.numerator, value.denominator]),
    "uuid:UUID": _of_text,
    "zoneinfo:ZoneInfo": _of(lambda value: [value.key]),
    **{f"pathlib:{kind}Path": _of_text for kind in ("Posix", "PurePosix", "PureWindows")},
    **{
        f"ipaddress:IPv{version}{kind}": _of_text
        for version in "46"
        for kind in ("Address", "Network", "Interface")
    },
}
"""Standard types whose instances are told apart by value alone."""

_MUTABLE: dict[str, Callable[[Any], Recipe]] = {
    "builtins:bytearray": _of(lambda value: [bytes(value)]),
    "builtins:memoryview": _of(lambda v: [bytes(v) if v.readonly else bytearray(v)]),
    "builtins:mappingproxy": lambda value: Recipe("types:MappingProxyType", [dict(value)]),
    "collections:Counter": _of(lambda value: [dict(value)]),
    "collections:OrderedDict": _of(lambda value: [dict(value)]),
    "collections:defaultdict": _of(lambda value: [value.default_factory, dict(value)]),
    "collections:deque": _of(lambda d: [list(d)] + ([] if d.maxlen is None else [d.maxlen])),
    "io:BytesIO": lambda value: _stream(value),
    "io:StringIO": lambda value: _stream(value),
}


def _stream(value: Any) -> Recipe:
    if value.tell() or "\r" in str(value.getvalue()):
        return reduced(value)
    return Recipe(name_of(type(value)), [value.getvalue()])


def by_type(value: Any) -> Recipe | None:
    """The recipe of a value whose type says how it is made."""
    kind = type(value)
    name = name_of(kind)
    if known := IMMUTABLE.get(name) or _MUTABLE.get(name):
        return known(value)
    if name.startswith("numpy"):
        return _numpy(value)
    if name.startswith("pandas"):
        return _pandas(value)
    if is_plain_namedtuple(kind) and not getattr(value, "__dict__", None):
        return Recipe(name, kwargs=dict(zip(kind._fields, value, strict=True)))
    parameters = plain_parameters(kind)
    if parameters is not None and set(getattr(value, "__dict__", ())) <= set(parameters.values()):
        return Recipe(name, kwargs={key: getattr(value, at) for key, at in parameters.items()})
    return None


def is_plain_namedtuple(kind: Any) -> bool:
    if not isinstance(kind, type) or not issubclass(kind, tuple):
        return False
    maker = next(base for base in kind.__mro__ if "__new__" in vars(base))
    return "_fields" in vars(maker) and kind.__init__ is object.__init__


def plain_parameters(kind: Any) -> dict[str, str] | None:
    """Parameter to attribute, for a dataclass or attrs class whose `__init__` only stores."""
    code = getattr(kind.__init__, "__code__", None)
    if code is None or not code.co_filename.startswith("<"):
        return None
    if dataclasses.is_dataclass(kind) and not hasattr(kind, "__post_init__"):
        parameters = {each.name: each.name for each in dataclasses.fields(kind)}
    elif hasattr(kind, "__attrs_attrs__") and not hasattr(kind, "__attrs_post_init__"):
        if any(each.converter for each in kind.__attrs_attrs__):
            return None
        parameters = {each.alias: each.name for each in kind.__attrs_attrs__}
    else:
        return None
    accepted = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    return parameters if set(accepted) == set(parameters) else None


def _numpy(value: Any) -> Recipe | None:
    numpy = sys.modules["numpy"]
    if isinstance(value, numpy.dtype):
        return Recipe("numpy:dtype", [str(value)]) if value.kind != "V" else None
    if type(value) is not numpy.ndarray and not isinstance(value, numpy.generic):
        return None
    dtype = value.dtype
    if dtype.kind not in "biufcSUMm" or dtype.char in "gG":
        return None
    content = (value.astype("int64") if dtype.kind in "Mm" else value).tolist()
    if isinstance(value, numpy.generic):
        if dtype.kind in "Mm":
            unit, count = numpy.datetime_data(dtype)
            unit = unit if count == 1 else f"{count}{unit}"
            return Recipe(name_of(type(value)), ["NaT" if numpy.isnat(value) else content, unit])
        return Recipe(name_of(type(value)), [content])
    if not value.size:
        return Recipe("numpy:empty", [value.shape], {"dtype": str(dtype)})
    order = {"order": "F"} if numpy.isfortran(value) else {}
    return Recipe("numpy:array", [content], {"dtype": str(dtype), **order})


def _pandas(value: Any) -> Recipe | None:
    pandas = sys.modules["pandas"]
    kind = type(value)
    if value is pandas.NaT:
        return Recipe("pandas:Timestamp", ["NaT"])
    if kind is pandas.Timestamp:
        zone = {} if value.tz is None else {"tz": value.tz}
        return Recipe("pandas:Timestamp", [value.isoformat()], zone)
    if kind is pandas.Timedelta:
        return Recipe("pandas:Timedelta", [value.to_timedelta64()])
    if kind is pandas.RangeIndex:
        named = {} if value.name is None else {"name": value.name}
        return Recipe("pandas:RangeIndex", [value.start, value.stop, value.step], named)
    if kind in (pandas.Index, pandas.Series) and str(value.dtype) != "category":
        options = {"dtype": str(value.dtype)}
        if value.name is not None:
            options["name"] = value.name
        if kind is pandas.Series and not value.index.identical(pandas.RangeIndex(len(value))):
            options["index"] = value.index
        return Recipe(f"pandas:{kind.__name__}", [value.tolist()], options)
    if kind is pandas.DataFrame and len(value.columns) and value.columns.is_unique:
        return Recipe("pandas:DataFrame", [{key: value[key].rename(None) for key in value.columns}])
    return None


def reduced(value: Any) -> Recipe:
    """The recipe that `copy` would follow. Raises if there is none."""
    reducer = copyreg.dispatch_table.get(type(value))
    parts = reducer(value) if reducer else value.__reduce_ex__(4)
    padded: list[Any] = [*parts, None, None, None, None]
    maker, args, state, items, pairs, setter = padded[:6]
    if setter is not None:
        raise TypeError("the state needs a function of its own")
    if maker.__name__ == "__newobj__":
        recipe = Recipe(name_of(args[0]), args[1:], bare=True)
    elif maker.__name__ == "__newobj_ex__":
        recipe = Recipe(name_of(args[0]), args[1], args[2], bare=True)
    elif maker is type(value):
        recipe = Recipe(name_of(maker), args)
    elif name := importable_name(maker):
        recipe = Recipe(name, args)
    else:
        raise TypeError("the constructor has no name")
    recipe.items, recipe.pairs = list(items or ()), list(pairs or ())
    restorer = getattr(type(value), "__setstate__", None)
    # Classes with slots get a __setstate__ from dataclasses or attrs, which only stores fields.
    author = getattr(restorer, "__module__", None)
    if author == "dataclasses":
        recipe.attributes = {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
    elif restorer and not (author == "attr._make" and isinstance(state, dict)):
        recipe.state = state
    elif state is not None:
        stores = state if isinstance(state, tuple) else (state,)
        recipe.attributes = dict(collections.ChainMap(*(s or {} for s in reversed(stores))))
    if not all(type(key) is str for key in recipe.attributes):
        raise TypeError("an attribute's name is not text")
    return recipe
