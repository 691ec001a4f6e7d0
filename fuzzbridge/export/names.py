"""How generated code spells the classes and functions that a finding names."""

import sys

from fuzzbridge.export.code import CannotExport, dotted
from fuzzbridge.export.probe import Original


class Names:
    """Spells names, and gathers the modules that must be imported for them."""

    def __init__(self, original: Original, own_prefix: str) -> None:
        self.modules: set[str] = set()
        self.uses_test_module = False
        self._original = original
        self._own_prefix = own_prefix

    def refer(self, name: str) -> str:
        module, _, member = name.partition(":")
        dotted(member)
        if name in self._original.objections:
            raise CannotExport(self._original.objections[name])
        if name in self._original.own_names:
            self.uses_test_module = True
            return self._own_prefix + member
        if module == "builtins":
            return member
        self.modules.add(dotted(module))
        return f"{module}.{member}"

    def imports(self, *, standard: bool) -> list[str]:
        return [
            f"import {module}"
            for module in sorted(self.modules)
            if (module.partition(".")[0] in sys.stdlib_module_names) == standard
        ]
