#!/bin/sh
# Makes an environment and runs the tests. Arguments go to pytest.
# PYTHON and VENV choose the interpreter and the folder, EXTRAS the extras; ALSO adds requirements.
set -eu
cd "$(dirname "$0")/.."
# The tests start thousands of processes. The first to import a module compiles it for the rest.
unset PYTHONDONTWRITEBYTECODE
venv=${VENV:-.venv}
[ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
extras=${EXTRAS:-test,applications,lint}
wanted="$extras ${ALSO:-} $(cksum <pyproject.toml)"
if [ "$wanted" != "$(cat "$venv/installed" 2>/dev/null)" ]; then
  "$venv/bin/python" -m pip install --quiet --no-compile --editable ".[$extras]" ${ALSO:-}
  echo "$wanted" >"$venv/installed"
fi
# One more than there are cores, since many tests wait.
exec "$venv/bin/python" -m pytest -q -n "$(($(getconf _NPROCESSORS_ONLN) + 1))" --dist worksteal "$@"
