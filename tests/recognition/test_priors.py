import datetime

import numpy as np
import pytest

from chequefields.fields import branches
from chequefields.recognition import priors

NUMBER = "630812457903"
EVEN_PITCH = np.arange(12) * 4.0


def test_weigh_ifsc_ranks_sort_code_listing_bank_and_unknown_prefix():
    ifsc, sort_code = next(
        branch
        for branch in map(branches.get_branch, range(branches.get_branch_count()))
        if branch[0].startswith("HDFC00") and branch[1]
    )
    same_bank = f"999{sort_code[3:6]}999"
    cases = [(sort_code, ifsc), (same_bank, ifsc), (same_bank, "HDFC0ZZZZZZ"), (same_bank, "QQQQ0000001")]
    weights = [priors.weigh_ifsc(f"000001 {code} 10", value) for code, value in cases]
    assert weights == sorted(set(weights), reverse=True)


@pytest.mark.parametrize(
    ("number", "centers", "ifsc", "short_number", "is_doubted"),
    [
        (NUMBER, EVEN_PITCH, "ICIC0000001", "457903", False),
        (NUMBER, EVEN_PITCH, None, "000123", False),
        (NUMBER[:5] + NUMBER[6:], np.delete(EVEN_PITCH, 5), None, None, True),
        (NUMBER[1:], EVEN_PITCH[1:], "ICIC0000001", "457903", True),
        (NUMBER + "1", np.arange(13) * 4.0, "ICIC0000001", None, True),
        (NUMBER[:-1], EVEN_PITCH[:-1], None, "457903", True),
        (NUMBER, EVEN_PITCH, None, "457908", True),
    ],
    ids=["consistent", "unrelated", "gap", "first_lost", "added", "last_lost", "one_digit_differs"],
)
def test_account_error_odds(number, centers, ifsc, short_number, is_doubted):
    odds = priors.compute_account_error_odds(number, centers, ifsc, short_number)
    assert odds > 0.1 if is_doubted else odds == 0


def test_support_account_number_raises_confidence_but_never_repairs():
    rival = NUMBER[:-1] + "8"
    posterior = {NUMBER: 0.8, rival: 0.2}
    assert priors.support_account_number(posterior, None, NUMBER[-6:])[NUMBER] > 0.95
    assert priors.support_account_number(posterior, None, rival[-6:]) == posterior


def test_discount_rivals_supports_valid_date_but_keeps_impossible_one():
    valid, impossible = datetime.date(2024, 2, 21), "31022024"
    assert priors.discount_rivals({valid: 0.8, impossible: 0.2}, priors.is_plausible_date)[valid] > 0.95
    posterior = {valid: 0.6, impossible: 0.4}
    assert priors.discount_rivals(posterior, priors.is_plausible_date) == posterior
