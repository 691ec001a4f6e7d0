"""The pytest plugin. Every pytest in the environment loads it, so it imports next to nothing."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("fuzzbridge").addoption
    add("--fuzz", action="store_true", help="Search the selected tests for inputs that fail them.")
    add("--fuzz-time", metavar="DURATION", help="The budget of --fuzz, such as 90s or 10m.")
    add("--fuzz-corpus", action="store_true", help="Also replay every stored input.")
    add(
        "--no-fuzz-findings",
        action="store_false",
        dest="fuzz_findings",
        help="Do not replay the saved findings.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    if option.fuzz and not option.collectonly:
        from fuzzbridge.plugin.fuzzing import Fuzzing

        config.pluginmanager.register(Fuzzing(config))
    elif option.fuzz_time is not None and not option.fuzz:
        raise pytest.UsageError("--fuzz-time needs --fuzz")
    elif option.fuzz_findings or option.fuzz_corpus:
        from fuzzbridge.plugin.project import may_have_a_corpus

        if may_have_a_corpus(config):
            from fuzzbridge.plugin.collecting import Collecting

            config.pluginmanager.register(Collecting(config))
