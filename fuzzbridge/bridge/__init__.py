"""Everything that touches Hypothesis's internals."""

import hypothesis

from fuzzbridge.errors import UsageError

# Checked here because an older release lacks what the modules of this package import.
if hypothesis.__version_info__ < (6, 175):
    raise UsageError(
        f"Hypothesis {hypothesis.__version__} is installed, but 6.175 or later is needed"
    )

_NEWEST_TESTED = (6, 187)


def is_tested() -> bool:
    return bool(hypothesis.__version_info__[:2] <= _NEWEST_TESTED)


def unknown_release(what_it_does: str) -> UsageError:
    return UsageError(
        f"Hypothesis {hypothesis.__version__} {what_it_does} in a way that this release of "
        "fuzzbridge does not know. Upgrade fuzzbridge, or install "
        f"'hypothesis<{_NEWEST_TESTED[0]}.{_NEWEST_TESTED[1] + 1}'."
    )
