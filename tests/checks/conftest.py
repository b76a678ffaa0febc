import datetime
from dataclasses import replace
from decimal import Decimal

import pytest

from chequefields.checks import judge
from chequefields.fields.parsers import split_micr
from chequefields.geometry import box_to_quad
from chequefields.results import Cheque, Field, Page

DAY = datetime.date(2026, 3, 10)
VALID_VALUES = {
    "date": DAY,
    "amount": Decimal("125000.50"),
    "words": Decimal("125000.50"),
    "ifsc": "SBIN0001234",
    "acno": "003456789012",
    "name": "Asha Rao",
    "micr": "000123 400002015 123456 10",
}
QUAD = box_to_quad((10, 10, 50, 20))


def make_field(key, value):
    """A value gives a `read` field, "" an empty one, None no field, and a dict an unsure one."""
    if value is None:
        return None
    if isinstance(value, dict):
        return Field(QUAD, 1, "unsure", **value)
    if value == "":
        return Field(QUAD, 1, "empty")
    parts = split_micr(value) if key == "micr" else None
    return Field(QUAD, 1, "read", value, value, 0.999, own_value=value, parts=parts)


@pytest.fixture(scope="session")
def make_cheque():
    """Builds a cheque that is valid on 10 March 2026, apart from the given fields and attributes."""

    def build(**changes):
        fields = {key: make_field(key, changes.pop(key, value)) for key, value in VALID_VALUES.items()}
        holder = changes.pop("holder", None)
        cheque = Cheque(
            box_to_quad((0, 0, 202, 92)),
            1,
            fields | {"sign": Field(QUAD, 1)},
            holder if isinstance(holder, Field) else make_field("holder", holder),
            signed=True,
            cancelled=False,
            cts=True,
            legible=True,
            altered=False,
            intact=True,
        )
        return replace(cheque, **changes)

    return build


@pytest.fixture(scope="session")
def make_page():
    def build(*cheques, source="a.tif", page=1, purpose="payment"):
        judged = tuple(judge(cheque, DAY, purpose) for cheque in cheques)
        return Page(source, page, 202, 92, "ok" if cheques else "no_cheque", None, judged, "m", DAY, purpose)

    return build
