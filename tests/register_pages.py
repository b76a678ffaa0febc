"""Pages for the register's tests, built without models."""

import datetime
import hashlib
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import fakes
import numpy as np

from chequefields.checks import judge
from chequefields.fields.parsers import split_micr
from chequefields.geometry import CHEQUE_BOX, as_quad, box_to_quad
from chequefields.pages import open_page
from chequefields.register.images import attach_images
from chequefields.results import Cheque, Field, Page

DAY = datetime.date(2026, 3, 10)
AMOUNT = Decimal("125000.50")
ACCOUNT_NUMBER = "003456789012"
_BOXES = fakes.BOXES | {"holder": (150, 70, 197, 76)}
_ATTRIBUTES = {
    "signed": True,
    "cancelled": False,
    "cts": True,
    "legible": True,
    "altered": False,
    "intact": True,
}
_IMAGE_PATH = Path(__file__).parent / "reference" / "images" / "00_scan.jpg"


def format_micr(serial):
    return f"{serial:06} 400002015 123456 10"


def make_field(key, value, scale):
    """A value gives a `read` field, "" an empty one, None no field, and a dict an unsure one."""
    if value is None:
        return None
    field = Field(as_quad(np.multiply(box_to_quad(_BOXES[key]), scale)), 1)
    if isinstance(value, dict):
        return replace(field, state="unsure", **value)
    if value == "":
        return replace(field, state="empty")
    parts = split_micr(value) if key == "micr" else None
    return replace(field, state="read", value=value, guess=value, own_value=value, confidence=1, parts=parts)


def make_page(source="a.jpg", serial=1, on=DAY, purpose="payment", has_image=False, payee=None, **changes):
    """Return a page whose cheque is valid on `DAY`, apart from `changes`. `source` is its content."""
    values = {"date": DAY, "amount": AMOUNT, "words": AMOUNT, "name": "Asha Rao", "holder": "Ravi Nair"}
    values |= {"ifsc": "SBIN0001234", "acno": ACCOUNT_NUMBER, "micr": format_micr(serial)}
    page_image = open_page(_IMAGE_PATH, 1) if has_image else None
    size = (page_image.width, page_image.height) if page_image else CHEQUE_BOX[2:]
    scale = np.divide(size, CHEQUE_BOX[2:])
    fields = {key: make_field(key, changes.pop(key, value), scale) for key, value in values.items()}
    fields["sign"] = replace(make_field("sign", {}, scale), state=None)
    cheque = Cheque(box_to_quad((0, 0, *size)), 1, {}, **_ATTRIBUTES | changes).replace_fields(fields)
    cheques = (judge(cheque, on, purpose, payee=payee),)
    page = Page(source, 1, *map(int, size), "ok", cheques=cheques, model="m", on=on, purpose=purpose)
    page = attach_images(page, page_image) if page_image else replace(page, cheque_images=(b"JPEG bytes",))
    return replace(page, file_digest=hashlib.sha256(ascii(source).encode()).hexdigest())


def record_cheque(register, *arguments, **changes):
    """Record `make_page(*arguments, **changes)`, and return its item."""
    return register.record_page(make_page(*arguments, **changes))[0].item


def correct(register, item, kind, name, value, user="Asha"):
    """Correct the current revision of `item`."""
    return register.correct_item(item.id, register.get_item(item.id).revision, user, kind, name, value)


def get_check(cheque, name):
    return next(check for check in cheque.checks if check.name == name)
