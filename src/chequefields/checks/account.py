"""Checks on the printed account details: IFSC, account number and MICR line."""

import datetime

from rapidfuzz.distance import Hamming

from chequefields.checks.base import CheckDefinition, get_micr_part, get_micr_sort_code, get_value
from chequefields.fields import banks, branches
from chequefields.fields.specs import ACCOUNT_NUMBER, IFSC, MICR
from chequefields.results import AccountType, Check, Cheque

IFSC_MATCHES_MICR = CheckDefinition("ifsc_matches_code_line")
IFSC_LISTED = CheckDefinition("ifsc_listed")
BANK_ACTIVE = CheckDefinition("bank_active")
PROVES_ACCOUNT = CheckDefinition("proves_account")
_READ_CHECKS = {
    IFSC: CheckDefinition("ifsc_read"),
    ACCOUNT_NUMBER: CheckDefinition("account_read"),
    MICR: CheckDefinition("code_line_read"),
}

# The tables below are keyed by MICR transaction code.
_ACCOUNT_TYPES: dict[str, AccountType] = {
    "10": "savings",
    "31": "savings",
    "11": "current",
    "29": "current",
    "13": "cash_credit",
    "30": "cash_credit",
}
_OTHER_ACCOUNT_CODES = frozenset(str(code) for code in (*range(20, 28), 40))
"""Government and NRE accounts."""
_GOVERNMENT_CODE_LENGTH = 3
_OTHER_INSTRUMENTS = {
    "12": "a banker's cheque",
    "14": "a dividend warrant",
    "16": "a demand draft",
    "17": "a pay order",
    "18": "a gift cheque",
    "19": "an interest warrant",
    "28": "a refund order",
}
_IFSC_UNREAD = "The IFSC was not read confidently."


def get_ifsc(cheque: Cheque) -> str | None:
    """Return the IFSC, or None if it was not read."""
    ifsc = get_value(cheque, IFSC.key)
    return ifsc if isinstance(ifsc, str) else None


def get_account_type(cheque: Cheque) -> AccountType | None:
    """Return the account type that the MICR transaction code denotes, or None if the line was not read."""
    code = get_micr_part(cheque, "transaction_code")
    return None if code is None else _ACCOUNT_TYPES.get(code, "other")


def check_details_read(cheque: Cheque) -> list[Check]:
    """Return one check each for whether the IFSC, the account number and the MICR line were read."""
    checks = []
    for spec, definition in _READ_CHECKS.items():
        field = cheque.fields.get(spec.key)
        if field is None:
            checks.append(definition.unknown(f"The {spec.label} was not found."))
        elif field.state == "read":
            checks.append(definition.passed(f"The {spec.label} was read."))
        elif field.state == "empty":
            checks.append(definition.failed(f"The {spec.label} is blank."))
        else:
            checks.append(definition.unknown(f"The {spec.label} could not be read confidently."))
    return checks


def check_ifsc_matches_micr(cheque: Cheque) -> Check:
    """Compare the IFSC with the MICR sort code. Never fails, since mergers and sponsors break the match."""
    ifsc, sort_code = get_ifsc(cheque), get_micr_sort_code(cheque)
    if ifsc is None or sort_code is None:
        return IFSC_MATCHES_MICR.unknown("The IFSC and the MICR line were not both read confidently.")
    if branches.get_sort_code(ifsc) == sort_code:
        return IFSC_MATCHES_MICR.passed(f"Sort code {sort_code} belongs to branch {ifsc}.")
    for other_ifsc in branches.find_ifscs(sort_code):
        if Hamming.distance(ifsc, other_ifsc) == 1:
            return IFSC_MATCHES_MICR.unknown(
                f"Sort code {sort_code} belongs to branch {other_ifsc}, so {ifsc} may be misread."
            )
    bank_code, expected_codes = sort_code[3:6], banks.get_micr_bank_codes(ifsc)
    prefix = ifsc[: banks.PREFIX_LENGTH]
    bank = banks.get_bank_name(ifsc) or prefix
    if bank_code in expected_codes:
        return IFSC_MATCHES_MICR.passed(f"Bank code {bank_code} belongs to {bank}.")
    if expected_codes:
        return IFSC_MATCHES_MICR.unknown(
            f"The MICR line has bank code {bank_code}, but {bank} uses {' or '.join(sorted(expected_codes))}."
        )
    if prefix not in banks.BANK_PREFIXES and bank_code in banks.LISTED_CODES:
        return IFSC_MATCHES_MICR.unknown(
            f"Bank code {bank_code} is a listed bank's, but {bank} is not listed."
        )
    return IFSC_MATCHES_MICR.passed(f"No conflict, but no bank code is on record for {bank}.")


def check_ifsc_listed(cheque: Cheque) -> Check:
    """Look the branch up in the directory. Never fails, since branches open after its release."""
    if (ifsc := get_ifsc(cheque)) is None:
        return IFSC_LISTED.unknown(_IFSC_UNREAD)
    directory = f"the branch directory of {branches.get_release_date()}"
    if branches.is_listed(ifsc):
        return IFSC_LISTED.passed(f"{ifsc} is in {directory}.")
    return IFSC_LISTED.unknown(f"{ifsc} is not in {directory}.")


def check_bank_active(cheque: Cheque, on: datetime.date) -> Check:
    """Fail a merged bank's cheque that is presented after its cheques were withdrawn."""
    if (ifsc := get_ifsc(cheque)) is None:
        return BANK_ACTIVE.unknown(_IFSC_UNREAD)
    prefix = ifsc[: banks.PREFIX_LENGTH]
    bank = banks.get_bank_name(prefix) or prefix
    if (merger := banks.MERGERS.get(prefix)) is None:
        return BANK_ACTIVE.passed(f"No withdrawal of the cheques of {bank} is on record.")
    if on <= merger.last_valid_date:
        return BANK_ACTIVE.passed(f"The cheques of {bank} were valid until {merger.last_valid_date}.")
    return BANK_ACTIVE.failed(
        f"{bank} merged into {banks.get_bank_name(merger.successor_prefix)}; "
        f"its cheques and IFSCs were withdrawn after {merger.last_valid_date}."
    )


def check_proves_account(cheque: Cheque) -> Check:
    """Fail a draft or warrant, which is not drawn on the customer's account."""
    if (code := get_micr_part(cheque, "transaction_code")) is None:
        return PROVES_ACCOUNT.unknown("The MICR transaction code was not read confidently.")
    if instrument := _OTHER_INSTRUMENTS.get(code):
        return PROVES_ACCOUNT.failed(
            f"Transaction code {code} denotes {instrument}, which proves no account."
        )
    if code in _ACCOUNT_TYPES or code in _OTHER_ACCOUNT_CODES or len(code) == _GOVERNMENT_CODE_LENGTH:
        return PROVES_ACCOUNT.passed(f"Transaction code {code} denotes a cheque drawn on an account.")
    return PROVES_ACCOUNT.unknown(f"Transaction code {code} is not a known code for an account's cheque.")
