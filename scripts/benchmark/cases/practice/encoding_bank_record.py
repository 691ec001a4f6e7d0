"""An EBCDIC payment reader loses the minus sign of a zoned amount whose last digit is zero."""

from hypothesis import given
from hypothesis import strategies as st

OVERPUNCH = "{ABCDEFGHI}JKLMNOPQR"
CURRENCIES = ("USD", "CAD", "GBP")


def zoned(field):
    body, last = field[:-1], field[-1]
    if not (body.isascii() and body.isdigit()) or last not in OVERPUNCH:
        return None
    amount = int(body) * 10 + OVERPUNCH.index(last) % 10
    return -amount if "J" <= last <= "R" else amount


def read_payment(record):
    line = record.decode("cp037")
    if not line.startswith("PAY"):
        return None
    currency, field = line[3:6], line[6:]
    if currency not in CURRENCIES or not 5 <= len(field) <= 12:
        return None
    return zoned(field)


@given(st.binary())
def test_encoding_bank_record(record):
    if amount := read_payment(record):
        assert (amount < 0) == (record[-1] >> 4 == 0xD)
