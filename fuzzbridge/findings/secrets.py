"""Keeps secrets and home folders out of what is committed or published."""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Failure, Finding
from fuzzbridge.findings.results import SourceLine

Value = TypeVar("Value")

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|API_?KEY|PRIVATE|COOKIE|WEBHOOK"
    r"|(^|_)(KEY|KEYS|PASS|AUTH|AUTHORIZATION|DSN|PAT|JWT|SALT)($|_)|_PWD$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_NO_SECRET = re.compile(r"true|false|none|null|enabled|disabled|\d{1,5}|.{0,3}", re.IGNORECASE)
_SHORTEST_PART, _TELLING_PART = 8, 5
_PLACEHOLDER = re.compile(r"<\$(\w+)>")


def secrets_in(environment: Mapping[str, str]) -> dict[str, str]:
    """Each secret value, with the name of its variable."""
    secrets = {}
    for name, value in sorted(environment.items()):
        if _SECRET_NAME.search(name) and not _NO_SECRET.fullmatch(value):
            secrets[value] = name
        for password in _PASSWORD_IN_URL.findall(value):
            if not _NO_SECRET.fullmatch(password):
                secrets.setdefault(password, f"PASSWORD_IN_{name}")
    return secrets


def resembles_any(text: str, secrets: Iterable[str]) -> bool:
    """The search copies and mutates what the code compares, so a part of one is enough."""
    spellings = (each for secret in secrets for each in (secret, repr(secret)[1:-1]))
    return any(
        spelling[at : at + _TELLING_PART] in text
        for spelling in spellings
        for at in range(max(len(spelling) - _TELLING_PART, 0) + 1)
    )


class Redactor:
    """Puts `<$NAME>` in the place of a secret, and back again where an input needs it."""

    def __init__(self, root: Path) -> None:
        self._secrets: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self._pattern = re.compile("(?!)")
        folders = {f"{root}{os.sep}": "", str(root): ".", os.path.expanduser("~"): "~"}
        self._folders = [
            (re.compile(re.escape(folder) + r"(?![\w.-])" * bool(short)), short)
            for folder, short in folders.items()
            if len(folder) > 3
        ]
        self.learn(secrets_in(os.environ))

    def learn(self, secrets: Mapping[str, str]) -> None:
        """A conftest.py or a fixture may set more."""
        if secrets.keys() - self._secrets.keys():
            self._secrets |= secrets
            for value, name in secrets.items():
                self._spellings |= dict.fromkeys(_spellings(value), f"<${name}>")
            longest_first = sorted(self._spellings, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_as_pattern, longest_first)))

    def text(self, text: str) -> str:
        """For messages, where paths are shortened too."""
        text = self.value(text)
        for folder, short in self._folders:
            text = folder.sub(short, text)
        return text

    def value(self, value: Value) -> Value:
        """For choices and trees of values."""
        return _mapped(value, self._conceal)  # type: ignore[no-any-return]

    def failure(self, failure: Failure) -> Failure:
        return dataclasses.replace(
            failure,
            message=self.text(failure.message),
            label=self.text(failure.label),
            frames=tuple(dataclasses.replace(f, code=self.text(f.code)) for f in failure.frames),
            site=tuple(dataclasses.replace(f, code=self.text(f.code)) for f in failure.site),
            cause=failure.cause and self.failure(failure.cause),
        )

    def call(self, call: Call) -> Call:
        return dataclasses.replace(self.value(call), notes=list(map(self.text, call.notes)))

    def finding(self, finding: Finding) -> Finding:
        history = [
            dataclasses.replace(each, choices=self.value(each.choices), call=self.call(each.call))
            for each in finding.history
        ]
        return dataclasses.replace(
            finding,
            failure=self.failure(finding.failure),
            choices=self.value(finding.choices),
            call=self.call(finding.call),
            history=history,
        )

    def revealed(self, choices: list[Choice]) -> list[Choice]:
        values = {name: value for value, name in self._secrets.items()}
        return _mapped(  # type: ignore[no-any-return]
            choices, lambda text: _PLACEHOLDER.sub(lambda m: values.get(m[1], m[0]), text)
        )

    def missing(self, choices: list[Choice]) -> list[str]:
        """The variables whose values these choices need, and which are not set."""
        names = _PLACEHOLDER.findall(" ".join(map(as_text, self.revealed(choices))))
        return [name for name in names if _SECRET_NAME.search(name)]

    def _conceal(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._spellings[found[0]], text)


def _spellings(value: str) -> Iterator[str]:
    raw = value.encode("utf-8", "surrogateescape")
    yield from (
        value,
        repr(value)[1:-1],
        quote(raw, safe=""),
        quote_plus(raw),
        raw.decode("latin-1"),
    )
    # pytest cuts the middle out of long values.
    for length in range(_SHORTEST_PART, min(len(value), 130)):
        yield from (value[:length] + "...", "..." + value[-length:])


def _as_pattern(spelling: str) -> str:
    """A short password may be a common word, which must stay whole inside other words."""
    escaped = re.escape(spelling)
    return escaped if len(spelling) > _SHORTEST_PART else f"(?<![^\\W\\d]){escaped}(?![^\\W\\d])"


def _mapped(value: Any, change: Any) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, bytes):
        return change(value.decode("latin-1")).encode("latin-1", "replace")
    if type(value) in (list, tuple):
        return type(value)([_mapped(part, change) for part in value])
    if isinstance(value, SourceLine):
        return value._replace(code=change(value.code))
    if isinstance(value, dict):
        return {key: _mapped(part, change) for key, part in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **_mapped(vars(value), change))
    return value
