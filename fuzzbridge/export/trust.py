"""Which of the names in a finding may become code.

Confirming an export runs it, so a finding's file must not be able to ask for `os.system`.
"""

import enum
import importlib
import sys

from fuzzbridge.findings.values.names import look_up, name_of

_DATA_MODULES = {
    *("array", "calendar", "cmath", "collections", "collections.abc", "datetime", "decimal"),
    *("fractions", "ipaddress", "itertools", "math", "numbers", "re", "statistics", "string"),
    *("ast", "base64", "binascii", "email.headerregistry", "email.message", "html", "http.cookies"),
    *("json", "struct", "textwrap", "unicodedata", "urllib.parse", "uuid", "zlib", "zoneinfo"),
}
_HARMLESS = {
    "argparse": "Namespace",
    "builtins": "abs all any bool bytearray bytes complex dict enumerate filter float frozenset "
    "int iter len list map max memoryview min object range repr reversed set slice sorted str "
    "sum tuple zip",
    "functools": "partial",
    "io": "BytesIO StringIO",
    "operator": "add and_ eq floordiv ge gt itemgetter le lt mod mul ne neg not_ or_ pos pow "
    "sub truediv xor",
    "pathlib": "Path PosixPath PurePath PurePosixPath PureWindowsPath",
    "random": "Random",
    "types": "MappingProxyType SimpleNamespace",
    "xml.etree.ElementTree": "Element",
}
_TOOLS = {"_pytest", "pytest", "pip", "setuptools", "fuzzbridge"}


def objection(name: str) -> str | None:
    """Why the name must not be used, if it must not. Imports the name's module."""
    module = name.partition(":")[0]
    try:
        if module not in sys.modules and (not _is_guarded(module) or _is_harmless(name)):
            importlib.import_module(module)
    except Exception as error:
        return f"{module!a} does not import: {error!a}"
    found = look_up(name)
    if found is None or isinstance(found, type(sys)):
        return f"{name!a} cannot be imported by name"
    if not callable(found) or isinstance(found, enum.EnumType):
        return None
    if isinstance(found, type) and issubclass(found, BaseException):
        return None
    # Its own name, since a project's module may have imported it from anywhere.
    home = name_of(found) if hasattr(found, "__name__") else name
    if _is_guarded(home.partition(":")[0]) and not _is_harmless(home):
        return f"an exported test may not call {home!a}"
    return None


def _is_guarded(module: str) -> bool:
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or package in _TOOLS


def _is_harmless(name: str) -> bool:
    module, _, member = name.partition(":")
    if member == "_compile" or member.startswith("_array_"):
        return module in _DATA_MODULES
    if module in _DATA_MODULES:
        return not any(part.startswith("_") for part in member.split("."))
    if module == "builtins" and "._" not in member:
        member = member.partition(".")[0]
    return member in _HARMLESS.get(module, "").split()
