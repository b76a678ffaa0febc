"""The output formats that are written incrementally. JSON Lines and CSV can be parsed again to resume."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from chequefields.export.csv_text import format_csv_header, format_csv_lines, unescape_cell
from chequefields.export.rows import Columns, build_file_rows, parse_row
from chequefields.export.table import format_page
from chequefields.results import Page


class Table:
    header = ""

    def format_pages(self, pages: Sequence[Page]) -> str:
        return "".join(map(format_page, pages))


class JsonLines:
    header = ""
    prefix = '{"source": '
    """The start of every output in this format."""

    def format_pages(self, pages: Sequence[Page]) -> str:
        return "".join(page.to_json() + "\n" for page in pages)

    def parse_pages(self, lines: Iterable[str]) -> Iterator[Page]:
        return map(Page.from_json, lines)


@dataclass(frozen=True)
class Csv:
    columns: Columns

    @property
    def header(self) -> str:
        return format_csv_header(self.columns)

    prefix = header

    def format_pages(self, pages: Sequence[Page]) -> str:
        return format_csv_lines(build_file_rows(pages), self.columns)

    def parse_pages(self, lines: Iterable[str]) -> Iterator[Page]:
        """Yield a page for each row after the header. A last row that is truncated in quotes is skipped."""
        lines = iter(lines)
        try:
            for cells in csv.reader(lines, strict=True):
                yield parse_row(dict(zip(self.columns, map(unescape_cell, cells), strict=True)))
        except csv.Error as error:
            if next(lines, None) is not None:
                raise ValueError(error) from error


Format = Table | JsonLines | Csv
