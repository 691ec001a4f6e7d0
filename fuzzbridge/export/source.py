"""Value trees as Python code that makes the values."""

from collections.abc import Callable

from fuzzbridge.export import code
from fuzzbridge.export.code import CannotExport, Code, Group, call, prefixed, quoted
from fuzzbridge.findings.finding import Call, Tree
from fuzzbridge.findings.values import literals
from fuzzbridge.findings.values.tree import (
    children,
    elements,
    kind_of,
    shared_nodes,
    trees_of,
)

# Python's parser takes 200 open brackets, and a node may open three.
_DEEPEST = 30
_BRACKETS = {"list": ("[", "]"), "set": ("{", "}"), "frozenset": ("frozenset({", "})")}


class Writer:
    """Writes the values of one call. What must be made beforehand gathers in `statements`."""

    def __init__(self, whole: Call, refer: Callable[[str], str], runner: str | None) -> None:
        self.statements: list[Code] = []
        self._refer = refer
        self._runner = runner
        self._shared = shared_nodes(trees_of(whole))
        self._names: dict[int, str] = {}
        self._open: set[int] = set()
        self._variables: dict[str, str] = {}
        self._parts = 0

    def take_statements(self) -> list[Code]:
        taken, self.statements = self.statements, []
        return taken

    def variable(self, name: str) -> str:
        """The identifier for a rule's result. A bundle's name can be any text."""
        stem, _, number = name.rpartition("_")
        usable = name.isascii() and name.isidentifier() and number.isdigit()
        if not usable or stem in ("shared", "part", "result"):
            return self._variables.setdefault(name, f"result_{len(self._variables)}")
        return name

    def keywords(self, trees: dict[str, Tree], depth: int = 0) -> list[Code]:
        return code.keywords({name: self.value(tree, depth) for name, tree in trees.items()})

    def value(self, tree: Tree, depth: int = 0) -> Code:
        kind = kind_of(tree)
        if kind == "literal":
            return self._literal(tree)
        if isinstance(tree, dict) and (kind == "ref" or "id" in tree):
            return self._named(tree["ref" if kind == "ref" else "id"])
        if depth < _DEEPEST:
            return self._compound(kind, tree, depth + 1)
        return self._part(self._compound(kind, tree, 0))

    def _part(self, part: Code) -> str:
        self._parts += 1
        self.statements.append(prefixed(f"part_{self._parts} = ", part))
        return f"part_{self._parts}"

    def _literal(self, tree: Tree) -> Code:
        value = literals.decode(tree)
        if isinstance(value, str | bytes):
            return quoted(value)
        match literals.encode(value):
            case {"int": digits}:
                return str(digits)
            case {"float": "inf" | "-inf" | "nan" | "-nan" as name}:
                return f"float({quoted(name)})"
            case {"float": bits}:
                return f'{self._refer("struct:unpack")}(">d", bytes.fromhex("{bits}"))[0]'
        return repr(value)

    def _named(self, number: int) -> str:
        if number in self._names:
            return self._names[number]
        if number in self._open:
            raise CannotExport("a value is needed to make itself")
        self._open.add(number)
        tree, name = self._shared[number], f"shared_{number:d}"
        kind = kind_of(tree)
        if kind not in ("list", "dict", "set") or not self._holds_itself(tree):
            self.statements.append(prefixed(f"{name} = ", self._compound(kind, tree, 0)))
            return self._names.setdefault(number, name)
        self.statements.append(f"{name} = {kind}()")
        self._names[number] = name
        method = "extend" if kind == "list" else "update"
        self.statements.append(call(f"{name}.{method}", self._compound(kind, tree, 0)))
        return name

    def _holds_itself(self, tree: Tree) -> bool:
        followed: set[int] = set()
        pending = list(children(tree))
        while pending:
            node = pending.pop()
            if isinstance(node, dict) and (number := node.get("ref", node.get("id"))) is not None:
                if number in followed:
                    continue
                followed.add(number)
                node = self._shared[number]
            pending.extend(children(node))
        return tree["id"] in followed

    def _each(self, trees: list[Tree], depth: int) -> list[Code]:
        return [self.value(tree, depth) for tree in trees]

    def _mapping(self, pairs: list[list[Tree]], depth: int) -> Code:
        entries = [
            prefixed(f"{code.one_line(self.value(key, depth))}: ", self.value(value, depth))
            for key, value in pairs
        ]
        return Group("{", entries, "}")

    def _compound(self, kind: str, tree: Tree, depth: int) -> Code:
        match kind:
            case "tuple":
                return Group("(", self._each(tree["tuple"], depth), ")", is_tuple=True)
            case "set" | "frozenset" if not tree[kind]:
                return f"{kind}()"
            case "list" | "set" | "frozenset":
                opening, closing = _BRACKETS[kind]
                return Group(opening, self._each(elements(tree), depth), closing)
            case "dict":
                return self._mapping(tree["dict"], depth)
            case "name":
                return self._refer(tree["name"])
            case "enum":
                owner, member = self._refer(tree["enum"]), tree["member"]
                if code.is_plain_name(member) and member.isascii() and member[0].isupper():
                    return f"{owner}.{member}"
                return f"{owner}[{quoted(member)}]"
            case "call" if "state" not in tree:
                arguments = self._each(tree.get("args", []), depth)
                arguments += self.keywords(tree.get("kwargs", {}), depth)
                return self._filled(call(self._refer(tree["call"]), *arguments), tree)
            case "variable":
                return self.variable(tree["variable"])
            case "given" if tree["given"] == "runner" and self._runner:
                return self._runner
        raise CannotExport("its values cannot be written as plain code")

    def _filled(self, made: Code, tree: Tree) -> Code:
        if not tree.keys() & {"attributes", "items", "pairs"}:
            return made
        part = self._part(made)
        for name, value in tree.get("attributes", {}).items():
            if name.startswith("_") or not (code.is_plain_name(name) and name.isascii()):
                raise CannotExport("a value has private attributes")
            self.statements.append(prefixed(f"{part}.{name} = ", self.value(value)))
        for item in tree.get("items", ()):
            self.statements.append(call(f"{part}.append", self.value(item)))
        for key, value in tree.get("pairs", ()):
            place = f"{part}[{code.one_line(self.value(key))}] = "
            self.statements.append(prefixed(place, self.value(value)))
        return part
