import datetime
import random

import pytest

from chequefields.fields import banks, branches


def test_branch_lookup_listed_ifsc_maps_to_sort_code_and_back():
    assert branches.is_listed("ABHY0065002")
    assert branches.get_sort_code("ABHY0065002") == "400065002"
    assert "ABHY0065002" in branches.find_ifscs("400065002")


@pytest.mark.parametrize("ifsc", ["SBIN0ZZZZZZ", "AAAA0000000", "ZZZZ0ZZZZZZ", "abhy0065002", "ABHY", "?"])
def test_branch_lookup_unlisted_or_malformed_ifsc_returns_nothing(ifsc):
    assert (branches.is_listed(ifsc), branches.get_sort_code(ifsc)) == (False, None)


def test_find_ifscs_zero_sort_code_returns_nothing():
    assert branches.find_ifscs("000000000") == []


def test_get_branch_sampled_indices_round_trip():
    count = branches.get_branch_count()
    for index in (0, count - 1, *random.Random(0).sample(range(count), 200)):
        ifsc, sort_code = branches.get_branch(index)
        assert branches.is_listed(ifsc)
        assert branches.get_sort_code(ifsc) == sort_code
        assert sort_code is None or sort_code[3:6] in banks.get_micr_bank_codes(ifsc)


def test_directory_file_is_dated_and_under_one_megabyte():
    assert branches.get_release_date() >= datetime.date(2026, 3, 21)
    assert branches.DIRECTORY_PATH.stat().st_size < 1_000_000
