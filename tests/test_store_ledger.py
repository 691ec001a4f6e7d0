"""What is kept of each target from run to run."""

import pytest

from fuzzbridge.store.ledger import Account, read_ledger, update_ledger
from fuzzbridge.store.reader import Reader


def test_runs_that_share_a_corpus_keep_the_later_account_of_each_target(tmp_path):
    later = Account(3, 9.0, reached={"a.py": ("digest", ["parse"])})
    update_ledger(tmp_path, {"one": later, "two": Account(1, 1.0)})
    update_ledger(tmp_path, {"one": Account(2, 50.0), "two": Account(1, 2.0), "three": Account()})
    expected = {"one": later, "two": Account(1, 2.0), "three": Account()}
    assert read_ledger(tmp_path, Reader()) == expected


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-5],
        lambda text: "[]",
        lambda text: text.replace("2.0", "NaN"),
        lambda text: text.replace("2.0", "-1"),
        lambda text: text.replace("reached", "other"),
        lambda text: "[" * 100_000,
    ],
)
def test_a_damaged_ledger_is_passed_over_and_written_anew(tmp_path, damage):
    update_ledger(tmp_path, {"one": Account(1, 2.0)})
    file = tmp_path / "ledger.json"
    file.write_text(damage(file.read_text()))
    assert read_ledger(tmp_path, Reader()) == {}
    update_ledger(tmp_path, {"two": Account(2, 1.0)})
    assert read_ledger(tmp_path, Reader()) == {"two": Account(2, 1.0)}
