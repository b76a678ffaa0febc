"""The non-empty cells of a CSV or XLSX file, as sparse rows."""

import csv
import io
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chequefields.errors import InputError

_DELIMITERS = ",;\t|"
_TEXT_FORMULA = re.compile(r'="(.*)"')
_INVISIBLE_CHARACTERS = re.compile("[\u200b-\u200f\u202a-\u202e\u2060\ufeff]")

Cells = dict[int, object]
"""The non-empty cells of a row, by column index."""


@dataclass(frozen=True)
class Row:
    number: int
    """From 1; in a CSV file, the line on which the row starts."""
    cells: Cells
    is_delimited: bool = False
    """Whether it is from a CSV file, where an unquoted delimiter shifts the cells."""
    is_struck_out: bool = False


@dataclass(frozen=True)
class Table:
    """A CSV file or one sheet of a workbook."""

    rows: Iterable[Row]
    sheet_name: str | None = None
    is_hidden: bool = False


def read_tables(path: Path, score_header: Callable[[Cells], int]) -> list[Table]:
    """Read a workbook's sheets, or a UTF-8 CSV file as one table.

    Args:
        path: An .xlsx or .xlsm workbook; any other file is read as CSV.
        score_header: Counts a row's known headings. The delimiter that gives the highest count is used.

    Raises:
        InputError: If the file cannot be read. Iterating over a CSV table raises it for faulty quoting.
    """
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _read_workbook(path)
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: not a UTF-8 CSV file; save it with the encoding CSV UTF-8, or as XLSX"
        ) from None
    return [Table(_iter_csv_rows(path, text, _select_delimiter(text, score_header)))]


def _select_delimiter(text: str, score_header: Callable[[Cells], int]) -> str:
    lines = text.split("\n", 100)[:100]

    def score_delimiter(delimiter: str) -> int:
        return max(score_header(_clean_cells(enumerate(line.split(delimiter)))) for line in lines)

    return max(_DELIMITERS, key=score_delimiter)


def _iter_csv_rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    # A quoted cell may span lines, but one with a line of delimited numbers has swallowed a row.
    swallowed_row = re.compile(rf"\n.*?\d{{9}}|\n(?:.*?{re.escape(delimiter)}\s*\d){{2}}")
    line_number = 1
    try:
        for values in reader:
            if any(delimiter in value and swallowed_row.search(value) for value in values):
                raise csv.Error
            yield Row(line_number, _clean_cells(enumerate(values)), is_delimited=True)
            line_number = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}, row {line_number}: a quotation mark is not closed at the end of its cell"
        ) from None


def _read_workbook(path: Path) -> list[Table]:
    import openpyxl  # Slow to import, and seldom needed.

    content = io.BytesIO(path.read_bytes())
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions that are not read.
            sheets = openpyxl.load_workbook(content, data_only=True).worksheets
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise InputError(f"{path}: not a readable XLSX workbook ({error})") from None
    return [Table(_iter_sheet_rows(sheet), sheet.title, sheet.sheet_state != "visible") for sheet in sheets]


def _iter_sheet_rows(sheet: Any) -> Iterator[Row]:
    values: defaultdict[int, Cells] = defaultdict(dict)
    struck_rows = set()
    # openpyxl's public iterators create every cell up to the last formatted one, even in row 1,048,576.
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            values[row][column - 1] = cell.value
            if cell.has_style and cell.font.strike:
                struck_rows.add(row)
    # A cell that is merged downwards applies to each row that it spans.
    for merged in sheet.merged_cells.ranges:
        if (value := values.get(merged.min_row, {}).get(merged.min_col - 1)) is not None:
            for row in range(merged.min_row + 1, merged.max_row + 1):
                if row in values:
                    values[row][merged.min_col - 1] = value
    for row in sorted(values):
        yield Row(row, _clean_cells(values[row].items()), is_struck_out=row in struck_rows)


def _clean_cells(values: Iterable[tuple[int, object]]) -> Cells:
    """Strip text, unwrap `="000123"`, and drop the cells that are then empty."""
    cells: Cells = {}
    for index, value in values:
        if isinstance(value, str):
            text = _INVISIBLE_CHARACTERS.sub("", unicodedata.normalize("NFKC", value)).strip()
            value = match[1] if (match := _TEXT_FORMULA.fullmatch(text)) else text
        if value != "":
            cells[index] = value
    return cells
