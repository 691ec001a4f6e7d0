"""Trees and calls as text for people. For code that runs, see fuzzbridge.export.source."""

from collections.abc import Iterable

from fuzzbridge import limits
from fuzzbridge.findings.finding import Call, Draw, Step, Tree
from fuzzbridge.findings.values import literals
from fuzzbridge.findings.values.tree import elements, kind_of, shared_nodes, trees_of

_WIDTH = 88
# Shared values are written out at each use, which a small tree can make exponential.
_MAX_REPEATED_CHARACTERS = 1_000_000
_QUALIFIED_MODULES = ("datetime", "zoneinfo", "numpy", "pandas")


def render(tree: Tree) -> str:
    """Equal to repr() for plain builtins, except that sets are in a stable order."""
    return _Renderer([tree]).text(tree)


def render_call(name: str, call: Call) -> str:
    """A call with named arguments, or a state machine's program, followed by the draws."""
    renderer = _Renderer(trees_of(call))
    if call.machine is None:
        arguments = renderer.keywords(call.arguments)
        lines = [f"{visible(name)}({', '.join(arguments)})"]
        if len(lines[0]) > _WIDTH and arguments:
            lines = [f"{visible(name)}(", *(f"    {each}," for each in arguments), ")"]
    else:
        lines = [f"state = {visible(call.machine)}()", *map(renderer.step, call.steps)]
    for number, draw in enumerate(call.draws, 1):
        lines.append(f"Draw {_draw_title(number, draw)}: {renderer.text(draw.value)}")
    return "\n".join(lines)


def argument_reprs(call: Call) -> dict[str, str]:
    """Each argument by name, each step as "step 1", each draw as "draw 1" or "draw 1 (label)"."""
    renderer = _Renderer(trees_of(call))
    reprs = {name: renderer.text(tree) for name, tree in call.arguments.items()}
    for number, step in enumerate(call.steps, 1):
        reprs[f"step {number}"] = renderer.step(step)
    for number, draw in enumerate(call.draws, 1):
        reprs[f"draw {_draw_title(number, draw)}"] = renderer.text(draw.value)
    return reprs


def visible(text: str) -> str:
    """One line, with controls, surrogates and invisible characters as Python's escapes."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def assignment(names: list[str], unpacks: bool) -> str:
    """What stands to the left of a rule's call."""
    if unpacks and names:
        return f"({names[0]},) = " if len(names) == 1 else f"{', '.join(names)} = "
    return "".join(f"{name} = " for name in names)


def _draw_title(number: int, draw: Draw) -> str:
    return f"{number}" if draw.label is None else f"{number} ({visible(draw.label)})"


def _short(name: str) -> str:
    module, _, qualified = name.partition(":")
    qualified = qualified.rpartition("<locals>.")[2]
    return visible(f"{module}.{qualified}" if module in _QUALIFIED_MODULES else qualified)


def _literal(tree: Tree) -> str:
    value = literals.decode(tree)
    try:
        return repr(value)
    except ValueError:
        return hex(value)


class _Renderer:
    def __init__(self, trees: Iterable[Tree]) -> None:
        self._shared = shared_nodes(trees)
        self._open: set[int] = set()
        self._repeated = 0

    def step(self, step: Step) -> str:
        left = visible(assignment(step.results, step.unpacks))
        return f"{left}state.{visible(step.rule)}({', '.join(self.keywords(step.arguments))})"

    def keywords(self, trees: dict[str, Tree], depth: int = 0) -> list[str]:
        return [f"{visible(name)}={self.text(tree, depth)}" for name, tree in trees.items()]

    def text(self, tree: Tree, depth: int = 0) -> str:
        kind = kind_of(tree)
        if kind == "literal":
            return _literal(tree)
        if depth > limits.VALUE_DEPTH:
            return "..."
        if kind == "ref":
            return self._reference(tree["ref"], depth)
        number = tree.get("id", -1) if isinstance(tree, dict) else -1
        self._open.add(number)
        text = self._compound(kind, tree, depth + 1)
        self._open.discard(number)
        return text

    def _reference(self, number: int, depth: int) -> str:
        target = self._shared.get(number)
        if target is None or self._repeated > _MAX_REPEATED_CHARACTERS:
            return "..."
        if number in self._open:
            return {"list": "[...]", "dict": "{...}"}.get(kind_of(target), "...")
        text = self.text(target, depth + 1)
        self._repeated += len(text)
        return text

    def _each(self, trees: list[Tree], depth: int) -> list[str]:
        return [self.text(tree, depth) for tree in trees]

    def _pairs(self, pairs: list[list[Tree]], depth: int) -> str:
        texts = [f"{self.text(key, depth)}: {self.text(value, depth)}" for key, value in pairs]
        return "{" + ", ".join(texts) + "}"

    def _compound(self, kind: str, tree: Tree, depth: int) -> str:
        match kind:
            case "list" | "tuple" | "set" | "frozenset":
                return bracket(kind, self._each(elements(tree), depth))
            case "dict":
                return self._pairs(tree["dict"], depth)
            case "name":
                return _short(tree["name"])
            case "enum":
                return f"{_short(tree['enum'])}.{visible(tree['member'])}"
            case "call" | "new":
                return _builtin_repr(tree) or self._object(tree[kind], tree, depth)
            case "given":
                return "data(...)" if tree["given"] == "data" else "self"
            case "seed":
                return f"RandomSeeder({tree['seed']})"
            case "pick":
                return self.text(tree["value"], depth)
            case "function":
                results = ", ".join(self._each(tree["returns"], depth))
                return f"<function returning {results}>" if results else "<function, not called>"
            case "random":
                calls = [f"{visible(m)} -> {self.text(r, depth)}" for m, r in tree["random"]]
                return f"<Random: {', '.join(calls) or 'not used'}>"
        return visible(tree.get("built") or tree[kind])

    def _object(self, name: str, tree: Tree, depth: int) -> str:
        parts = self._each(tree.get("args", []), depth)
        if "items" in tree:
            parts.append(bracket("list", self._each(tree["items"], depth)))
        if "pairs" in tree:
            parts.append(self._pairs(tree["pairs"], depth))
        parts += self.keywords(tree.get("kwargs", {}), depth)
        parts += self.keywords(tree.get("attributes", {}), depth)
        if "state" in tree:
            parts.append(f"<state {self.text(tree['state'], depth)}>")
        return f"{_short(name)}({', '.join(parts)})"


def bracket(kind: str, texts: list[str]) -> str:
    """A list, tuple, set or frozenset of these elements, as Python writes it."""
    inside = ", ".join(texts)
    if kind == "list":
        return f"[{inside}]"
    if kind == "tuple":
        return f"({inside},)" if len(texts) == 1 else f"({inside})"
    if not texts:
        return f"{kind}()"
    return f"{{{inside}}}" if kind == "set" else f"frozenset({{{inside}}})"


def _builtin_repr(tree: Tree) -> str | None:
    """The two builtins whose repr is not the call that makes them."""
    match tree:
        case {"call": "builtins:complex", "args": [real, imaginary]} if all(
            isinstance(part, float) or (isinstance(part, dict) and "float" in part)
            for part in (real, imaginary)
        ):
            return repr(complex(literals.decode(real), literals.decode(imaginary)))
        case {"call": "builtins:bytearray", "args": [{"bytes": _} as content]}:
            return repr(bytearray(literals.decode(content)))
    return None
