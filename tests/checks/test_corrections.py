from datetime import date
from decimal import Decimal

import pytest

from chequefields.checks import apply_corrections, judge, parse_correction
from chequefields.errors import InputError
from chequefields.results import QualityIssue

DAY = date(2026, 3, 10)


def correct(cheque, **texts):
    corrections = {key: parse_correction(key, text) for key, text in texts.items()}
    return judge(apply_corrections(cheque, corrections), DAY, "payment")


@pytest.mark.parametrize("reading", [{}, None], ids=["unsure", "not_found"])
@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("date", "10/3/26"),
        ("amount", "1,25,000.50/-"),
        ("words", "125000.5"),
        ("ifsc", "sbin 0001234"),
        ("acno", "0034 5678 9012"),
        ("acno", "0034\u00a05678\u00a09012"),
        ("micr", " 000123  400002015 123456 10"),
        ("name", "Asha  Rao"),
    ],
)
def test_apply_corrections_valid_text_sets_value(make_cheque, key, text, reading):
    cheque = correct(make_cheque(**{key: reading}), **{key: text})
    expected = make_cheque().fields[key]
    assert (cheque.fields[key].value, cheque.fields[key].parts) == (expected.value, expected.parts)
    assert cheque.verdict == "pass"


def test_apply_corrections_different_words_clear_machine_amount(make_cheque):
    cheque = correct(make_cheque(), words="500")
    amount = cheque.fields["amount"]
    assert (cheque.verdict, amount.value, amount.own_value) == ("fail", None, Decimal("125000.50"))


def test_apply_corrections_different_words_keep_confirmed_amount(make_cheque):
    cheque = correct(make_cheque(amount={}), amount="700", words="500")
    assert (cheque.verdict, cheque.fields["amount"].value) == ("fail", 700)
    assert [check.return_code for check in cheque.checks if check.outcome == "failed"] == [34]


def test_apply_corrections_no_text_sets_empty(make_cheque):
    assert correct(make_cheque(), name=" ").fields["name"].state == "empty"


def test_apply_corrections_invalid_date_fails_dated(make_cheque):
    checks = correct(make_cheque(date={}), date="invalid").checks
    assert [check.return_code for check in checks if check.outcome == "failed"] == [32]


def test_apply_corrections_drops_only_that_fields_quality_issue(make_cheque):
    issues = tuple(QualityIssue("glare", key, "Avoid glare.") for key in ("acno", "ifsc"))
    assert correct(make_cheque(quality_issues=issues), acno="123456789").quality_issues == issues[1:]


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("date", "31/02/2016", "not a day"),
        ("date", "01/02/0216", "1950"),
        ("date", "01/02/9999", "2099"),
        ("amount", "0", "above zero"),
        ("ifsc", "SBIN1001234", "not an IFSC"),
        ("acno", "12", "9 to 18 digits"),
        ("sign", "x", "not a field"),
        ("colour", "x", "not a field"),
    ],
)
def test_parse_correction_invalid_input_names_cause(key, text, message):
    with pytest.raises(InputError, match=message):
        parse_correction(key, text)
