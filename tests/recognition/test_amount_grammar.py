import datetime
from decimal import Decimal
from itertools import pairwise

import pytest

from chequefields.fields import parsers
from chequefields.recognition.amount_grammar import get_next_tokens, parse_tokens
from chequefields.synthesis.content import values
from chequefields.synthesis.rng import RandomGenerator


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("rupees one lakh twenty five thousand only", "125000"),
        ("fourty two lacs and twenty rupees only", "4200020"),
        ("hundred ten crores", "1100000000"),
        ("twelve hundred fifty", "1250"),
        ("one thousand two hundred crore five lakh", "12000500000"),
        ("two million three hundred thousand", "2300000"),
        ("five hundred and paise fifty only", "500.50"),
        ("five hundred and ten rupees and five paise", "510.05"),
        ("inr twelve thousand five hundred only", "12500"),
        ("indianrupees five hundred and zero paise only", "500"),
        ("five hundred and 75100 only", "500.75"),
        ("rs five hundred and 05 paise", "500.05"),
        ("five hundred rupees and 00100", "500"),
        ("five hundred and 75", None),
        ("five hundred and zero", None),
        ("75100", None),
        ("five hundred fifty paise", None),
        ("two lakh fifty lakhs", None),
        ("one fifty lakhs", None),
        ("twenty eleven", None),
        ("five thousand and", None),
        ("rupees only", None),
    ],
)
def test_parse_tokens(words, value):
    assert parse_tokens(words.split()) == (value and Decimal(value))


@pytest.mark.parametrize("seed", range(5))
def test_parsers_invert_the_generator(seed):
    rng = RandomGenerator(seed)
    for _ in range(200):
        amount = values.sample_amount(rng)
        words = values.format_amount_words(amount, rng).text.lower().replace("-", " ").split()
        assert parse_tokens(words) == amount
        assert all(word in get_next_tokens(previous) for previous, word in pairwise([None, *words]))
        assert (
            parsers.parse_amount(values.format_amount_digits(amount, rng, rng.sample_bernoulli(0.5)).text)
            == amount
        )
        micr = values.sample_micr_line(rng)
        assert parsers.parse_micr(micr.text) == micr.value
        date = values.sample_date(rng, rng.sample_bernoulli(0.5))
        expected = [datetime.date.fromisoformat(date.value)] if date.value else [date.text, None]
        assert parsers.parse_date(date.text.upper()) in expected


@pytest.mark.parametrize("text", ["31022024", "29022023", "00012024", "1/13/24", "01017016"])
def test_parse_date_returns_impossible_date_as_text(text):
    assert parsers.parse_date(text) == text


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parsers.parse_date, "1012024"),
        (parsers.parse_amount, "0500"),
        (parsers.parse_amount, "500.505"),
        (parsers.parse_account_number, "12345678"),
        (parsers.parse_printed_ifsc, "ABCD1000123"),
        (parsers.parse_micr, "⑈12345⑈400002015⑆10"),
    ],
)
def test_parsers_reject_malformed_text(parse, text):
    assert parse(text) is None
