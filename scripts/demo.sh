#!/bin/sh
# Makes an environment, then finds and shrinks the row-key collision from an empty corpus.
# Arguments go to `fuzzbridge run`, such as --engine libfuzzer.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/python ] || python3 -m venv .venv
.venv/bin/python -m pip install --quiet --editable ".[libfuzzer]"
status=0
.venv/bin/fuzzbridge run harnesses/distinct.py::test_float_key -x --corpus "$(mktemp -d)" "$@" || status=$?
# A finding exits with 1, and here a finding is the point.
[ "$status" -eq 1 ]
