import os

import pytest
from hypothesis._settings import _CI_VARS
from project import Project

# The projects under test must behave alike here and in CI, where Hypothesis changes its defaults.
for name in _CI_VARS:
    os.environ.pop(name, None)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
