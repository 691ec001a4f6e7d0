"""Tells PyInstaller what a frozen fuzzer needs: above all, source code.

fuzzbridge instruments source, and Hypothesis reads the source of filters.
"""

import pkgutil
import sys
from typing import Any

import fuzzbridge


def hook(api: Any) -> None:
    # The package imports its public names lazily, where PyInstaller cannot see them.
    api.add_imports(*(f"fuzzbridge.{home}" for home in fuzzbridge._HOMES.values()))
    api.add_datas([(script, ".") for script in api.analysis.inputs])
    # The graph knows namespace packages, and the path knows what other hooks have yet to add.
    names = {module.name for module in pkgutil.iter_modules([*api.analysis.pathex, *sys.path])}
    names |= {node.identifier.partition(".")[0] for node in api.module_graph.iter_graph()}
    for name in filter(str.isidentifier, names):
        api.set_module_collection_mode(name, "pyz+py")
