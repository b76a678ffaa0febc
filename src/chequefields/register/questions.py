"""What a reviewer must answer before an item has a verdict other than "review"."""

from typing import NamedTuple

from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
    AMOUNT_DIGITS,
    AMOUNT_WORDS,
    DATE,
    HOLDER,
    IFSC,
    MICR,
    PAYEE,
)
from chequefields.register.items import Kind
from chequefields.results import Cheque

FIELD_ORDER = (DATE, AMOUNT_DIGITS, AMOUNT_WORDS, PAYEE, ACCOUNT_NUMBER, IFSC, MICR, HOLDER)
"""The fields that have a value, in the order in which they are asked."""
ATTRIBUTE_CHECKS = {
    "signed": "signed",
    "cancelled": "not_cancelled",
    "altered": "not_altered",
    "intact": "intact",
    "cts": "cts_2010",
    "legible": "legible",
}
"""The check that each boolean attribute of `Cheque` decides."""
CHECK_FIELDS = {
    "dated": (DATE,),
    "amounts_agree": (AMOUNT_DIGITS, AMOUNT_WORDS),
    "payee_filled": (PAYEE,),
    "payee_matches": (PAYEE,),
    "holder_matches": (HOLDER,),
    "ifsc_read": (IFSC,),
    "account_read": (ACCOUNT_NUMBER,),
    "code_line_read": (MICR,),
    "ifsc_matches_code_line": (IFSC, MICR),
    "not_duplicate": (MICR, ACCOUNT_NUMBER),
    "positive_pay": (ACCOUNT_NUMBER, MICR, AMOUNT_DIGITS, DATE, PAYEE),
}
"""The fields to ask for when a check does not pass. Other checks on the same fields need no entry."""


class Question(NamedTuple):
    kind: Kind
    name: str


def find_questions(cheque: Cheque) -> list[Question]:
    """Return the undecided fields and attributes that keep a check of `cheque` from passing.

    When there are none, return the checks that are still unknown, which the reviewer decides directly. So
    the result is never empty for the verdict "review", and no check can be accepted in place of a value.
    """
    open_checks = {check.name for check in cheque.checks if check.outcome != "passed"}
    needed_specs = {spec for name in open_checks for spec in CHECK_FIELDS.get(name, ())}
    fields = dict(cheque.iter_fields())
    questions = [
        Question("field", spec.key)
        for spec in FIELD_ORDER
        if spec in needed_specs
        and ((field := fields.get(spec.key)) is None or (field.state == "unsure" and not field.invalid))
    ]
    questions += [
        Question("attribute", attribute)
        for attribute, check_name in ATTRIBUTE_CHECKS.items()
        if check_name in open_checks and getattr(cheque, attribute) is None
    ]
    if questions or cheque.verdict != "review":
        return questions
    return [Question("check", check.name) for check in cheque.checks if check.outcome == "unknown"]
