"""How generated code spells the classes and functions that a finding names."""

from fuzzbridge.export.code import CannotExport, dotted
from fuzzbridge.replay.jobs import Original


class Names:
    """Spells names, and gathers the modules that must be imported for them."""

    def __init__(self, original: Original, own_prefix: str) -> None:
        self.imports: set[str] = set()
        self._own_module, self._own_prefix = original.module, own_prefix

    def refer(self, name: str) -> str:
        module, _, member = name.partition(":")
        is_own = module == self._own_module
        if "._" in f".{dotted(member)}" + f".{module}" * (not is_own):
            raise CannotExport(f"{name!a} is not a public name")
        if is_own:
            return self._own_prefix + member
        if module == "builtins":
            return member
        self.imports.add(f"import {dotted(module)}")
        return f"{module}.{member}"
