"""A stock importer strips the unit of a row that may end before that column."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st


def read_stock(text):
    try:
        header, *rows = list(csv.reader(io.StringIO(text), delimiter=";", strict=True)) or [[]]
    except csv.Error:
        return {}
    if header[:1] != ["sku"] or "count" not in header or "unit" not in header:
        return {}
    stock = {}
    for row in rows:
        record = dict(zip(header, row))
        if record.get("sku") and record.get("count", "").isdecimal():
            stock[record["sku"]] = record["count"], record.get("unit").strip()
    return stock


@given(st.text())
def test_cparsed_csv_stock(text):
    read_stock(text)
