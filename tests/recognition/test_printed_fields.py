"""The bundled recognizer on computer-printed fields, drawn onto a blank generated cheque."""

import datetime
from decimal import Decimal
from itertools import count

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import chequefields
from chequefields.geometry import CHEQUE_WIDTH, compute_bounding_box
from chequefields.synthesis import generate


@pytest.fixture(scope="module")
def blank_cheque():
    for generated in map(generate, count()):
        (label,) = generated.cheques
        if label.extra["cts"] and not label.cancelled and label.fields["words"].value == "":
            fields = read_fields(generated.image)
            if all(fields[key].state == "empty" for key in ("date", "amount", "words")):
                return generated


def read_fields(image):
    return chequefields.read(np.asarray(image))[0].cheques[0].fields


def print_fields(generated, **texts):
    """Each text is (string, x, baseline), in millimetres from the top left of its field's box."""
    image = Image.fromarray(generated.image)
    scale = image.width / CHEQUE_WIDTH
    font = ImageFont.load_default(4 * scale)
    for key, (text, x, y) in texts.items():
        left, top, _, _ = compute_bounding_box(generated.cheques[0].fields[key].quad)
        ImageDraw.Draw(image).text((left + x * scale, top + y * scale), text, "black", font, anchor="ls")
    return image


@pytest.mark.parametrize(
    ("digits", "words", "expected"),
    [
        ("4,200.38", "Four Thousand Two Hundred and 38/100", "4200.38"),
        ("900.05", "INR Nine Hundred and 05/100 Only", "900.05"),
        ("4,200.00", "Indian Rupees Four Thousand Two Hundred and Zero Paise", "4200"),
        ("4,200.00", "Four Thousand Two Hundred and 38/100", None),
    ],
)
def test_read_accounting_amount(blank_cheque, digits, words, expected):
    fields = read_fields(print_fields(blank_cheque, amount=(digits, 16, 8), words=(words, 35, 5.5)))
    assert fields["amount"].own_value == Decimal(digits.replace(",", ""))
    assert fields["amount"].value == (expected and Decimal(expected))


@pytest.mark.parametrize("baseline", [4, 3, 2, 1])
def test_read_date_printed_above_its_cells(blank_cheque, baseline):
    left, _, right, _ = compute_bounding_box(blank_cheque.cheques[0].fields["date"].quad)
    x = (right - left) * CHEQUE_WIDTH / blank_cheque.image.shape[1] - 40
    date = read_fields(print_fields(blank_cheque, date=("1   7   0   3   2   0   2   6", x, baseline)))[
        "date"
    ]
    assert date.state != "empty"
    assert date.value in (None, datetime.date(2026, 3, 17))
