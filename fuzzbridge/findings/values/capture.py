"""Values into trees of literals and constructor calls."""

import copyreg
import datetime
import enum
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fuzzbridge import limits
from fuzzbridge.findings.finding import Tree
from fuzzbridge.findings.values import literals, recipes
from fuzzbridge.findings.values.names import importable_name, name_of
from fuzzbridge.findings.values.recipes import Recipe
from fuzzbridge.findings.values.text import render
from fuzzbridge.findings.values.tree import kind_of, walk

# One input has 64 KiB of choices, but a strategy can make far more of them.
_MAX_NODES = 200_000
_MAX_CHARACTERS = 1_000_000
_REPR_LENGTH = 500
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| id='\d+'")
_CONSTANTS = {
    id(Ellipsis): "builtins:Ellipsis",
    id(NotImplemented): "builtins:NotImplemented",
    id(datetime.UTC): "datetime:timezone.utc",
}


@dataclass(frozen=True)
class _Made:
    value: Any
    recipe: Recipe
    contents: Tree


class Calls:
    """The calls that made objects, as `builds` and `map` report them."""

    def __init__(self) -> None:
        self._made: dict[int, _Made] = {}
        self._built: dict[int, tuple[Any, Callable[[], str], Sequence[Any], Mapping[str, Any]]] = {}

    def record_source(
        self, value: Any, source: Callable[[], str], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        """For showing a value that no code of ours could make again."""
        if not any(value is argument for argument in (*args, *kwargs.values())):
            self._built.setdefault(id(value), (value, source, args, kwargs))

    def as_built(self, value: Any) -> str | None:
        if (built := self._built.pop(id(value), None)) is None:
            return None
        _, describe, args, kwargs = built
        parts = [render(capture(each, self)) for each in args]
        parts += [f"{name}={render(capture(each, self))}" for name, each in kwargs.items()]
        # It was taken out meanwhile, since it may be among its own arguments by now.
        self._built[id(value)], source = built, describe()
        return f"{source if source.isidentifier() else f'({source})'}({', '.join(parts)})"

    def record(
        self, value: Any, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        if type(value) in (*literals.TYPES, list, tuple, set, frozenset, dict):
            return
        try:
            name = importable_name(function)
        except Exception:
            return
        passed_through = any(value is argument for argument in (*args, *kwargs.values()))
        if name and not passed_through and self.recipe(value) is None:
            recipe = Recipe(name, tuple(args), dict(kwargs))
            self._made[id(value)] = _Made(value, recipe, capture(value))

    def recipe(self, value: Any) -> Recipe | None:
        """The call that made the value, unless the value has been changed since."""
        made = self._made.get(id(value))
        return made.recipe if made and made.contents == capture(value) else None


class _NeedsItself(BaseException):
    """An object is among its own constructor's arguments. No handler of errors may stop this."""

    def __init__(self, node: Tree) -> None:
        self.node = node


class Capturer:
    """Captures the values of one call, and keeps track of what they share.

    `add` gives a draft, which a later `add` may still mark as shared; `finish` makes it a tree.
    """

    def __init__(self, calls: Calls | None = None) -> None:
        self._calls = calls
        # Each entry holds its object, so that no other object can take over the id.
        self._seen: dict[int, tuple[Any, Tree]] = {}
        self._stand_ins: dict[int, tuple[Any, Tree]] = {}
        self._unmade: set[int] = set()
        self._circular: dict[int, Any] = {}
        self._depths: dict[int, int] = {}
        self.shared_count = 0
        self._nodes = 0
        self._characters = 0

    def substitute(self, value: Any, draft: Tree) -> None:
        """From now on, the draft stands for this very object."""
        self._stand_ins[id(value)] = value, draft
        self._seen.pop(id(value), None)

    def add(self, value: Any, *, inside: Any = None) -> Tree:
        """The value's draft. `inside` is the substituted object whose draft will hold it."""
        depth = 0 if inside is None else self._depths.get(id(inside), 0) + 1
        with warnings.catch_warnings(action="ignore"):
            return self._draft(value, depth)

    def add_element(self, value: Any, index: int) -> Tree:
        """The draft of an element of a collection that the test itself holds.

        A copy of a mutable element would not do for the original, so its index is kept too.
        """
        known = len(self._seen)
        with warnings.catch_warnings(action="ignore"):
            draft = self._draft(value, 1)
        kinds = {kind_of(node) for node in walk([draft])}
        if (len(self._seen) == known and "opaque" not in kinds) or kinds & {"function", "random"}:
            return draft
        self._forget_since(known)
        return {"pick": index, "value": draft}

    def _forget_since(self, known: int) -> None:
        while len(self._seen) > known:
            self._seen.popitem()

    def _draft(self, value: Any, depth: int) -> Tree:
        kind = type(value)
        self._nodes += 1
        if kind is str or kind is bytes:
            self._characters += len(value)
            if len(value) > _REPR_LENGTH and self._characters > _MAX_CHARACTERS:
                return _opaque(value[:_REPR_LENGTH])
        if kind in literals.TYPES:
            return literals.encode(value)
        if id(value) in self._seen:
            return self._reference(value)
        if depth >= limits.VALUE_DEPTH or self._nodes > _MAX_NODES:
            return {"opaque": "...", "type": kind.__name__}
        if id(value) in self._stand_ins:
            stand_in = self._stand_ins[id(value)][1]
            if "function" in stand_in or "random" in stand_in:
                self._seen[id(value)] = value, stand_in
                self._depths[id(value)] = depth
            return stand_in
        node: dict[str, Any] = {}
        for fill in (self._by_type, self._by_recorded_call, self._by_reduction):
            known = len(self._seen)
            try:
                if fill(value, node, depth + 1):
                    return node
            except _NeedsItself as cycle:
                if cycle.node is not node:
                    raise
                self._circular[id(value)] = value
            except Exception:
                pass
            finally:
                self._unmade.discard(id(value))
            node.clear()
            self._forget_since(known)
        return self._with_source(value, _opaque(value))

    def _with_source(self, value: Any, node: Tree) -> Tree:
        if self._calls is not None and (built := self._calls.as_built(value)):
            node["built"] = built.encode("utf-8", "backslashreplace").decode()[: 4 * _REPR_LENGTH]
        return node

    def _reference(self, value: Any) -> Tree:
        node = self._seen[id(value)][1]
        if id(value) in self._unmade:
            raise _NeedsItself(node)
        if "id" not in node:
            self.shared_count += 1
            node["id"] = self.shared_count
        return {"ref": node["id"]}

    def _by_type(self, value: Any, node: Tree, depth: int) -> bool:
        kind = type(value)
        if kind in (list, tuple, set, frozenset, dict) and self._nodes + len(value) > _MAX_NODES:
            node.update(opaque="...", type=kind.__name__)
            return True
        if kind in (list, set, dict):
            self._seen[id(value)] = value, node
        if kind in (list, tuple, set, frozenset):
            drafts = [self._draft(element, depth) for element in value]
            node[kind.__name__] = drafts if kind in (list, tuple) else sorted(drafts, key=_order)
        elif kind is dict:
            node["dict"] = [
                [self._draft(k, depth), self._draft(v, depth)] for k, v in value.items()
            ]
        elif name := _CONSTANTS.get(id(value)) or importable_name(value):
            node["name"] = name
        elif isinstance(value, enum.Enum):
            if value.name is not None and kind.__members__.get(value.name) is value:
                node.update(enum=name_of(kind), member=value.name)
            else:
                node.update(call=name_of(kind), args=[self._draft(value.value, depth)])
        elif id(value) not in self._circular:
            return self._follow(recipes.by_type(value), value, node, depth)
        return bool(node)

    def _by_recorded_call(self, value: Any, node: Tree, depth: int) -> bool:
        if self._calls is None or id(value) in self._circular:
            return False
        return self._follow(self._calls.recipe(value), value, node, depth)

    def _by_reduction(self, value: Any, node: Tree, depth: int) -> bool:
        if name := _global_name(value):
            node["name"] = name
            return True
        return self._follow(recipes.reduced(value), value, node, depth)

    def _follow(self, recipe: Recipe | None, value: Any, node: Tree, depth: int) -> bool:
        if recipe is None:
            return False
        if recipe.maker not in recipes.IMMUTABLE:
            self._seen[id(value)] = value, node
        node["new" if recipe.bare else "call"] = recipe.maker
        self._unmade.add(id(value))
        if recipe.args:
            node["args"] = [self._draft(each, depth) for each in recipe.args]
        if recipe.kwargs:
            node["kwargs"] = {k: self._draft(v, depth) for k, v in recipe.kwargs.items()}
        self._unmade.discard(id(value))
        if recipe.items:
            node["items"] = [self._draft(each, depth) for each in recipe.items]
        if recipe.pairs:
            node["pairs"] = [
                [self._draft(k, depth), self._draft(v, depth)] for k, v in recipe.pairs
            ]
        if recipe.attributes:
            node["attributes"] = {k: self._draft(v, depth) for k, v in recipe.attributes.items()}
        if recipe.state is not None:
            node["state"] = self._draft(recipe.state, depth)
        return True


def capture(value: Any, calls: Calls | None = None) -> Tree:
    """The tree of a value. Never raises, and leaves the value as it is."""
    return finish(Capturer(calls).add(value))


def finish(draft: Tree) -> Tree:
    """A copy of the draft, in which lists that nothing refers to are plain lists."""
    root = [draft]
    pending: list[tuple[Any, Any, bool]] = [(root, 0, True)]
    while pending:
        holder, key, is_node = pending.pop()
        part = holder[key]
        if isinstance(part, dict) and is_node and part.keys() == {"list"}:
            part = part["list"]
        if isinstance(part, list):
            holder[key] = part = part.copy()
            pending.extend((part, index, True) for index in range(len(part)))
        elif isinstance(part, dict):
            holder[key] = part = part.copy()
            for name in part:
                pending.append((part, name, not is_node or name not in ("kwargs", "attributes")))
    return root[0]


def _order(draft: Tree) -> tuple[int, Any]:
    if isinstance(draft, int | float):
        return 0, draft
    return (1, draft) if isinstance(draft, str) else (2, json.dumps(draft))


def _global_name(value: Any) -> str | None:
    """The name of an object that has no contents but its identity, such as a sentinel."""
    is_sentinel = type(value) is object or callable(value)
    has_own_reduction = type(value) in copyreg.dispatch_table
    if not is_sentinel and (has_own_reduction or not isinstance(value.__reduce_ex__(4), str)):
        return None
    for module, members in _modules(getattr(value, "__module__", None)):
        for name, member in members:
            if member is value and str(name).isidentifier():
                return f"{module}:{name}"
    return None


def _modules(home: str | None) -> Iterator[tuple[str, list[tuple[str, Any]]]]:
    for name in [home] if home in sys.modules else list(sys.modules):
        if name != "__main__" and isinstance(module := sys.modules[name], type(sys)):
            yield name, list(object.__getattribute__(module, "__dict__").items())


def _opaque(value: Any) -> Tree:
    kind = type(value).__name__
    try:
        text = _ADDRESS.sub("", repr(value))
    except Exception:
        text = f"<{kind}>"
    text = text.encode("utf-8", "backslashreplace").decode()
    return {"opaque": text[:_REPR_LENGTH] + "..." * (len(text) > _REPR_LENGTH), "type": kind}
