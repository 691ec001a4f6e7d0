"""The shell commands that reproduce a finding. Each is one line that is safe in a CI log."""

import shlex

from fuzzbridge.choices.packed import pack, pack_earlier
from fuzzbridge.findings.finding import Finding
from fuzzbridge.report.escaping import LOG_COMMAND_BRACKET
from fuzzbridge.store.settings import Settings

_MOST_EARLIER = 20
_ESCAPED_BYTES = range(0xDC80, 0xDD00)


def replay_file(file: str) -> str:
    return f"fuzzbridge replay {_path(file)}"


def run_file(file: str) -> str:
    return f"fuzzbridge run {_path(file)}"


def show_files(files: list[str]) -> str:
    return f"fuzzbridge show {' '.join(map(_path, files))}"


def _path(file: str) -> str:
    return quote("./" + file if file.startswith("-") else file)


def replay_input(finding: Finding) -> str | None:
    """Needs no file, so it still works when the CI job kept nothing but its log."""
    if finding.explicit or finding.failure.is_leak or len(finding.history) > _MOST_EARLIER:
        return None
    earlier, arguments = "", finding.script_arguments
    for each in finding.history:
        other = each.target * (each.target != finding.target)
        earlier += f"--after {quote(pack_earlier(each.choices, each.times, other))} "
    timeout, memory = finding.limits(Settings.timeout, Settings.memory)
    limits = f"--timeout {timeout:.3f}s " * (timeout != Settings.timeout)
    limits += f"--memory {memory} " * (memory != Settings.memory)
    return (
        f"PYTHONHASHSEED={quote(finding.hash_seed)} fuzzbridge replay {limits}"
        f"--target {quote(finding.target)} {earlier}--input {pack(finding.choices)}"
    ) + "".join(f" {quote(word)}" for word in ("--", *arguments) if arguments)


def quote(word: str) -> str:
    if word.isprintable():
        return LOG_COMMAND_BRACKET.sub(r"\1''[", shlex.quote(word))
    return "$'" + "".join(map(_dollar_quoted, word)) + "'"


def _dollar_quoted(char: str) -> str:
    if char.isprintable() and char not in "\\'#!":
        return char
    errors = "surrogateescape" if ord(char) in _ESCAPED_BYTES else "surrogatepass"
    return "".join(f"\\{byte:03o}" for byte in char.encode("utf-8", errors))
