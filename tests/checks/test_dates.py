from datetime import UTC, date, datetime, timedelta

import pytest

from chequefields.checks import get_today_in_india, judge
from chequefields.checks.saka import convert_saka_date


@pytest.mark.parametrize(
    ("written", "first_unknown", "last_unknown"),
    [
        (date(2026, 5, 31), date(2026, 8, 31), date(2026, 8, 31)),
        (date(2026, 2, 1), date(2026, 5, 1), date(2026, 5, 1)),
        (date(2025, 11, 30), date(2026, 2, 28), date(2026, 2, 28)),
        (date(2027, 11, 30), date(2028, 2, 29), date(2028, 2, 29)),
        (date(2026, 4, 30), date(2026, 7, 30), date(2026, 7, 31)),
        (date(2026, 9, 30), date(2026, 12, 30), date(2026, 12, 31)),
        (date(2026, 2, 28), date(2026, 5, 28), date(2026, 5, 31)),
        (date(2028, 2, 28), date(2028, 5, 28), date(2028, 5, 28)),
    ],
)
def test_not_stale_last_days_give_review(make_cheque, written, first_unknown, last_unknown):
    days = (first_unknown - timedelta(1), first_unknown, last_unknown, last_unknown + timedelta(1))
    verdicts = [judge(make_cheque(date=written), day, "payment").verdict for day in days]
    assert verdicts == ["pass", "review", "review", "fail"]


@pytest.mark.parametrize(
    ("field", "on", "readings"),
    [
        ({"invalid": True, "text": "18101948"}, date(2027, 1, 8), ("2027-01-08", "1948-10-18")),
        ({"invalid": True, "text": "31/2/1948"}, date(2026, 6, 1), ("2026-05-21", "1948-02-31")),
        (date(1950, 1, 1), date(2028, 3, 25), ("2028-03-21", "1950-01-01")),
    ],
)
def test_dated_saka_date_is_unknown_with_both_readings(make_cheque, field, on, readings):
    cheque = judge(make_cheque(date=field), on, "payment")
    (reason,) = (check.reason for check in cheque.checks if check.name == "dated")
    assert cheque.verdict == "review"
    assert all(reading in reason for reading in readings)


@pytest.mark.parametrize(
    "field",
    [*({"invalid": True, "text": text} for text in ("31071948", "31022026", "01010216")), date(1990, 1, 1)],
)
def test_dated_date_in_neither_calendar_fails(make_cheque, field):
    assert judge(make_cheque(date=field), date(2027, 1, 8), "payment").verdict == "fail"


def test_convert_saka_date_covers_consecutive_days():
    dates = [
        convert_saka_date(year, month, day)
        for year in range(1944, 1952)
        for month in range(14)
        for day in range(33)
    ]
    first, end = date(2022, 3, 22), date(2030, 3, 22)
    assert list(filter(None, dates)) == [first + timedelta(days) for days in range((end - first).days)]


def test_get_today_in_india_is_utc_plus_five_thirty():
    before, today, after = datetime.now(UTC), get_today_in_india(), datetime.now(UTC)
    assert today in {(moment + timedelta(hours=5.5)).date() for moment in (before, after)}
