"""Results as a flat table: one row for each cheque, and one for each page or input that has none."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from chequefields.checks import find_distinct_cheques
from chequefields.checks.duplicates import NOT_DUPLICATE, REPEAT_PREFIX, is_repeat
from chequefields.fields.specs import FIELD_SPECS, FIELDS
from chequefields.geometry import box_to_quad
from chequefields.results import Cheque, Field, Page

Row = dict[str, Any]
"""Cell values by column name. A missing key is an empty cell."""
Columns = Mapping[str, type]
"""The type of each column, in output order."""

_EDGES = ("left", "top", "right", "bottom")
_VALUE_TYPES: Columns = {
    key: value_type
    # The released column order, followed by any other field.
    for key in ("date", "amount", "words", "name", "acno", "ifsc", "micr", *FIELD_SPECS)
    if (value_type := FIELD_SPECS[key].value_type)
}
_LOCATION_COLUMNS: Columns = {"source": str, "page": int, "cheque": int, "status": str, "error": str}
_ATTRIBUTE_COLUMNS: Columns = {
    "bank": str,
    "signed": bool,
    "cancelled": bool,
    "altered": bool,
    "intact": bool,
    "account_type": str,
}
_FILE_COLUMNS: Columns = {"member": str, "fingerprint": str}
_SETTING_COLUMNS: Columns = {
    "on": datetime.date,
    "purpose": str,
    "clearing": bool,
    "options": str,
    "model": str,
}
_PAGE_ATTRIBUTES = ("source", "page", "status", "error", "width", "height", *_FILE_COLUMNS, *_SETTING_COLUMNS)
_PLACEHOLDER_QUAD = box_to_quad((0, 0, 0, 0))

LOCATE_COLUMNS: Columns = {
    **_LOCATION_COLUMNS,
    **{"width": int, "height": int, "score": float},
    **{f"{key}_{suffix}": float for key in FIELDS for suffix in (*_EDGES, "score")},
    **_FILE_COLUMNS,
    "model": str,
}
READ_COLUMNS: Columns = {
    **_LOCATION_COLUMNS,
    **{"verdict": str, "problems": str, "return_codes": str, "counted": bool},
    **_VALUE_TYPES,
    "serial": str,
    **_ATTRIBUTE_COLUMNS,
    "quality_issues": str,
    **{
        f"{key}_{suffix}": column_type
        for key, value_type in _VALUE_TYPES.items()
        for suffix, column_type in (("state", str), ("guess", value_type), ("confidence", float))
    },
    **_FILE_COLUMNS,
    **_SETTING_COLUMNS,
}


def build_file_rows(pages: Sequence[Page]) -> Iterator[Row]:
    """Yield the rows of consecutive pages of one file. Of several images of one cheque, one is `counted`."""
    counted_ids = {id(cheque) for cheque in find_counted_cheques(pages)}
    for page in pages:
        page_cells = {name: getattr(page, name) for name in _PAGE_ATTRIBUTES}
        for number, cheque in enumerate(page.cheques, 1):
            cells = _build_reading_cells(cheque) if page.on else _build_box_cells(cheque)
            yield page_cells | cells | {"cheque": number, "counted": id(cheque) in counted_ids}
        if not page.cheques:
            yield page_cells


def find_counted_cheques(pages: Sequence[Page]) -> list[Cheque]:
    """Return each cheque on consecutive pages of one file once. `locate` cannot tell repeats apart."""
    if not pages[0].on:
        return [cheque for page in pages for cheque in page.cheques]
    without_repeats = (
        replace(page, cheques=tuple(cheque for cheque in page.cheques if not is_repeat(cheque)))
        for page in pages
    )
    members = groupby(without_repeats, lambda page: page.member)
    return [cheque for _, member_pages in members for cheque in find_distinct_cheques(member_pages)]


def parse_row(row: Row) -> Page:
    """Rebuild from a row of text what resuming needs: settings, values and the verdict, but no quads."""
    cells = {column: text for column, text in row.items() if text}
    texts: Row = {name: cells.get(name) for name in ("error", "model", "purpose", "options", *_FILE_COLUMNS)}
    return Page(
        row["source"],
        page=int(cells["page"]) if "page" in cells else None,
        width=None,
        height=None,
        status=row["status"],
        cheques=(_parse_cheque_cells(cells),) if "cheque" in cells else (),
        on=datetime.date.fromisoformat(cells["on"]) if "on" in cells else None,
        clearing=cells.get("clearing") == "true",
        **texts,
    )


def _parse_cheque_cells(cells: Row) -> Cheque:
    fields = {
        key: Field(
            _PLACEHOLDER_QUAD,
            score=0,
            state=cells[f"{key}_state"],
            value=FIELD_SPECS[key].deserialize_value(cells.get(key)),
            guess=FIELD_SPECS[key].deserialize_value(cells.get(f"{key}_guess")),
            confidence=float(cells.get(f"{key}_confidence", 0)),
        )
        for key in FIELDS
        if f"{key}_state" in cells
    }
    was_repeat = cells.get("counted") == "false" and REPEAT_PREFIX in cells.get("problems", "")
    checks = (NOT_DUPLICATE.failed(REPEAT_PREFIX),) if was_repeat else ()
    return Cheque(_PLACEHOLDER_QUAD, 0, fields, checks=checks, verdict=cells.get("verdict"))


def _build_box_cells(cheque: Cheque) -> Row:
    serialized = cheque.to_dict()
    row = {"score": serialized["score"]}
    for key, field in serialized["fields"].items():
        if field:
            row |= {f"{key}_{edge}": position for edge, position in zip(_EDGES, field["box"], strict=True)}
            row[f"{key}_score"] = field["score"]
    return row


def _build_reading_cells(cheque: Cheque) -> Row:
    problems = [check for check in cheque.checks if check.outcome != "passed"]
    codes = [str(check.return_code) for check in problems if check.return_code and check.outcome == "failed"]
    row = {name: getattr(cheque, name) for name in ("verdict", *_ATTRIBUTE_COLUMNS)}
    row["problems"] = " ".join(dict.fromkeys(check.reason for check in problems)) or None
    row["return_codes"] = " ".join(codes) or None
    row["quality_issues"] = " ".join(dict.fromkeys(issue.code for issue in cheque.quality_issues)) or None
    for key, field in cheque.iter_fields():
        if field.state:
            row |= {key: field.value, f"{key}_state": field.state, f"{key}_guess": field.guess}
            row[f"{key}_confidence"] = field.confidence and round(float(field.confidence), 4)
            if field.parts and field.state == "read":
                row["serial"] = field.parts.get("serial")
    return row
