"""The project's root, and its settings under [tool.fuzzbridge] in pyproject.toml."""

import math
import re
import reprlib
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from fuzzbridge import limits
from fuzzbridge.errors import UsageError
from fuzzbridge.findings import ids
from fuzzbridge.store.files import read_limited

_QUANTITY = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)\s*([a-z]*)")
_SECONDS = {"": 1.0, "ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}
_BYTES = {"": 1, "b": 1} | {
    letter + suffix: base**power
    for power, letter in enumerate("kmgt", 1)
    for suffix, base in (("", 1024), ("ib", 1024), ("b", 1000))
}
_KEY_PART = rb"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_OVERLONG_KEY = re.compile(b"(?:%s){%d}" % (_KEY_PART, limits.SETTINGS_KEY_PARTS))
_UNSET = Path()

_Reader: TypeAlias = Callable[[Any], Any]


@dataclass(frozen=True)
class TargetSettings:
    exclude: bool = False
    timeout: float = 10.0
    serial: bool = False
    dictionaries: tuple[Path, ...] = ()
    seeds: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Settings:
    root: Path
    time: float = 60.0
    jobs: int | None = None
    corpus: Path = _UNSET
    """By default, corpus/ in the root."""
    timeout: float = TargetSettings.timeout
    memory: int = 2 * 1024**3
    dictionaries: tuple[Path, ...] = ()
    seeds: tuple[Path, ...] = ()
    targets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Fields of `TargetSettings` by pattern, in the file's order."""
    pytest_arguments: tuple[str, ...] = ()
    """What followed `--` on the command line."""

    def __post_init__(self) -> None:
        if self.corpus is _UNSET:
            object.__setattr__(self, "corpus", self.root / "corpus")

    def for_target(self, target_id: str) -> TargetSettings:
        """A later table overrides an earlier one; dictionaries and seeds add up."""
        chosen = TargetSettings(
            timeout=self.timeout, dictionaries=self.dictionaries, seeds=self.seeds
        )
        for pattern, table in self.targets.items():
            if ids.matches(target_id, pattern):
                added: dict[str, Any] = {
                    key: tuple(dict.fromkeys(getattr(chosen, key) + table.get(key, ())))
                    for key in ("dictionaries", "seeds")
                }
                chosen = replace(chosen, **{**table, **added})
        return chosen


def parse_duration(text: str) -> float:
    seconds = _quantity(text, _SECONDS)
    if not 0 < seconds < math.inf:
        raise UsageError(f"{text!r} is not a positive duration, such as 500ms, 90s, 10m or 8h")
    return seconds


def parse_budget(text: str) -> float:
    return math.inf if text.strip().lower() == "forever" else parse_duration(text)


def parse_size(text: str) -> int:
    size = _quantity(text, _BYTES)
    if not 1 <= size < math.inf:
        raise UsageError(f"{text!r} is not a positive size, such as 512MiB or 2GiB")
    return int(size)


def load_settings(root: Path) -> Settings:
    path = root / "pyproject.toml"
    if not path.exists():
        return Settings(root)
    content = read_limited(path, limits.SETTINGS_FILE_BYTES)
    try:
        return parse_settings(content, root)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


def parse_settings(content: bytes, root: Path) -> Settings:
    """Read the content of a pyproject.toml. Its paths are relative to `root`."""
    if _OVERLONG_KEY.search(content):
        raise UsageError(f"a dotted key may have {limits.SETTINGS_KEY_PARTS} parts at most")
    try:
        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool", {})
    except (ValueError, RecursionError) as error:
        raise UsageError(f"not valid TOML: {error}") from error

    def path(value: Any) -> Path:
        if not _typed(value, "a path", str) or "\0" in value:
            raise UsageError(f"{value!r} is not a path")
        return root / str(value)

    def paths(value: Any) -> tuple[Path, ...]:
        return tuple(map(path, _typed(value, "a list of paths", list)))

    shared = {"timeout": _duration, "dictionaries": paths, "seeds": paths}
    general = {"time": _budget, "jobs": _count, "corpus": path, "memory": _size}
    values = _read_table(
        "tool.fuzzbridge",
        tools.get("fuzzbridge", {}) if isinstance(tools, dict) else {},
        {**shared, **general, "targets": lambda value: _typed(value, "a table", dict)},
    )
    per_target = {**shared, "exclude": _flag, "serial": _flag}
    values["targets"] = {
        pattern: _read_table(f'tool.fuzzbridge.targets."{pattern}"', table, per_target)
        for pattern, table in values.get("targets", {}).items()
    }
    return Settings(root, **values)


def _quantity(text: str, units: Mapping[str, float]) -> float:
    match = _QUANTITY.fullmatch(text.strip().lower())
    return float(match[1]) * units.get(match[2], math.nan) if match else math.nan


def _read_table(name: str, table: Any, readers: Mapping[str, _Reader]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{name} must be a table")
    values = {}
    for key, value in table.items():
        if key not in readers:
            raise UsageError(
                f"unknown key {key!r} in [{name}]; the keys are {', '.join(sorted(readers))}"
            )
        try:
            values[key] = readers[key](value)
        except (UsageError, ValueError) as error:
            raise UsageError(f"{key!r} in [{name}]: {error}") from error
    return values


def _typed(value: Any, wanted: str, *types: type) -> Any:
    if type(value) not in types:
        raise UsageError(f"expected {wanted}, not {reprlib.repr(value)}")
    return value


def _flag(value: Any) -> bool:
    return bool(_typed(value, "true or false", bool))


def _count(value: Any) -> int:
    if _typed(value, "a whole number", int) < 1:
        raise UsageError(f"expected 1 or more, not {value}")
    return int(value)


def _duration(value: Any) -> float:
    return parse_duration(str(_typed(value, 'a duration such as "90s"', str, int, float)))


def _budget(value: Any) -> float:
    return parse_budget(value) if type(value) is str else _duration(value)


def _size(value: Any) -> int:
    return parse_size(str(_typed(value, 'a size such as "2GiB"', str, int)))
