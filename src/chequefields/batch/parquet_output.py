"""A batch's results as a directory of Parquet files."""

import datetime
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from decimal import Decimal
from itertools import compress, groupby
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from chequefields.batch.locking import OutputError, lock_output
from chequefields.batch.object_storage import StorageDirectory
from chequefields.batch.outputs import get_entry_key
from chequefields.export.rows import Columns, Row, build_file_rows
from chequefields.results import Page

ROWS_PER_PART = 2000
_JSON_COLUMN = "json"
_ARROW_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    datetime.date: pa.date32(),
    Decimal: pa.decimal128(38, 2),
}


class ParquetOutput:
    """An `Output` of numbered parts. Each holds complete entries and is written atomically."""

    def __init__(self, directory: StorageDirectory, columns: Columns) -> None:
        self._directory = directory
        fields = [(name, _ARROW_TYPES[value_type]) for name, value_type in columns.items()]
        self._schema = pa.schema([*fields, (_JSON_COLUMN, pa.string())])
        self._pending_rows: list[Row] = []
        self._entry_counts: dict[int, int] = {}
        self._next_part_index = 0

    @property
    def is_resumable(self) -> bool:
        return True

    def lock(self) -> AbstractContextManager[None]:
        """Lock a local directory. PyArrow has no conditional write with which to lock object storage."""
        return lock_output(Path(self._directory.path)) if self._directory.is_local else nullcontext()

    def exists(self) -> bool:
        return bool(self._list_part_indices())

    def read_first_page(self) -> Page | None:
        return next((pages[0] for pages, _ in self.iter_entries()), None)

    def iter_entries(self) -> Iterator[tuple[list[Page], bool]]:
        for part_index in self._list_part_indices():
            entries = self._read_entries(part_index)
            self._entry_counts[part_index] = len(entries)
            yield from ((pages, True) for pages in entries)

    def open(self, discarded_entries: Collection[int] | None) -> None:
        self._directory.create()
        if discarded_entries is None:
            for part_index in self._list_part_indices():
                self._directory.filesystem.delete_file(self._get_part_path(part_index))
            return
        first_entry_index = 0
        for part_index, entry_count in self._entry_counts.items():
            is_kept = [first_entry_index + offset not in discarded_entries for offset in range(entry_count)]
            if not all(is_kept):
                kept_entries = compress(self._read_entries(part_index), is_kept)
                self._write_part(part_index, [row for pages in kept_entries for row in _build_rows(pages)])
            first_entry_index += entry_count
            self._next_part_index = part_index + 1

    def write(self, chunks: Iterable[Sequence[Page]]) -> None:
        self._pending_rows += _build_rows([page for pages in chunks for page in pages])
        if len(self._pending_rows) >= ROWS_PER_PART:
            self.finish()

    def finish(self) -> None:
        if self._pending_rows:
            self._write_part(self._next_part_index, self._pending_rows)
            self._next_part_index += 1
            self._pending_rows = []

    def close(self) -> None:
        self._pending_rows = []

    def _get_part_path(self, part_index: int) -> str:
        return self._directory.join_path(f"part-{part_index:06}.parquet")

    def _list_part_indices(self) -> list[int]:
        pattern = re.escape(self._directory.join_path("")) + r"part-(\d{6})\.parquet"
        matches = (re.fullmatch(pattern, path) for path in self._directory.list_files())
        return sorted(int(match[1]) for match in matches if match)

    def _read_entries(self, part_index: int) -> list[list[Page]]:
        path = self._get_part_path(part_index)
        try:
            table = parquet.read_table(path, columns=[_JSON_COLUMN], filesystem=self._directory.filesystem)
        except pa.ArrowInvalid:
            raise OutputError(f"cannot resume: {path} is damaged, or is not an output of cluster") from None
        pages = map(Page.from_json, table[_JSON_COLUMN].drop_null().to_pylist())
        return [list(entry) for _, entry in groupby(pages, get_entry_key)]

    def _write_part(self, part_index: int, rows: list[Row]) -> None:
        buffer = io.BytesIO()
        parquet.write_table(pa.Table.from_pylist(rows, self._schema), buffer)
        self._directory.write_file(self._get_part_path(part_index), buffer.getvalue())


def _build_rows(pages: Sequence[Page]) -> list[Row]:
    """Return the rows of one file. Each page's JSON line is on that page's first row."""
    json_lines = {page.page: page.to_json() for page in pages}
    return [row | {_JSON_COLUMN: json_lines.pop(row["page"], None)} for row in build_file_rows(pages)]
