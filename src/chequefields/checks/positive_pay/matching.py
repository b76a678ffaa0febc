"""The `positive_pay` check."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from chequefields.checks.base import (
    CheckDefinition,
    get_micr_part,
    get_micr_sort_code,
    get_value,
    merge_checks,
)
from chequefields.checks.names import ExpectedNames, check_payee
from chequefields.checks.positive_pay.issued_list import (
    ROLE_LABELS,
    ChequeKey,
    IssuedCheque,
    read_issued_list,
)
from chequefields.errors import InputError
from chequefields.fields.input_parsers import parse_amount
from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, DATE
from chequefields.results import Check, Cheque, Page

POSITIVE_PAY = CheckDefinition("positive_pay")


class IssuedCheques:
    """A Positive Pay list, and a record of which of its cheques have arrived.

    Args:
        path: An XLSX or UTF-8 CSV file.
        columns: Mappings of headings to roles, each as ROLE=HEADING.
        min_amount: A cheque for fewer rupees need not be listed. If it is listed, it is still compared.

    Raises:
        InputError: If the list or an argument is invalid.
    """

    def __init__(
        self, path: str | Path, columns: Iterable[str] = (), min_amount: Decimal | str | None = None
    ) -> None:
        try:
            self._min_amount = None if min_amount is None else parse_amount(min_amount)
        except ValueError as error:
            raise InputError(f"--expect-from '{min_amount}' {error}") from None
        self._list = read_issued_list(Path(path), columns)
        self._serials = {serial for _, serial in self._list.cheques}
        self._arrived_keys: set[ChequeKey | None] = set()

    def check(self, page: Page) -> Page:
        """Add the `positive_pay` check to each cheque of a judged page, and record its arrival."""
        self.remember(page)
        return replace(
            page, cheques=tuple(merge_checks(cheque, self._match(cheque)) for cheque in page.cheques)
        )

    def remember(self, page: Page) -> None:
        """Record the arrival of a page's cheques, as for the pages of a run that is being resumed."""
        self._arrived_keys.update(map(_get_key, page.cheques))

    def describe_missing(self) -> str:
        """Return a text that lists the payable cheques that have not arrived; empty if there are none.

        It may end up in a log, so it has only serial numbers and the last four digits of each account.
        """
        serials: defaultdict[int, list[str]] = defaultdict(list)
        for key, issued in sorted(self._list.cheques.items()):
            if key not in self._arrived_keys and not issued.warning:
                serials[key[0]].append(f"{key[1]:06}")
        if not serials:
            return ""
        title = f"Listed cheques that did not arrive: {sum(map(len, serials.values()))}"
        if None in self._arrived_keys:
            title += " (some may be among those whose account or serial number was not read)"
        lines = (
            f"  account ending {account % 10_000:04}: {', '.join(listed)}"
            for account, listed in serials.items()
        )
        return "\n".join((title, *lines))

    def _match(self, cheque: Cheque) -> Check:
        key, serial = _get_key(cheque), get_micr_part(cheque, "serial")
        if key in self._list.cheques:
            return _compare(cheque, self._list.cheques[key])
        is_unlisted = key is not None or (serial is not None and int(serial) not in self._serials)
        if is_unlisted and self._min_amount is not None:
            amount = get_value(cheque, AMOUNT_DIGITS.key)
            if not isinstance(amount, Decimal):
                return POSITIVE_PAY.unknown("The cheque is not on the list, and its amount was not read.")
            if amount < self._min_amount:
                return POSITIVE_PAY.passed(
                    f"Not compared: a cheque below {self._min_amount} need not be listed."
                )
        if key is None:
            return POSITIVE_PAY.unknown("The account and serial numbers were not both read confidently.")
        reason = f"Cheque {serial} of this account is not on the list."
        if self._list.skipped_sheets:
            reason += f" Hidden sheets are not read: {', '.join(self._list.skipped_sheets)}."
        return POSITIVE_PAY.failed(reason)


def _get_key(cheque: Cheque) -> ChequeKey | None:
    account, serial = get_value(cheque, ACCOUNT_NUMBER.key), get_micr_part(cheque, "serial")
    return (int(account), int(serial)) if isinstance(account, str) and serial else None


def _compare(cheque: Cheque, issued: IssuedCheque) -> Check:
    checks = list(_iter_comparisons(cheque, issued))
    for outcome, create_check in (("failed", POSITIVE_PAY.failed), ("unknown", POSITIVE_PAY.unknown)):
        if reasons := [check.reason for check in checks if check.outcome == outcome]:
            return create_check(" ".join(reasons))
    labels = ", ".join(ROLE_LABELS.get(role, role) for role in issued.details)
    return POSITIVE_PAY.passed(f"Matches the list in account, serial, {labels}.")


def _iter_comparisons(cheque: Cheque, issued: IssuedCheque) -> Iterator[Check]:
    if issued.is_stopped:
        yield POSITIVE_PAY.failed(f"The list has this cheque as stopped: {issued.warning}.")
    elif issued.warning:
        yield POSITIVE_PAY.unknown(f"The list may not allow this cheque: {issued.warning}.")
    sort_code, transaction_code = get_micr_sort_code(cheque), get_micr_part(cheque, "transaction_code")
    actual_values = {
        "amount": get_value(cheque, AMOUNT_DIGITS.key),
        "date": get_value(cheque, DATE.key),
        "micr": int(sort_code) if sort_code else None,
        "transaction_code": int(transaction_code) if transaction_code else None,
    }
    for role, expected in issued.details.items():
        label = ROLE_LABELS.get(role, role)
        if role == "payee":
            yield _compare_payee(cheque, str(expected))
        elif (actual := actual_values[role]) is None:
            yield POSITIVE_PAY.unknown(f"The {label} could not be read confidently; the list has {expected}.")
        elif actual != expected:
            yield POSITIVE_PAY.failed(f"The {label} is {actual}; the list has {expected}.")


def _compare_payee(cheque: Cheque, expected: str) -> Check:
    try:
        return check_payee(cheque, ExpectedNames(expected))
    except InputError as error:
        return POSITIVE_PAY.unknown(f"The listed payee cannot be compared: {error}.")
