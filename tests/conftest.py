import os

import pytest
from hypothesis._settings import _CI_VARS
from project import Project

# The projects under test must behave alike here and in CI, where Hypothesis changes its defaults.
for name in _CI_VARS:
    os.environ.pop(name, None)
# Its plugin takes most of a second to load. The test that needs it asks for it.
os.environ["PYTEST_ADDOPTS"] = "-p no:schemathesis"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
