"""Counts and amounts by verdict, for the workbook's summary sheet."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from chequefields.checks.dates import NOT_POST_DATED
from chequefields.checks.duplicates import NOT_DUPLICATE
from chequefields.export.rows import Row

HEADINGS = ("Verdict", "Count", "Total amount (₹)", "Amount not read")
_PAYMENT_LABELS = {"pass": "pass: the deposit", "review": "review", "fail": "fail"}
_FAILURE_LABELS = {
    str(NOT_POST_DATED.return_code): "  of which post-dated",
    str(NOT_DUPLICATE.return_code): "  of which duplicates",
}
_KYC_LABELS = {verdict: f"KYC {verdict}" for verdict in _PAYMENT_LABELS}
_STATUS_LABELS = {
    "ok": "further images of a counted cheque",
    "no_cheque": "pages without a cheque",
    "error": "files or pages with an error",
}


@dataclass
class _Total:
    count: int = 0
    amount: Decimal = Decimal(0)
    unread_count: int = 0


class Totals:
    """Accumulates the rows of `read`. Only cheques judged for payment contribute amounts."""

    def __init__(self) -> None:
        self._totals: defaultdict[str, _Total] = defaultdict(_Total)

    def add_row(self, row: Row) -> None:
        for label in _get_labels(row):
            total = self._totals[label]
            total.count += 1
            if row.get("amount") is None:
                total.unread_count += 1
            else:
                total.amount += row["amount"]

    def iter_lines(self) -> Iterator[tuple[str | int | Decimal, ...]]:
        """Yield the cells under `HEADINGS`: a line for each payment verdict, then the other counts if any."""
        for label in (*_PAYMENT_LABELS.values(), *_FAILURE_LABELS.values()):
            total = self._totals[label]
            yield label, total.count, total.amount, total.unread_count
        for label in (*_KYC_LABELS.values(), *_STATUS_LABELS.values()):
            if count := self._totals[label].count:
                yield label, count


def _get_labels(row: Row) -> list[str]:
    if not row.get("counted"):
        return [_STATUS_LABELS[row["status"]]]
    if row["purpose"] == "kyc":
        return [_KYC_LABELS[row["verdict"]]]
    codes = (row["return_codes"] or "").split()
    return [_PAYMENT_LABELS[row["verdict"]], *(_FAILURE_LABELS[c] for c in codes if c in _FAILURE_LABELS)]
