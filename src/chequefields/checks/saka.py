"""Dates in the Indian national (Saka) calendar."""

import calendar
import datetime

YEAR_OFFSET = 78
"""Saka year Y starts in March of Gregorian year Y + 78."""
FIRST_YEAR = 1879
"""The calendar was adopted in 1957."""


def convert_saka_date(year: int, month: int, day: int) -> datetime.date | None:
    """Return the Gregorian date, or None if the Saka calendar has no such day."""
    is_leap_year = calendar.isleap(year + YEAR_OFFSET)
    month_lengths = [31 if is_leap_year else 30, *[31] * 5, *[30] * 6]
    if not (1 <= month <= len(month_lengths) and 1 <= day <= month_lengths[month - 1]):
        return None
    first_day = datetime.date(year + YEAR_OFFSET, 3, 21 if is_leap_year else 22)
    return first_day + datetime.timedelta(sum(month_lengths[: month - 1]) + day - 1)
