"""Rows as CSV, with every digit preserved and with protection against formula injection."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from chequefields.export.rows import Columns, Row
from chequefields.results import format_value

_ESCAPE_PREFIX = "'"
_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def format_csv_header(columns: Columns) -> str:
    return ",".join(columns) + "\r\n"


def format_csv_lines(rows: Iterable[Row], columns: Columns) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_format_cell(row.get(column)) for column in columns] for row in rows)
    return buffer.getvalue()


def unescape_cell(cell: str) -> str:
    """Remove the prefix that stops a spreadsheet from evaluating `cell` as a formula."""
    return cell.removeprefix(_ESCAPE_PREFIX)


def _format_cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    # Text that starts with the prefix is escaped too, so that `unescape_cell` is an exact inverse.
    if isinstance(value, str) and value.lstrip().startswith((*_FORMULA_PREFIXES, _ESCAPE_PREFIX)):
        return _ESCAPE_PREFIX + value
    return format_value(value) or ""
