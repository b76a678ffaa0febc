import pytest

from chequefields.fields import banks


@pytest.mark.parametrize(
    ("prefix", "code"),
    [("SBIN", "002"), ("BARB", "012"), ("CNRB", "015"), ("UTIB", "211"), ("HDFC", "240"), ("SYNB", "025")],
)
def test_get_micr_bank_codes_unlisted_branch_returns_bank_code(prefix, code):
    assert prefix in banks.BANK_PREFIXES
    assert banks.get_micr_bank_codes(f"{prefix}0ZZZZZZ") == {code}


def test_bank_lookup_sponsored_bank_has_own_name_and_codes():
    assert banks.get_bank_name("HDFC0000063") == "HDFC Bank"
    assert banks.get_bank_name("HDFC0CAACOB") == "Akhand Anand Co.op Bank"
    assert banks.get_micr_bank_codes("HDFC0CAACOB") == {"240", "437", "002"}  # Its sort code is 395002437.
    assert banks.get_account_number_lengths("HDFC0000063") == (14,)
    assert banks.get_account_number_lengths("HDFC0CAACOB") == ()


def test_bank_lookup_unknown_prefix_returns_nothing():
    assert banks.get_bank_name("QQQQ0000001") is None
    assert banks.get_micr_bank_codes("QQQQ0000001") == set()


def test_mergers_every_prefix_has_bank_name():
    prefixes = {*banks.MERGERS, *(merger.successor_prefix for merger in banks.MERGERS.values())}
    assert [prefix for prefix in prefixes if not banks.get_bank_name(prefix)] == []
