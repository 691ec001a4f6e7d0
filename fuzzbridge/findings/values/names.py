"""Classes and functions as "module:qualified.name", and back."""

import sys
from typing import Any


def name_of(thing: Any) -> str:
    owner = getattr(thing, "__self__", None)
    if isinstance(owner, type):
        return f"{name_of(owner)}.{thing.__name__}"
    module = getattr(thing, "__module__", None) or "builtins"
    qualified = str(getattr(thing, "__qualname__", None) or thing.__name__).replace(":", "_")
    # Private homes such as pathlib._local change between versions; the package's name does not.
    package = module.partition(".")[0].lstrip("_")
    if "._" in f".{module}" and look_up(f"{package}:{qualified}") is thing:
        module = package
    return f"{module.replace(':', '_')}:{qualified}"


def importable_name(thing: Any) -> str | None:
    """The name of a class or function, if that name leads back to it."""
    if not callable(thing) or not hasattr(thing, "__name__"):
        return None
    name = name_of(thing)
    found = look_up(name)
    if isinstance(getattr(thing, "__self__", None), type):
        return name if found == thing else None
    return name if found is thing else None


def look_up(name: str) -> Any:
    """What a name means among the modules that are already imported, or None."""
    module, _, qualified = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in qualified.split("."):
        # Only a class is asked: a module's __getattr__ or an object's property could run anything.
        if isinstance(found, type):
            found = getattr(found, part, None)
        elif isinstance(found, type(sys)):
            found = vars(found).get(part)
        else:
            return None
    return found
