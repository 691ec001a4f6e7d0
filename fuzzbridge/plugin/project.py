"""The project that a pytest session is in."""

from pathlib import Path

import pytest

from fuzzbridge.store.root import is_in_use, project_root


def root_of(config: pytest.Config) -> Path:
    if config.option.rootdir or config.option.inifilename:
        return config.rootpath
    return project_root(config.option.file_or_dir)


def may_have_a_corpus(config: pytest.Config) -> bool:
    return is_in_use(root_of(config))
