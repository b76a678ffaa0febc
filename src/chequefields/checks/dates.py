"""Checks that a cheque is dated, and valid on the presentation date."""

import calendar
import datetime
import re

from chequefields.checks import saka
from chequefields.checks.base import CheckDefinition
from chequefields.results import Check, Field

INDIA = datetime.timezone(datetime.timedelta(hours=5, minutes=30))

DATED = CheckDefinition("dated", 32)
NOT_POST_DATED = CheckDefinition("not_post_dated", 30)
NOT_STALE = CheckDefinition("not_stale", 31)

_NUMERIC_DATE = re.compile(r"(\d\d)(\d\d)(\d{4})|(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_MIN_LAST_SAKA_YEAR = 1949
"""Years up to this one are treated as Saka whatever the presentation date."""


def get_today_in_india() -> datetime.date:
    """Return the default presentation date, independent of this computer's time zone."""
    return datetime.datetime.now(INDIA).date()


def check_date(field: Field | None, on: datetime.date, valid_months: int) -> list[Check]:
    """Return the `dated`, `not_post_dated` and `not_stale` checks for presentation on the date `on`."""
    if field and (reason := _describe_saka_date(field, on)):
        dated = DATED.unknown(reason)
    elif field and isinstance(field.value, datetime.date):
        return [
            DATED.passed(f"Dated {field.value}."),
            _check_not_post_dated(field.value, on),
            _check_not_stale(field.value, on, valid_months),
        ]
    else:
        dated = _check_missing_date(field)
    reason = "There is no confirmed date to compare."
    return [dated, NOT_POST_DATED.unknown(reason), NOT_STALE.unknown(reason)]


def _describe_saka_date(field: Field, on: datetime.date) -> str | None:
    """Return a reason that gives both readings, or None if `field` holds no plausible Saka date."""
    if isinstance(field.value, datetime.date):
        day, month, year = field.value.day, field.value.month, field.value.year
    elif field.invalid and (match := _NUMERIC_DATE.fullmatch((field.text or "").replace(" ", ""))):
        day, month, year = (int(group) for group in match.groups() if group)
    else:
        return None
    # One year ahead of `on`, so that a post-dated Saka date is recognized too.
    last_year = max(_MIN_LAST_SAKA_YEAR, on.year - saka.YEAR_OFFSET + 1)
    if not saka.FIRST_YEAR <= year <= last_year or not (
        converted := saka.convert_saka_date(year, month, day)
    ):
        return None
    return (
        f"Written {day:02}-{month:02}-{year}: {converted} if it is a Saka date, "
        f"otherwise {year}-{month:02}-{day:02}. Confirm the calendar."
    )


def _check_missing_date(field: Field | None) -> Check:
    if field is None:
        return DATED.unknown("The date was not found.")
    if field.state == "empty":
        return DATED.failed("The date is blank.")
    if field.invalid:
        return DATED.failed("What is written is not a proper date.")
    return DATED.unknown("The date could not be read confidently.")


def _check_not_post_dated(date: datetime.date, on: datetime.date) -> Check:
    if date > on:
        return NOT_POST_DATED.failed(f"Post-dated: {date} is after {on}.")
    return NOT_POST_DATED.passed(f"Not dated after {on}.")


def _check_not_stale(date: datetime.date, on: datetime.date, valid_months: int) -> Check:
    expiry = _add_months(date, valid_months)
    if on < expiry:
        return NOT_STALE.passed(f"Valid before {expiry}.")
    # Counting from the day after `date`, as the Supreme Court does, a month end maps to a month end.
    last_day = _get_month_end(expiry) if date == _get_month_end(date) else expiry
    if on <= last_day:
        return NOT_STALE.unknown(
            f"{valid_months} months old on {on}: banks differ on the last days of validity."
        )
    return NOT_STALE.failed(f"Stale: more than {valid_months} months old on {on}.")


def _add_months(date: datetime.date, months: int) -> datetime.date:
    """Return the same day `months` later, or the last day of that month if it is shorter."""
    year, month_index = divmod(date.year * 12 + date.month - 1 + months, 12)
    if year > datetime.MAXYEAR:
        return datetime.date.max
    month_end = _get_month_end(datetime.date(year, month_index + 1, 1))
    return month_end.replace(day=min(date.day, month_end.day))


def _get_month_end(date: datetime.date) -> datetime.date:
    return date.replace(day=calendar.monthrange(date.year, date.month)[1])
