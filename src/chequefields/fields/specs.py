"""The definition of each field. Tables of fields elsewhere are derived from `FIELD_SPECS`."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from chequefields.fields import input_parsers

Value = str | Decimal | datetime.date


@dataclass(frozen=True)
class FieldSpec:
    """One field of a cheque.

    Attributes:
        key: The name in results, labels and options.
        label: The name in messages and on the review page.
        value_type: The type of its value; None for a field that has only a box.
        parse_input: Converts what a person typed to a value, or raises `ValueError`.
        is_printed: Whether the bank prints it, as opposed to the drawer filling it in.
    """

    key: str
    label: str
    value_type: type[Value] | None = None
    parse_input: Callable[[str], Value] | None = None
    is_printed: bool = False

    def deserialize_value(self, text: str | None) -> Value | None:
        """Convert a value from its JSON form to `value_type`."""
        if text and self.value_type is datetime.date:
            return datetime.date.fromisoformat(text)
        return Decimal(text) if text and self.value_type is Decimal else text


DATE = FieldSpec("date", "date", datetime.date, input_parsers.parse_date)
AMOUNT_DIGITS = FieldSpec("amount", "amount in figures", Decimal, input_parsers.parse_positive_amount)
IFSC = FieldSpec("ifsc", "IFSC", str, input_parsers.parse_ifsc, is_printed=True)
ACCOUNT_NUMBER = FieldSpec("acno", "account number", str, input_parsers.parse_account_number, is_printed=True)
SIGNATURE = FieldSpec("sign", "signature")
PAYEE = FieldSpec("name", "payee", str, input_parsers.parse_name)
AMOUNT_WORDS = FieldSpec("words", "amount in words", Decimal, input_parsers.parse_positive_amount)
MICR = FieldSpec("micr", "MICR line", str, input_parsers.parse_micr, is_printed=True)
HOLDER = FieldSpec("holder", "account holder", str, input_parsers.parse_name, is_printed=True)

FIELD_SPECS = {
    spec.key: spec
    for spec in (DATE, AMOUNT_DIGITS, IFSC, ACCOUNT_NUMBER, SIGNATURE, PAYEE, AMOUNT_WORDS, MICR, HOLDER)
}
FIELDS = tuple(key for key in FIELD_SPECS if key != HOLDER.key)
"""The keys of `Cheque.fields`. Results give the holder beside them."""
SIX_FIELDS = FIELDS[:6]
"""The published baseline's fields, in its order."""
