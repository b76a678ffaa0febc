"""Items as JSON Lines, CSV or a workbook, with the keys and columns of `read` and the register's own."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import IO, Literal

from chequefields.export.csv_text import format_csv_header, format_csv_lines
from chequefields.export.rows import READ_COLUMNS, Columns, Row, build_file_rows
from chequefields.export.table import format_page
from chequefields.register.items import Item
from chequefields.register.queries import ItemFilter
from chequefields.register.store import Register
from chequefields.results import Page

ExportFormat = Literal["table", "jsonl", "csv", "xlsx"]
COLUMNS: Columns = {
    **READ_COLUMNS,
    **{"item": int, "item_status": str, "recorded_at": str, "confirmed": str, "reviewers": str},
}


def iter_export_entries(register: Register, item_filter: ItemFilter) -> Iterator[tuple[Item, Page]]:
    """Yield each matching item with its current result. Removed items match only their own queue."""
    for item in register.iter_items(item_filter):
        if item.status != "removed" or item_filter.queue == "removed":
            yield item, item.page


def write_export(
    entries: Iterable[tuple[Item, Page]],
    export_format: ExportFormat,
    file: IO[bytes],
    temporary_directory: Path | None = None,
) -> None:
    """Write each item's page to `file`. See `write_workbook` for `temporary_directory`."""
    if export_format == "xlsx":
        from chequefields.export.xlsx import write_workbook  # XlsxWriter is slow to import.

        write_workbook((_build_row(*entry) for entry in entries), COLUMNS, file, temporary_directory)
        return
    if export_format == "csv":
        file.write(format_csv_header(COLUMNS).encode())
    for item, page in entries:
        file.write(_format_entry(item, page, export_format).encode(errors="surrogateescape"))


def _format_entry(item: Item, page: Page, export_format: ExportFormat) -> str:
    if export_format == "csv":
        return format_csv_lines([_build_row(item, page)], COLUMNS)
    if export_format == "table":
        return f"item {item.id}: {format_page(page)}"
    corrections = [asdict(entry) | {"time": entry.time.isoformat()} for entry in item.corrections]
    return json.dumps(page.to_dict() | _get_item_cells(item) | {"corrections": corrections}) + "\n"


def _build_row(item: Item, page: Page) -> Row:
    (row,) = build_file_rows([page])
    answers = [c for c in item.effective_corrections if c.kind in ("field", "attribute", "check")]
    return {
        **row,
        **_get_item_cells(item),
        "cheque": item.cheque_number,
        "confirmed": " ".join(sorted({answer.name for answer in answers})) or None,
        "reviewers": ", ".join(dict.fromkeys(answer.user for answer in answers)) or None,
    }


def _get_item_cells(item: Item) -> Row:
    return {"item": item.id, "item_status": item.status, "recorded_at": item.recorded_at.isoformat()}
