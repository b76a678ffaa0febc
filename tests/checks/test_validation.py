from datetime import date
from decimal import Decimal

import pytest

from chequefields.checks import Rules, judge
from chequefields.results import QualityIssue

DAY = date(2026, 3, 10)


def get_problems(cheque):
    return {c.name: (c.outcome, c.return_code) for c in cheque.checks if c.outcome != "passed"}


def test_judge_valid_cheque_passes_with_bank(make_cheque):
    cheque = judge(make_cheque(), DAY, "payment")
    assert (cheque.verdict, cheque.bank) == ("pass", "State Bank of India")
    assert all(check.reason and check.return_code is None for check in cheque.checks)


@pytest.mark.parametrize(
    ("fault", "name", "code"),
    [
        ({"signed": False}, "signed", 13),
        ({"date": date(2026, 3, 11)}, "not_post_dated", 30),
        ({"date": date.max}, "not_post_dated", 30),
        ({"date": date(2025, 12, 9)}, "not_stale", 31),
        ({"date": ""}, "dated", 32),
        ({"date": {"invalid": True}}, "dated", 32),
        ({"amount": {"own_value": Decimal("725000.50")}}, "amounts_agree", 34),
        ({"amount": Decimal("125000.51")}, "amounts_agree", 34),
        ({"words": ""}, "amounts_agree", 34),
        ({"legible": False}, "legible", 39),
        ({"name": ""}, "payee_filled", None),
        ({"cancelled": True}, "not_cancelled", None),
        ({"cts": False}, "cts_2010", 37),
    ],
)
def test_judge_each_fault_fails_with_return_code(make_cheque, fault, name, code):
    cheque = judge(make_cheque(**fault), DAY, "payment")
    assert cheque.verdict == "fail"
    assert [(c.name, c.return_code) for c in cheque.checks if c.outcome == "failed"] == [(name, code)]


@pytest.mark.parametrize(
    "change",
    [
        *({flag: None} for flag in ("signed", "cancelled", "cts", "legible")),
        *({name: None} for name in ("date", "amount", "words", "name", "ifsc", "micr")),
        *({name: {}} for name in ("date", "amount", "words", "name", "ifsc", "micr")),
        {"words": {"guess": Decimal("125000.50")}},
        {"words": {"guess": Decimal(7)}},
        {"ifsc": "HDFC0000063"},
        {"ifsc": "QQQQ0000063"},
    ],
)
def test_judge_any_unsure_input_gives_review(make_cheque, change):
    assert judge(make_cheque(**change), DAY, "payment").verdict == "review"


def test_judge_unsure_payee_counts_as_filled(make_cheque):
    assert judge(make_cheque(name={"guess": "Asha"}), DAY, "payment").verdict == "pass"


def test_judge_custom_rules_applied(make_cheque):
    old = make_cheque(date=date(2025, 10, 1), cts=False)
    assert judge(old, DAY, "payment", Rules(valid_months=6, require_cts=False)).verdict == "pass"


def test_judge_kyc_needs_only_account_details(make_cheque):
    blank = make_cheque(date="", amount="", words="", name="", signed=False, cancelled=True, legible=None)
    assert judge(judge(blank, DAY, "payment"), DAY, "kyc").verdict == "pass"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"acno": {}}, {"account_read": ("unknown", None)}),
        ({"acno": None}, {"account_read": ("unknown", None)}),
        ({"acno": ""}, {"account_read": ("failed", None)}),
        ({"acno": {}, "legible": False}, {"account_read": ("unknown", None), "legible": ("failed", 39)}),
        ({"ifsc": "HDFC0000063"}, {"ifsc_matches_code_line": ("unknown", None)}),
        ({"ifsc": "SBIN0ZZZZZZ"}, {"ifsc_listed": ("unknown", None)}),
        ({"ifsc": "HDFC0CAACOB", "micr": "000123 395002437 123456 10"}, {}),
        (
            {"ifsc": "ABHY0065003", "micr": "000123 400065002 123456 10"},
            {"ifsc_matches_code_line": ("unknown", None)},
        ),
        ({"micr": "000123 400002015 123456 16"}, {"proves_account": ("failed", None)}),
        ({"micr": "000123 400002015 123456 14"}, {"proves_account": ("failed", None)}),
        ({"micr": "000123 400002015 123456 77"}, {"proves_account": ("unknown", None)}),
        ({"micr": "000123 400002015 123456 40"}, {}),
        ({"micr": "000123 400002015 1234567 020"}, {}),
    ],
)
def test_judge_kyc_reports_each_problem(make_cheque, change, expected):
    assert get_problems(judge(make_cheque(**change), DAY, "kyc")) == expected


@pytest.mark.parametrize("purpose", ["payment", "kyc"])
def test_judge_merged_bank_fails_after_withdrawal(make_cheque, purpose):
    cheque = make_cheque(ifsc="SYNB0000001", micr="000123 500025033 123456 31", date=date(2021, 6, 1))
    assert "bank_active" not in get_problems(judge(cheque, date(2021, 6, 30), purpose))
    (failed,) = (c for c in judge(cheque, date(2021, 7, 1), purpose).checks if c.outcome == "failed")
    assert failed.name == "bank_active"
    assert "Canara Bank" in failed.reason


@pytest.mark.parametrize(
    ("code", "expected"),
    [("10", "savings"), ("29", "current"), ("30", "cash_credit"), ("16", "other"), (None, None)],
)
def test_judge_sets_account_type_from_transaction_code(make_cheque, code, expected):
    cheque = make_cheque(micr=f"000123 400002015 123456 {code}" if code else {})
    assert judge(cheque, DAY, "payment").account_type == expected


@pytest.mark.parametrize(
    ("issue_field", "change", "outcome"),
    [
        ("date", {}, "passed"),
        ("date", {"date": {}}, "unknown"),
        ("name", {"name": {"guess": "Asha"}}, "unknown"),
        ("sign", {}, "unknown"),
        (None, {"name": {"guess": "Asha"}}, "passed"),
        (None, {"acno": {}}, "unknown"),
        (None, {"legible": False}, "failed"),
    ],
)
def test_legible_with_quality_issue_never_says_clear(make_cheque, issue_field, change, outcome):
    cheque = make_cheque(quality_issues=(QualityIssue("glare", issue_field, "Avoid the flash."),), **change)
    (check,) = (check for check in judge(cheque, DAY, "payment").checks if check.name == "legible")
    assert check.outcome == outcome
    assert "clear" not in check.reason
    assert ("Avoid the flash." in check.reason) == (outcome != "passed")
