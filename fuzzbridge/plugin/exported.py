"""What an exported test calls, where plain values would not do."""

from pathlib import Path

import pytest

from fuzzbridge.plugin.replays import Replays
from fuzzbridge.store import finding_file, transfer
from fuzzbridge.store.settings import load_settings

_REPLAYS = pytest.StashKey[dict[Path, Replays]]()


def assert_fixed(request: pytest.FixtureRequest, root: Path, target: str, finding: str) -> None:
    """Replay a finding that `regress` has packed, in a clean process, with this session's options.

    It fails unless the finding is proven fixed. `target` may be edited to follow a renamed test.
    """
    __tracebackhide__ = True
    config, saved = request.config, finding_file.unpack(finding)
    known = config.stash.setdefault(_REPLAYS, {})
    if root not in known:
        known[root] = Replays(config, load_settings(root))
        config.add_cleanup(known[root].close)
    known[root].finding_apart(None, transfer.renamed(saved, saved.target, target))
