"""Trees back into values, without running anything that a finding's file chooses freely."""

import dataclasses
import datetime
import enum
import importlib
from typing import Any

from fuzzbridge.findings.finding import Call, Tree
from fuzzbridge.findings.values import literals, recipes
from fuzzbridge.findings.values.names import look_up
from fuzzbridge.findings.values.tree import elements, kind_of, shared_nodes, trees_of

# The types of argument that each constructor may get: bytearray(10**12) is not harmless.
_ARGUMENT_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(recipes.IMMUTABLE, (object,)),
    "builtins:bytearray": (bytes,),
    "builtins:memoryview": (bytes, bytearray),
    "collections:Counter": (dict,),
    "collections:OrderedDict": (dict,),
    "collections:deque": (list, int),
    "fractions:Fraction": (int,),
}
_CONSTANTS = {"builtins:Ellipsis": ..., "datetime:timezone.utc": datetime.UTC}
_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}


class CannotRebuild(Exception):
    """The tree holds something that only its own code could make."""


def rebuild(tree: Tree, call: Call | None = None) -> Any:
    """The value of a tree. Give the call it is from, in case it shares parts with other values."""
    try:
        return _Builder(shared_nodes(trees_of(call) if call else [tree])).value(tree)
    except CannotRebuild:
        raise
    except Exception as error:
        raise CannotRebuild(f"{type(error).__name__}: {error}") from error


class _Builder:
    def __init__(self, shared: dict[int, Tree]) -> None:
        self._shared = shared
        self._built: dict[int, Any] = {}

    def value(self, tree: Tree) -> Any:
        kind = kind_of(tree)
        if kind == "literal":
            return literals.decode(tree)
        if isinstance(tree, dict) and tree.get("id") in self._built:
            return self._built[tree["id"]]
        match kind:
            case "ref":
                return self.value(self._shared[tree["ref"]])
            case "pick":
                return self.value(tree["value"])
            case "list":
                values = self._keep(tree, [])
                values.extend([self.value(each) for each in elements(tree)])
                return values
            case "dict":
                mapping = self._keep(tree, {})
                mapping.update([(self.value(k), self.value(v)) for k, v in tree["dict"]])
                return mapping
            case "tuple" | "set" | "frozenset":
                return self._keep(tree, _CONTAINERS[kind]([self.value(x) for x in tree[kind]]))
            case "name" if tree["name"] in _CONSTANTS:
                return _CONSTANTS[tree["name"]]
            case "enum" if isinstance(members := look_up(tree["enum"]), enum.EnumType):
                return members[tree["member"]]
            case "call" | "new" if not tree.keys() & {"items", "pairs", "state"}:
                return self._object(tree[kind], tree)
        raise CannotRebuild(f'a "{kind}" value cannot be made from its description')

    def _keep(self, tree: Tree, value: Any) -> Any:
        if isinstance(tree, dict) and "id" in tree:
            self._built[tree["id"]] = value
        return value

    def _object(self, name: str, tree: Tree) -> Any:
        if name in _ARGUMENT_TYPES:
            importlib.import_module(name.partition(":")[0])
        maker = look_up(name)
        if isinstance(maker, type) and dataclasses.is_dataclass(maker):
            return self._dataclass(maker, tree)
        args = [self.value(each) for each in tree.get("args", [])]
        kwargs = {key: self.value(each) for key, each in tree.get("kwargs", {}).items()}
        if isinstance(maker, enum.EnumType) and len(args) == 1 and not kwargs:
            return maker(args[0])
        if recipes.is_plain_namedtuple(maker):
            return self._keep(tree, maker(*args, **kwargs))
        allowed = _ARGUMENT_TYPES.get(name)
        if not allowed or not all(isinstance(x, allowed) for x in (*args, *kwargs.values())):
            raise CannotRebuild(f"{name} is not among the constructors that may be called")
        return self._keep(tree, maker(*args, **kwargs))

    def _dataclass(self, maker: Any, tree: Tree) -> Any:
        """Fields are set directly, since `__init__` and `__post_init__` could do anything."""
        if "args" in tree or ("call" in tree and recipes.plain_parameters(maker) is None):
            raise CannotRebuild(f"{maker.__name__} is made by code of its own")
        fields = tree.get("kwargs", {}) | tree.get("attributes", {})
        expected = {field.name for field in dataclasses.fields(maker)}
        if not expected <= fields.keys() or ("call" in tree and expected != fields.keys()):
            raise CannotRebuild(f"the fields of {maker.__name__} have changed")
        instance = self._keep(tree, object.__new__(maker))
        for key, each in fields.items():
            if key in expected:
                object.__setattr__(instance, key, self.value(each))
            else:
                vars(instance)[key] = self.value(each)
        return instance
