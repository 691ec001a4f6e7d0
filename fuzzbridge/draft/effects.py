"""Reads code for what it may do to the machine. It errs towards finding something."""

import ast
import builtins
import functools
import importlib.util
import inspect
import itertools
import pkgutil
import re
import sys
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any

from fuzzbridge.checks.side_effects import SideEffect, guarded
from fuzzbridge.draft.subjects import is_in_package
from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.findings.sources import source_of

_FILES = "write or delete files"
_EFFECTS = {
    _FILES: r"os\.(remove|unlink|rmdir|rename|replace|mk|makedirs|link|symlink"
    r"|[lf]?ch(mod|own)|f?truncate|utime|open$|p?write|setxattr)"
    r"|shutil\.(rm|move|copy(?!fileobj)|chown|\w+_archive$)"
    r"|tempfile\.(mk|\w*Temporary)|(sqlite3|dbm|shelve)\.(connect|open)|logging\..*FileHandler"
    r"|\.(write_text|write_bytes|unlink|rmdir|mkdir|touch|chmod|symlink_to|hardlink_to|rmtree"
    r"|extractall|to_csv|to_excel|to_parquet|to_pickle|savefig)$",
    "start or end processes": r"os\.(system|popen|exec|spawn|posix_spawn|fork|kill|startfile|abort"
    r"|_exit)|subprocess\.(run|call|check_|Popen|get)|(multiprocessing|pty|webbrowser)\.(?!cpu_)"
    r"|concurrent\.futures\.[pP]rocess|asyncio\..*create_subprocess",
    "use the network": r"socket\.(socket|create_|getaddr|gethostby|getfqdn|getname)"
    r"|\.(sendall|sendto)$"
    r"|urllib\.request\.(url(open|retrieve)|build_opener)|http\.(server|client\.HTTPS?Conn)"
    r"|(ftplib|smtplib|imaplib|poplib|xmlrpc|socketserver|requests|httpx|aiohttp|urllib3)\."
    r"|asyncio\..*(open_|start_)(unix_)?(connection|server)",
    "run its input as code": r"builtins\.(eval|exec)$|(pickle|marshal)\.load|runpy\.",
}
_OPENS = re.compile(r"(builtins|io|codecs|gzip|bz2|lzma|tarfile)\.open|io\.FileIO|zipfile\.ZipFile")
_WRITE_MODE = re.compile(r"[rbt]*[wax+][wax+bt]*([:|]\w*)?")
_CALLED_BY_PYTHON = re.compile("__(?!annotate)")
_READS = re.compile(
    r"(builtins|io|codecs)\.open$|glob\.|os\.(listdir|scandir|f?walk|l?stat|access)"
    r"|(os\.path|posixpath|ntpath|genericpath)\.(l?exists|is(file|dir|link)|get|real|expanduser)"
    r"|\.(read_text|read_bytes|iterdir|r?glob|is_file|is_dir)$"
)
_HOMES = {"posix": "os", "nt": "os"}


@dataclass
class _Reading:
    """Of one function."""

    things: list[Any] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    effect: str = ""
    reads_files: bool = False


def effect_of(
    package: str, roots: Iterable[Any], attributes: Iterable[str] = (), *, takes_path: bool = False
) -> str:
    """Follows the project's own functions, and each method of a class met whose name is met."""
    pending, names, seen = list(roots), set(attributes), dict[int, Any]()
    classes: list[type] = []
    while pending:
        while pending:
            if id(thing := pending.pop()) in seen:
                continue
            seen[id(thing)] = thing
            pending += _parts_of(thing)
            if isinstance(thing, type):
                classes += [base for base in thing.__mro__ if _is_own(base, package)]
            elif isinstance(thing, FunctionType) and _is_own(thing, package):
                if (reading := _read(thing)).effect:
                    return reading.effect
                if takes_path and reading.reads_files:
                    return "takes the name of a file"
                pending += reading.things
                names |= reading.attributes
            elif effect := _effect_named(_name_of(thing)):
                return f"may {effect}: it refers to {_name_of(thing)}"
        pending = [
            member
            for each in dict.fromkeys(classes)
            for name, member in vars(each).items()
            if (name in names or _CALLED_BY_PYTHON.match(name)) and id(member) not in seen
        ]
    return ""


def _is_own(thing: Any, package: str) -> bool:
    file = str(getattr(sys.modules.get(thing.__module__), "__file__", None) or "<none>")
    is_installed = origin_of(file) is not Origin.USER or "-packages" in file
    return is_in_package(thing, package) or not is_installed


def _parts_of(thing: Any) -> list[Any]:
    match thing:
        case dict():
            return [each for each in dict.values(thing) if callable(each)]
        case list() | tuple():
            return [each for each in thing if callable(each) or isinstance(each, tuple)]
        case property():
            return [thing.fget]
        case type() | ModuleType():
            return []
    names = ("__wrapped__", "__func__", "func")
    inner = [getattr(thing, name) for name in names if inspect.getattr_static(thing, name, None)]
    return [type(thing), *inner]


def _name_of(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    if not (inspect.isroutine(thing) or isinstance(thing, type)):
        return ""
    module = str(getattr(thing, "__module__", "")).lstrip("_")
    return f"{_HOMES.get(module, module)}.{getattr(thing, '__name__', '')}"


def _effect_named(name: str) -> str:
    if name.endswith(("Error", "Exception")):
        return ""
    return next((effect for effect, names in _EFFECTS.items() if re.match(names, name)), "")


@functools.cache
def _read(function: FunctionType) -> _Reading:
    code, reading = function.__code__, _Reading()
    source = source_of(code.co_filename)
    statements = source.enclosing(code.co_firstlineno) if source else []
    is_it = (getattr(each, "name", None) == code.co_name for each in statements)
    node = next(itertools.compress(statements, is_it), statements[-1] if statements else None)
    scope = _Scope(function, node)
    reading.things += [*scope.closure.values(), *(function.__defaults__ or ())]
    if node is None:
        reading.things += [scope.names.get(name) for name in code.co_names]
        return reading
    # An annotation is never called.
    for each in (part for child in getattr(node, "body", [node]) for part in ast.walk(child)):
        name, thing = scope.resolve(each)
        reading.things.append(thing)
        reading.attributes |= {each.attr} if isinstance(each, ast.Attribute) else set()
        reading.reads_files |= bool(_READS.match(name))
        effect = "" if scope.is_own_method(name) else _effect_named(name)
        if isinstance(each, ast.Call):
            effect = _FILES if _opens_for_writing(scope.resolve(each.func)[0], each) else ""
            name = ast.unparse(each.func)
        if effect:
            reading.effect = (
                f"may {effect}: {code.co_qualname} calls {name.removeprefix('builtins.')}"
            )
            break
    return reading


def _opens_for_writing(name: str, call: ast.Call) -> bool:
    is_known = bool(_OPENS.fullmatch(name))
    if not (is_known or name == ".open"):
        return False
    modes = [*call.args[is_known:2], *(each.value for each in call.keywords if each.arg == "mode")]
    return any(
        _WRITE_MODE.fullmatch(str(mode.value)) if isinstance(mode, ast.Constant) else is_known
        for mode in modes
    )


class _Scope:
    def __init__(self, function: FunctionType, node: ast.AST | None) -> None:
        code, self.closure = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                self.closure[name] = cell.cell_contents
        self.names = ChainMap(self.closure, function.__globals__, vars(builtins))
        self._locals = {*code.co_varnames, *code.co_cellvars}
        self._imported = (
            dict(_imports(node, function.__globals__.get("__package__") or "")) if node else {}
        )
        self._package = str(function.__module__).partition(".")[0]

    def resolve(self, node: ast.AST) -> tuple[str, Any]:
        """The dotted name of what the node refers to, and the thing itself if it is at hand."""
        match node:
            case ast.Name(id=name) if name in self._imported:
                return self._imported[name], self._load(self._imported[name])
            case ast.Name(id=name) if name not in self._locals:
                return _name_of(thing := self.names.get(name)), thing
            case ast.Attribute(value=value, attr=attribute):
                name, holder = self.resolve(value)
                if isinstance(holder, ModuleType):
                    return f"{name}.{attribute}", vars(holder).get(attribute)
                return f"{name if holder is None and name[:1] != '.' else ''}.{attribute}", None
        return "", None

    def is_own_method(self, name: str) -> bool:
        """Such as the `unlink` of a tree's node, in a module that has no paths."""
        if not name.startswith(".") or not _effect_named(name):
            return False
        things = [*self.names.maps[1].values(), *map(self._load, self._imported.values())]
        homes = {*map(_name_of, things), *self._imported.values()}
        classes = (c for c in things if isinstance(c, type) and is_in_package(c, self._package))
        has_paths = any(home.startswith("pathlib") for home in homes)
        return not has_paths and any(name[1:] in vars(each) for each in classes)

    def _load(self, name: str) -> Any:
        """Only a module of the same package is imported for the sake of reading it."""
        if name.partition(".")[0] == self._package:
            with suppress(Exception, SideEffect):
                return guarded(pkgutil.resolve_name, name)
        return None


def _imports(node: ast.AST, package: str) -> Iterator[tuple[str, str]]:
    for each in ast.walk(node):
        if isinstance(each, ast.Import):
            for alias in each.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, alias.name if alias.asname else top
        elif isinstance(each, ast.ImportFrom):
            with suppress(ImportError):
                module = importlib.util.resolve_name(
                    "." * each.level + (each.module or ""), package
                )
                yield from ((a.asname or a.name, f"{module}.{a.name}") for a in each.names)
