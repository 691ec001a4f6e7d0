"""libFuzzer's command line: the little that we read of it, and what we add."""

import hashlib
import shlex
import sys
from pathlib import Path

from fuzzbridge import limits


class Flags:
    def __init__(self) -> None:
        # libFuzzer ignores `--dict` but hands it to its child processes. We read the file, so
        # that it is read as `fuzzbridge run` would.
        self._words = ["-" + word if word.startswith("-dict=") else word for word in sys.argv[1:]]
        flags = (word[1:].partition("=") for word in self._words if word.startswith("-"))
        self._values = {name: value for name, _, value in flags}
        paths = (Path(word) for word in self._words if not word.startswith("-"))
        self.files = [path for path in paths if path.is_file()]
        self.dictionary = self._values.get("-dict")

    def number(self, name: str) -> int:
        """Zero when it is not given."""
        value = self._values.get(name, "")
        return int(value) if value.isdecimal() else 0

    def for_libfuzzer(self) -> list[str]:
        longest = min(self.number("max_len") or limits.INPUT_BYTES, limits.INPUT_BYTES)
        # libFuzzer knows no Python function by name, and would end on failing to focus.
        kept = (w for w in self._words if not w.startswith(("-max_len=", "-focus_function=")))
        return [_own_command(), f"-max_len={longest}", *kept]

    def file_of(self, data: bytes) -> str:
        """Where a crashing input is, or where libFuzzer is about to write it."""
        if given := [path for path in self.files if path.read_bytes() == data]:
            return str(given[0])
        digest = hashlib.sha1(data, usedforsecurity=False).hexdigest()
        prefix = self._values.get("artifact_prefix", "./")
        return self._values.get("exact_artifact_path") or f"{prefix}crash-{digest}"


def _own_command() -> str:
    """libFuzzer starts its child processes by giving this to a shell, so it may be many words."""
    if getattr(sys, "frozen", False):
        return shlex.quote(sys.executable)
    before_arguments = len(sys.orig_argv) - len(sys.argv) + 1
    return shlex.join([sys.executable, *sys.orig_argv[1:before_arguments]])
