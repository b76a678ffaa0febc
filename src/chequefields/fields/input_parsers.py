"""Parsers for values that a person typed or a spreadsheet saved.

Each raises `ValueError` with a predicate that completes a sentence about the value: "is not a date ...".
"""

import datetime
import re
from collections.abc import Callable
from decimal import Decimal

from chequefields.fields import parsers

_EXCEL_SIGNIFICANT_DIGITS = 15
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_EXCEL_DATE_SERIALS = range(36526, 73051)
"""The day numbers of the years 2000 to 2099."""
_MAX_DIGITS = 18
_YEARS = range(1950, 2100)
_ROUNDED_MESSAGE = (
    "was mangled by the spreadsheet, which lost its last digits; format the column as text and enter it again"
)
_DATE_FORMAT_MESSAGE = "is not a date in the form DD/MM/YYYY or YYYY-MM-DD"
# Three decimals are rejected, since the point of 125.000 may be a thousands separator.
_AMOUNT = re.compile(
    r"(?:₹|rs\.?|inr)?\s*(\d{1,3}(?:[,\s]\d{2,3})*[,\s]\d{3}|\d{1,18})(\.\d\d?|\.\d{4,})?\s*(?:/[-=]|₹|inr|rs\.?)?",
    re.IGNORECASE,
)
_MAX_ROUNDING_ERROR = Decimal("1e-6")
_TIME_OF_DAY = re.compile(r"(?:T|,?\s+)\d\d?:\d\d.*")


def parse_digits(cell: object) -> int:
    """Parse an account or serial number. Returns an integer, since spreadsheets drop leading zeros."""
    text = re.sub(r"(?<=\d)[\s-](?=\d)", "", str(cell).strip().lstrip("'"))
    is_rounded = isinstance(cell, int | float) and cell >= 10**_EXCEL_SIGNIFICANT_DIGITS
    if is_rounded or re.fullmatch(r"\d([.,]\d+)?e\+?\d+", text, re.IGNORECASE):
        raise ValueError(_ROUNDED_MESSAGE)
    if re.fullmatch(r"\d{1,3}(,\d{2,3})*,\d{3}(\.00?)?", text):
        text = text.replace(",", "")
    if match := re.fullmatch(rf"(\d{{1,{_MAX_DIGITS}}})(\.00?)?", text):
        return int(match[1])
    raise ValueError(f"is not a number of up to {_MAX_DIGITS} digits")


def parse_amount(cell: object) -> Decimal:
    """Parse rupees, with an optional currency mark and Indian or Western digit grouping."""
    if match := _AMOUNT.fullmatch(str(cell).strip()):
        amount = Decimal(re.sub(r"[,\s]", "", match[1]) + (match[2] or ""))
        rounded = round(amount, 2)
        # A workbook's formulas leave floating-point errors, as in 0.1 + 0.2.
        if abs(amount - rounded) < _MAX_ROUNDING_ERROR:
            return parsers.quantize_rupees(rounded)
    raise ValueError("is not an amount in rupees, such as 125000.50 or 1,25,000.50")


def parse_date(cell: object) -> datetime.date:
    """Parse a date, ignoring any time of day. A numeric date is day first unless it starts with the year."""
    text = _TIME_OF_DAY.sub("", str(cell).strip().lstrip("'"))
    if re.fullmatch(r"\d{5}(\.\d+)?", text) and (serial := int(text[:5])) in _EXCEL_DATE_SERIALS:
        return _EXCEL_EPOCH + datetime.timedelta(serial)
    text = re.sub(r"^(\d\d?)(0\d|1[0-2])((?:19|20)\d\d)$", r"\1/\2/\3", text)
    text = re.sub(r"^(20\d\d)(\d\d)(\d\d)$", r"\1/\2/\3", text)
    if re.fullmatch(r"\d{1,4}(?:[-/.\s]+\d{1,4}){2}\.?", text):
        date = _parse_numeric_date(re.findall(r"\d+", text))
    else:
        date = _parse_textual_date(text)
    if date.year not in _YEARS:
        raise ValueError(f"is not in the years {_YEARS[0]} to {_YEARS[-1]}")
    return date


def _parse_numeric_date(groups: list[str]) -> datetime.date:
    """Unlike dateutil, never fall back to month first, which would misread the list's other dates."""
    year, month, day = groups if len(groups[0]) == 4 else reversed(groups)
    try:
        return datetime.date(int(f"20{year}" if len(year) == 2 else year), int(month), int(day))
    except ValueError:
        raise ValueError("is not a day of the calendar; the order is day, month, year") from None


def _parse_textual_date(text: str) -> datetime.date:
    """Parse a date whose month is a word, such as "5th Sept 2024"."""
    from dateutil import parser  # Seldom needed, so it is kept out of the start-up time.

    # dateutil fills a missing component from `default`, so two different defaults expose one.
    defaults = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2))
    try:
        dates = {
            parser.parse(text, default=default, dayfirst=True, ignoretz=True).date() for default in defaults
        }
    except ValueError, OverflowError:
        raise ValueError(_DATE_FORMAT_MESSAGE) from None
    if len(dates) > 1 or not any(month in text.upper() for month in parsers.MONTHS):
        raise ValueError(_DATE_FORMAT_MESSAGE)
    return dates.pop()


def parse_name(cell: object) -> str:
    """Return the text with single spaces."""
    return " ".join(str(cell).split())


def parse_positive_amount(text: str) -> Decimal:
    """As `parse_amount`, but reject zero."""
    if amount := parse_amount(text):
        return amount
    raise ValueError("is not an amount above zero")


def _build_parser(
    parse: Callable[[str], str | None], description: str, separator: str = ""
) -> Callable[[str], str]:
    def parse_input(text: str) -> str:
        text = separator.join(text.upper().split())
        if text.isascii() and (value := parse(text)):
            return value
        raise ValueError(f"is not {description}")

    return parse_input


parse_ifsc = _build_parser(parsers.parse_ifsc, "an IFSC: four letters, a zero, then six letters or digits")
parse_account_number = _build_parser(parsers.parse_account_number, "an account number of 9 to 18 digits")
parse_micr = _build_parser(parsers.parse_typed_micr, "a MICR line, such as 000123 400002015 123456 10", " ")
