#!/bin/sh
# Makes an environment and runs the tests. Arguments go to pytest.
# PYTHON and VENV choose the interpreter and the folder, EXTRAS the extras; ALSO adds requirements.
set -eu
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}
[ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --editable ".[${EXTRAS:-test,applications,lint}]" ${ALSO:-}
# Where Python may not write bytecode, each of thousands of processes would compile the package.
"$venv/bin/python" -m compileall -q fuzzbridge
exec "$venv/bin/python" -m pytest -q -n auto --dist worksteal "$@"
