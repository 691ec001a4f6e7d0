"""The file that holds a draft's tests."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fuzzbridge.bridge.ghostwriter import formatted
from fuzzbridge.draft.decisions import Test
from fuzzbridge.draft.refusals import own_errors, roots, spelling
from fuzzbridge.draft.sketch import SAME, errors_name, imports_for

_LONG = 50
_HEADER = '''"""Properties of {modules}, drafted by fuzzbridge. They are yours to edit.

Each claim is a guess from names, types, docstrings and tests. Where a finding is no bug,
narrow the strategy, add the error to `may_raise`, or delete the test.
"""
'''


def document(modules: Sequence[str], tests: Sequence[Test]) -> str:
    imports = {statement for test in tests for statement in test.imports}
    constants = [SAME] * any("equality=SAME" in test.source for test in tests)
    for package in dict.fromkeys(module.partition(".")[0] for module in modules):
        if errors := roots(own_errors(package)):
            imports |= imports_for(errors)
            constants.append(f"{errors_name(package)} = [{', '.join(map(spelling, errors))}]")
    shared = _shared_strategies(tests)
    constants += [f"{name} = {strategy}" for (_, strategy), name in shared.items()]
    parts = [_HEADER.format(modules=", ".join(modules)), *_in_groups(imports), "\n".join(constants)]
    return formatted("\n\n".join([*parts, *_sources(tests, shared)]))


def _in_groups(imports: Iterable[str]) -> Iterator[str]:
    def is_other(statement: str) -> bool:
        return statement.split()[1].partition(".")[0] not in sys.stdlib_module_names

    ordered = sorted(imports, key=lambda each: (is_other(each), each.startswith("from"), each))
    return ("\n".join(group) for _, group in itertools.groupby(ordered, is_other))


def _shared_strategies(tests: Iterable[Test]) -> dict[tuple[str, str], str]:
    """A name for each long one that several tests draw from."""
    uses = Counter(pair for test in tests for pair in test.drawn if len(pair[1]) > _LONG)
    shared = [pair for pair, count in uses.items() if count > 1]
    names = _numbered(f"ANY_{name.upper()}" for name, _ in shared)
    return dict(zip(shared, names, strict=True))


def _sources(tests: Sequence[Test], shared: Mapping[tuple[str, str], str]) -> Iterator[str]:
    """A second function of one name would hide the first from pytest."""
    for test, name in zip(tests, _numbered(test.name for test in tests), strict=True):
        drawn = tuple((pair[0], shared.get(pair, pair[1])) for pair in test.drawn)
        yield test._replace(name=name, drawn=drawn).source


def _numbered(names: Iterable[str]) -> Iterator[str]:
    uses: Counter[str] = Counter()
    for name in names:
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name}_{uses[name]}"
