import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chequefields.fields.input_parsers import parse_amount, parse_date, parse_digits

seeded = settings(derandomize=True, max_examples=60, deadline=None)


@seeded
@given(st.decimals(0, 10**9, places=2))
def test_parse_amount_any_format_round_trips(amount):
    cells = (
        float(amount),
        float(amount) + 0.1 + 0.2 - 0.3 if amount else 0,
        f"{amount}",
        f"{amount:.4f}",
        f"Rs. {amount:,}/-",
    )
    assert set(map(parse_amount, cells)) == {amount}


@pytest.mark.parametrize("cell", ["125.000", "125000,50", "1.2345", "-5", "(5)", "1e9", "9" * 40, True])
def test_parse_amount_ambiguous_or_invalid_raises(cell):
    with pytest.raises(ValueError, match="not an amount"):
        parse_amount(cell)


@seeded
@given(st.dates(datetime.date(2000, 1, 1), datetime.date(2060, 1, 1)))
def test_parse_date_any_format_round_trips(day):
    formats = (
        "%d/%m/%Y",
        "%d.%m.%y",
        "%d-%b-%y",
        "%d%m%Y",
        "%Y-%m-%d",
        "%B %d, %Y",
        "%A, %d %B %Y",
        "%Y-%b-%d",
    )
    formats += ("%d/%m/%Y 12:00:00 AM", "%Y-%m-%dT09:30:00", "%d-%b-%Y 18:05")
    assert {parse_date(day.strftime(pattern)) for pattern in formats} == {day}


@pytest.mark.parametrize(
    "cell", ["05-Sept-2024", "5th September 2024", "5/9/24", 5092024, 20240905, 45540, 45540.5]
)
def test_parse_date_spreadsheet_cell_is_day_first(cell):
    assert parse_date(cell) == datetime.date(2024, 9, 5)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("03/25/2026", "not a day of the calendar"),
        ("31/02/2016", "not a day of the calendar"),
        ("01/01/0216", "1950 to 2099"),
        ("March 2026", "DD/MM/YYYY"),
        ("5 March", "DD/MM/YYYY"),
        ("10/03", "DD/MM/YYYY"),
        ("soon", "DD/MM/YYYY"),
    ],
)
def test_parse_date_incomplete_or_impossible_raises(cell, message):
    with pytest.raises(ValueError, match=message):
        parse_date(cell)


@pytest.mark.parametrize(
    "cell", ["003456789012", "'3456789012", "3456 789 012", "3,456,789,012", 3456789012.0]
)
def test_parse_digits_spreadsheet_cell_gives_integer(cell):
    assert parse_digits(cell) == 3456789012
