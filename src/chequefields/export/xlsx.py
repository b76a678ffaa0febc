"""Rows as an Excel workbook, in which identifiers such as account numbers stay text."""

import datetime
import io
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from chequefields.export.rows import Columns, Row
from chequefields.export.table import escape_unprintable
from chequefields.export.totals import HEADINGS, Totals

ROWS_PER_SHEET = 1_048_575
"""Excel's limit, minus the heading row."""

_LEADING_COLUMN_WIDTHS = {
    "item": 8,
    "source": 28,
    "verdict": 10,
    "amount": 18,
    "date": 12,
    "name": 28,
    "serial": 9,
    "acno": 20,
    "ifsc": 14,
    "bank": 26,
    "problems": 60,
    "return_codes": 15,
    "holder": 28,
    "micr": 30,
}
"""The columns that come first, with their widths in characters."""
_SUMMARY_COLUMN_WIDTHS = dict(zip(HEADINGS, (36, 10, 22, 18), strict=True))
_MIN_COLUMN_WIDTH = 12
_FILTER_BUTTON_WIDTH = 3
_NUMBER_FORMATS = {
    str: "@",
    datetime.date: r"dd\/mm\/yyyy",
    Decimal: r"[>=10000000]##\,##\,##\,##0.00;[>=100000]##\,##\,##0.00;#,##0.00",  # Lakhs and crores.
}


def write_workbook(
    rows: Iterable[Row], columns: Columns, file: IO[bytes], temporary_directory: Path | None = None
) -> None:
    """Write `rows` to `file`, after a summary sheet if `columns` has verdicts.

    Args:
        rows: The cells of each row.
        columns: The columns to write. Those that a reader needs most are moved to the front.
        file: A binary file.
        temporary_directory: Where the sheets are spooled, in a private subdirectory, so that only the
            compressed workbook is held in memory. With None nothing but `file` is written.

    Raises:
        OSError: If a write fails, as on a full disk.
    """
    # The archive is built in memory, since XlsxWriter leaves it open when a write to it fails.
    archive = io.BytesIO()
    with ExitStack() as stack:
        if temporary_directory is None:
            workbook = Workbook(archive, {"in_memory": True})
        else:
            spool = stack.enter_context(TemporaryDirectory(prefix=".workbook-", dir=temporary_directory))
            workbook = Workbook(archive, {"constant_memory": True, "tmpdir": spool, "use_zip64": True})
            stack.callback(_close_spool_files, workbook)
        _SheetWriter(workbook).write_sheets(rows, columns)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
    file.write(archive.getbuffer())


class _SheetWriter:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._heading_format = workbook.add_format({"bold": True, "bg_color": "#E8EBF0"})
        self._formats = {
            cell_type: workbook.add_format({"num_format": number_format})
            for cell_type, number_format in _NUMBER_FORMATS.items()
        }

    def write_sheets(self, rows: Iterable[Row], columns: Columns) -> None:
        totals, summary_sheet = Totals(), None
        if "verdict" in columns:
            summary_sheet = self._add_sheet("Summary", _SUMMARY_COLUMN_WIDTHS)
        widths = {name: width for name, width in _LEADING_COLUMN_WIDTHS.items() if name in columns}
        for name in columns:
            widths.setdefault(name, max(_MIN_COLUMN_WIDTH, len(name) + _FILTER_BUTTON_WIDTH))
        sheet_count, row_index = 1, 0
        sheet = self._add_sheet("Cheques 1", widths)
        for row in rows:
            if row_index == ROWS_PER_SHEET:
                sheet.autofilter(0, 0, row_index, len(widths) - 1)
                sheet_count, row_index = sheet_count + 1, 0
                sheet = self._add_sheet(f"Cheques {sheet_count}", widths)
            row_index += 1
            self._write_cells(sheet, row_index, map(row.get, widths))
            if summary_sheet:
                totals.add_row(row)
        sheet.autofilter(0, 0, row_index, len(widths) - 1)
        if summary_sheet:
            for line_index, cells in enumerate(totals.iter_lines(), 1):
                self._write_cells(summary_sheet, line_index, cells)

    def _add_sheet(self, name: str, widths: Mapping[str, int]) -> Any:
        sheet = self._workbook.add_worksheet(name)
        sheet.freeze_panes(1, 1)
        for index, (heading, width) in enumerate(widths.items()):
            sheet.set_column(index, index, width)
            sheet.write_string(0, index, heading, self._heading_format)
        return sheet

    def _write_cells(self, sheet: Any, row_index: int, cells: Iterable[object]) -> None:
        for column_index, value in enumerate(cells):
            if isinstance(value, str):  # `write` would make a formula or a link of some text.
                sheet.write_string(row_index, column_index, escape_unprintable(value), self._formats[str])
            elif value is not None:
                sheet.write(row_index, column_index, value, self._formats.get(type(value)))


def _close_spool_files(workbook: Any) -> None:
    """Close the files that a failed write left open. Their finalizers would otherwise print tracebacks."""
    for sheet in workbook.worksheets():
        for spool_file in (sheet.row_data_fh, sheet.fh):
            with suppress(OSError):
                spool_file.close()
