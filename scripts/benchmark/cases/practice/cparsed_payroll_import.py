"""A payroll import expects an empty string, not None, for a cell that a short CSV row omits."""

import csv

from hypothesis import given
from hypothesis import strategies as st


def read_rows(text):
    reader = csv.DictReader(text.splitlines(), strict=True)
    try:
        if "staff" not in (reader.fieldnames or []):
            return []
        return list(reader)
    except csv.Error:
        return []


def import_run(text):
    accepted, held = [], []
    for row in read_rows(text):
        if not row["staff"]:
            continue
        if row.get("kind") != "bonus":
            accepted.append(row["staff"])
        elif row.get("approver", "").strip() in ("", row["staff"]):
            held.append(row["staff"])
        else:
            accepted.append(row["staff"])
    return accepted, held


@given(st.text())
def test_cparsed_payroll_import(text):
    import_run(text)
