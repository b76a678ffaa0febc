"""The checks that each purpose requires."""

import datetime
from dataclasses import dataclass, replace

from chequefields.checks import account, integrity, payment
from chequefields.checks.base import merge_checks
from chequefields.checks.clearing import VIEWS_AGREE
from chequefields.checks.dates import check_date
from chequefields.checks.duplicates import NOT_DUPLICATE
from chequefields.checks.names import (
    HOLDER_MATCHES,
    PAYEE_MATCHES,
    ExpectedNames,
    Names,
    check_holder,
    check_payee,
)
from chequefields.checks.positive_pay import POSITIVE_PAY
from chequefields.fields.banks import get_bank_name
from chequefields.fields.specs import DATE, FIELD_SPECS, FIELDS
from chequefields.results import Check, Cheque, Purpose


@dataclass(frozen=True)
class Rules:
    """The clearing rules that a bank may apply differently."""

    valid_months: int = 3
    """The number of calendar months from its date during which a cheque can be presented."""
    require_cts: bool = True
    """Whether a cheque from before CTS-2010 fails."""


DEFAULT_RULES = Rules()
_EXTERNAL_CHECKS = (NOT_DUPLICATE.name, POSITIVE_PAY.name, PAYEE_MATCHES.name, HOLDER_MATCHES.name)
"""Checks that need input from outside the cheque, so that `judge` cannot always recompute them."""
_KYC_KEYS = tuple(key for key in FIELDS if FIELD_SPECS[key].is_printed)


def judge(
    cheque: Cheque,
    on: datetime.date,
    purpose: Purpose,
    rules: Rules = DEFAULT_RULES,
    *,
    payee: Names | None = None,
    holder: Names | None = None,
) -> Cheque:
    """Return `cheque` with `checks`, `verdict`, `bank` and `account_type` set.

    Earlier checks are dropped, except `views_agree` and any duplicate, Positive Pay or name check that did
    not pass and is not recomputed.

    Args:
        cheque: A cheque that has been read.
        on: The presentation date.
        purpose: "payment" or "kyc".
        rules: The clearing rules.
        payee: The expected payee, or several of which any may match. Adds `payee_matches`.
        holder: The expected account holder, or several of which any may match. Adds `holder_matches`.

    Raises:
        InputError: If an expected name is invalid.
    """
    checks = _run_kyc_checks(cheque, on) if purpose == "kyc" else _run_payment_checks(cheque, on, rules)
    checks += [check for check in cheque.checks if check.name == VIEWS_AGREE.name]
    checks += [
        check for check in cheque.checks if check.name in _EXTERNAL_CHECKS and check.outcome != "passed"
    ]
    if payees := ExpectedNames.coerce(payee):
        checks.append(check_payee(cheque, payees))
    if holders := ExpectedNames.coerce(holder):
        checks.append(check_holder(cheque, holders))
    ifsc = account.get_ifsc(cheque)
    bank = get_bank_name(ifsc) if ifsc else None
    cheque = replace(cheque, bank=bank, account_type=account.get_account_type(cheque), checks=())
    return merge_checks(cheque, *checks)


def _run_payment_checks(cheque: Cheque, on: datetime.date, rules: Rules) -> list[Check]:
    return [
        payment.check_legible(cheque, FIELDS),
        *([payment.check_cts(cheque)] if rules.require_cts else []),
        payment.check_not_cancelled(cheque),
        payment.check_signed(cheque),
        integrity.check_not_altered(cheque),
        integrity.check_intact(cheque),
        *check_date(cheque.fields.get(DATE.key), on, rules.valid_months),
        payment.check_amounts_agree(cheque),
        payment.check_payee_filled(cheque),
        account.check_ifsc_matches_micr(cheque),
        account.check_bank_active(cheque, on),
    ]


def _run_kyc_checks(cheque: Cheque, on: datetime.date) -> list[Check]:
    checks = account.check_details_read(cheque)
    if any(check.outcome != "passed" for check in checks):
        checks.append(
            payment.check_legible(cheque, _KYC_KEYS)
        )  # Tells the customer whether to retake the photo.
    return [
        *checks,
        integrity.check_intact(cheque),
        account.check_ifsc_matches_micr(cheque),
        account.check_ifsc_listed(cheque),
        account.check_bank_active(cheque, on),
        account.check_proves_account(cheque),
    ]
