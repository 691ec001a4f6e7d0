"""In a worker at the merge base: the project's modules come from there, however it is installed.

Otherwise an editable install would run the new code, and a regression would seem to be old.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

from fuzzbridge.changes.checkout import Checkout
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.findings.sources import read_source


class BaseImports:
    """A finder for `sys.meta_path`."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        origin_of(__file__)  # Its first call looks for modules, which would come back here.
        self._by_ending: dict[tuple[str, ...], list[str]] = {}
        for name in checkout.sources:
            parts = tuple(name.split("/"))
            for at in range(len(parts)):
                self._by_ending.setdefault(parts[at:], []).append(name)

    def install(self) -> None:
        checkout = self._checkout
        moved = [str(checkout.moved(entry)) for entry in sys.path if checkout.name_of(entry)]
        # The old entries stay, for what a build has generated there.
        sys.path[:] = [
            each
            for entry in sys.path
            for each in dict.fromkeys((str(checkout.moved(entry)), entry))
        ]
        sys.meta_path.insert(0, self)
        # For the processes that a test starts.
        roots = {
            _import_root(checkout.folder / name) for name in checkout.changed & checkout.sources
        }
        entries = [*moved, *sorted(filter(None, roots)), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, entries))

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        finders = (each.find_spec for each in others if hasattr(each, "find_spec"))
        spec = next(filter(None, (find(name, path, target) for find in finders)), None)
        if spec is None or not spec.origin or not spec.has_location:
            return spec
        checkout, file = self._checkout, Path(spec.origin)
        if file.is_relative_to(checkout.folder):
            built = checkout.working_tree / file.parent.relative_to(checkout.folder)
        elif origin_of(spec.origin) is not Origin.TOOL and (own := self._source_of(name, file)):
            if not (checkout.folder / own).is_file():
                self._check_lending(name, own)
                return spec
            spec, built = spec_from_file_location(name, checkout.folder / own), file.parent
        else:
            return spec
        if spec is not None and spec.submodule_search_locations is not None:
            spec.submodule_search_locations.append(str(built))
        return spec

    def check(self) -> None:
        """Some modules are imported before this finder is asked."""
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if not isinstance(file, str) or file.startswith(str(self._checkout.folder)):
                continue
            if (own := self._source_of(name, Path(file))) in self._checkout.changed:
                raise UsageError(f"Python imported the changed {own}, and not the base's")

    def _source_of(self, module: str, file: Path) -> str | None:
        """The file of the working tree that this is, or is an installed copy of."""
        if name := self._checkout.name_of(file):
            return name
        ending = file.parts[-(module.count(".") + 1 + (file.name == "__init__.py")) :]
        for name in self._by_ending.get(ending, ()):
            if read_source(str(self._checkout.working_tree / name)) == read_source(str(file)):
                return name
        return None

    def _check_lending(self, module: str, name: str) -> None:
        """For a file that the base lacks."""
        checkout = self._checkout
        is_generated = name.endswith(".py") and "version" not in module.rpartition(".")[2]
        if name in checkout.sources or (is_generated and not checkout.lends_generated):
            raise ModuleNotFoundError(f"the merge base has no {name}", name=module)


def _import_root(file: Path) -> str | None:
    """The folder above the file's outermost package, if it lies in one."""
    folder = file.parent
    while (folder / "__init__.py").is_file():
        folder = folder.parent
    return None if folder == file.parent else str(folder)
