"""The file that holds a draft's tests."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from fuzzbridge.bridge.ghostwriter import formatted
from fuzzbridge.draft.decisions import Test
from fuzzbridge.draft.refusals import own_errors, roots, spelling
from fuzzbridge.draft.sketch import SAME, errors_name, imports_for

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
    parts = [_HEADER.format(modules=", ".join(modules)), *_in_groups(imports), "\n".join(constants)]
    return formatted("\n\n".join([*parts, *_with_own_names(tests)]))


def _in_groups(imports: Iterable[str]) -> Iterator[str]:
    def is_other(statement: str) -> bool:
        return statement.split()[1].partition(".")[0] not in sys.stdlib_module_names

    ordered = sorted(imports, key=lambda each: (is_other(each), each.startswith("from"), each))
    return ("\n".join(group) for _, group in itertools.groupby(ordered, is_other))


def _with_own_names(tests: Iterable[Test]) -> Iterator[str]:
    """A second function of one name would hide the first from pytest."""
    uses: Counter[str] = Counter()
    for name, source, _ in tests:
        uses[name] += 1
        yield (
            source
            if uses[name] == 1
            else source.replace(f"def {name}(", f"def {name}_{uses[name]}(")
        )
