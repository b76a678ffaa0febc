"""Parsers of recognized text. Each returns None for a text that does not have its format."""

import datetime
import re
from decimal import Decimal

TRANSIT, AMOUNT_MARK, ON_US, DASH_MARK = "⑆⑇⑈⑉"
_DATE = re.compile(r"(\d\d)(\d\d)(\d{4})|(\d\d?)/(\d\d?|[A-Z]{3})/(\d\d|\d{4})")
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_YEARS = range(1950, 2100)
_MICR = re.compile(
    rf"{ON_US}(\d{{6}}){ON_US}(\d{{9}}){TRANSIT}(?:(\d{{6}}){ON_US}(\d\d)|(\d{{7}}){ON_US}(\d{{3}})|{ON_US}?(\d\d))"
    rf"(?:{AMOUNT_MARK}.*)?"  # A bank may have encoded the amount after it.
)


def parse_date(text: str) -> datetime.date | str | None:
    """Return the date, or `text` itself if it is well formed but names no day, such as 31 February."""
    if not (match := _DATE.fullmatch(text)):
        return None
    day, month, year = filter(None, match.groups())
    try:
        month_number = int(month) if month.isdigit() else MONTHS.index(month) + 1
        date = datetime.date(int(year) if len(year) == 4 else 2000 + int(year), month_number, int(day))
    except ValueError:
        return text
    return date if date.year in _YEARS else text


def parse_amount(text: str) -> Decimal | None:
    """The recognizer omits commas and endings such as "/-", and emits any mark before paise as a point."""
    return quantize_rupees(Decimal(text)) if re.fullmatch(r"[1-9]\d{0,11}(\.\d\d?)?", text) else None


def quantize_rupees(value: Decimal) -> Decimal:
    """Return `value` without decimals if it is whole, and otherwise with two."""
    return value.quantize(Decimal("0.01") if value % 1 else Decimal(1))


def parse_account_number(text: str) -> str | None:
    return text if re.fullmatch(r"\d{9,18}", text) else None


def parse_ifsc(text: str) -> str | None:
    return text if re.fullmatch(r"[A-Z]{4}0[A-Z0-9]{6}", text) else None


def parse_printed_ifsc(text: str) -> str | None:
    """As `parse_ifsc`, but a 0 among the first four characters is an O, and an O in the fifth is a 0."""
    return parse_ifsc(text[:4].replace("0", "O") + text[4:5].replace("O", "0") + text[5:])


def parse_micr(text: str) -> str | None:
    """Return the digit groups of a MICR line with its E-13B symbols, joined by spaces."""
    match = _MICR.fullmatch(text)
    return " ".join(filter(None, match.groups())) if match else None


def parse_typed_micr(groups: str) -> str | None:
    """Parse a MICR line as a person types it, with spaces in place of its symbols."""
    return groups if re.fullmatch(r"\d{6} \d{9}( \d{6,7})? \d{2,3}", groups) else None


def split_micr(groups: str) -> dict[str, str | None]:
    """Name the parts of a MICR value, as `Field.parts` gives them."""
    serial, sort_code, *account, transaction_code = groups.split()
    return {
        "serial": serial,
        "city": sort_code[:3],
        "bank": sort_code[3:6],
        "branch": sort_code[6:],
        "account": account[0] if account else None,
        "transaction_code": transaction_code,
    }
