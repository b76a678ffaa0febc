"""Where a batch's results go. An output is its own record of progress, so there is no other state."""

import os
import shutil
import sys
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby, pairwise
from pathlib import Path
from typing import IO, Protocol

from chequefields.batch.locking import OutputError, lock_output
from chequefields.export.rows import Columns, build_file_rows
from chequefields.export.text_formats import Csv, Format, JsonLines
from chequefields.results import Page
from chequefields.system import create_private_directory, open_private_file, replace_atomically

_ENCODING_ERRORS = "surrogateescape"
"""File names that are not UTF-8 keep their bytes."""


class Output(Protocol):
    """A sequence of entries. An entry is the pages of one input file."""

    @property
    def is_resumable(self) -> bool: ...

    def lock(self) -> AbstractContextManager[None]:
        """Exclude other runs, or raise `OutputError`."""

    def exists(self) -> bool: ...

    def read_first_page(self) -> Page | None:
        """Return the first page of an earlier run, which records its settings."""

    def iter_entries(self) -> Iterator[tuple[list[Page], bool]]:
        """Yield the pages of each entry of an earlier run, and whether they are certainly complete."""

    def open(self, discarded_entries: Collection[int] | None) -> None:
        """Prepare to append, keeping all entries but those at `discarded_entries`; None keeps nothing."""

    def write(self, chunks: Iterable[Sequence[Page]]) -> None:
        """Append one entry, whose pages arrive in consecutive `chunks`."""

    def finish(self) -> None:
        """Complete the output after the last entry."""

    def close(self) -> None: ...


def get_entry_key(page: Page) -> tuple[str, str | None]:
    """Return what the pages of one entry have in common. Two files may have had one name."""
    return page.source, page.fingerprint


class TextOutput:
    """A text file or, without `path`, standard output."""

    def __init__(self, path: Path | None, text_format: Format) -> None:
        self._path = path
        self._format = text_format
        self._entry_ends = array("Q")
        self._file: IO[bytes] | None = None

    @property
    def is_resumable(self) -> bool:
        return self._path is not None and isinstance(self._format, JsonLines | Csv)

    def lock(self) -> AbstractContextManager[None]:
        if self._path is None or (self._path.exists() and not self._path.is_file()):
            return nullcontext()  # A stream, a device or a pipe.
        return lock_output(self._path)

    def exists(self) -> bool:
        return self._path is not None and self._path.is_file()

    def read_first_page(self) -> Page | None:
        return next((page for page, _ in self._iter_pages()), None)

    def iter_entries(self) -> Iterator[tuple[list[Page], bool]]:
        self._entry_ends = array("Q")
        previous_pages = None
        for _, entry in groupby(self._iter_pages(), lambda page_and_end: get_entry_key(page_and_end[0])):
            if previous_pages:
                yield previous_pages, True
            pages, ends = zip(*entry, strict=True)
            previous_pages = list(pages)
            self._entry_ends.append(ends[-1])
        if previous_pages:
            yield previous_pages, False

    def open(self, discarded_entries: Collection[int] | None) -> None:
        if self._path is None:
            self._file = sys.stdout.buffer
        elif discarded_entries is not None and self._entry_ends:
            self._discard_entries(self._path, discarded_entries)
            self._file = open_private_file(self._path, "ab")
            return
        else:
            create_private_directory(self._path.parent)
            self._file = open_private_file(self._path)
        self._write_text(self._format.header)

    def write(self, chunks: Iterable[Sequence[Page]]) -> None:
        for pages in chunks:
            self._write_text(self._format.format_pages(pages))

    def finish(self) -> None:
        if self._file and self.exists():
            os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file and self._path:
            self._file.close()

    def _iter_pages(self) -> Iterator[tuple[Page, int]]:
        """Yield each page in the file with the offset of its end. A truncated last line is left out."""
        text_format = self._format
        if self._path is None or not isinstance(text_format, JsonLines | Csv):
            raise OutputError("a table cannot be resumed: use jsonl, csv or xlsx")
        with self._path.open("rb") as file:
            try:
                if not text_format.prefix.encode().startswith(file.read(len(text_format.prefix))):
                    raise ValueError("unexpected first bytes")
                file.seek(len(text_format.header))
                lines = (line.decode("utf-8", _ENCODING_ERRORS) for line in file if line.endswith(b"\n"))
                for page in text_format.parse_pages(lines):
                    yield page, file.tell()
            except (
                ValueError,
                LookupError,
                TypeError,
                AttributeError,
                ArithmeticError,
                RecursionError,
            ) as error:
                raise OutputError(f"{self._path} is not an output of this command, or was edited") from error

    def _discard_entries(self, path: Path, discarded_entries: Collection[int]) -> None:
        """Also removes a truncated last line."""
        boundaries = array("Q", [len(self._format.header)]) + self._entry_ends
        kept_count = len(self._entry_ends) - len(discarded_entries)
        if all(index >= kept_count for index in discarded_entries):
            os.truncate(path, boundaries[kept_count])
            return
        with replace_atomically(path) as new_file, path.open("rb") as old_file:
            shutil.copymode(path, new_file.name)
            new_file.write(old_file.read(boundaries[0]))
            for index, (start, end) in enumerate(pairwise(boundaries)):
                content = old_file.read(end - start)
                if index not in discarded_entries:
                    new_file.write(content)

    def _write_text(self, text: str) -> None:
        assert self._file is not None
        self._file.write(text.encode("utf-8", _ENCODING_ERRORS))
        self._file.flush()


class WorkbookOutput(TextOutput):
    """An XLSX file. It cannot be appended to, so results go to a JSON Lines journal until the end."""

    def __init__(self, path: Path, columns: Columns) -> None:
        self._workbook_path = path
        self._columns = columns
        self._journal_path = path.with_name(path.name + ".unfinished")
        super().__init__(self._journal_path, JsonLines())

    def exists(self) -> bool:
        return self._journal_path.is_file() or self._workbook_path.exists()

    def read_first_page(self) -> Page | None:
        if not self._journal_path.is_file():
            raise OutputError(
                f"{self._workbook_path} is finished, and a finished workbook cannot be added to"
            )
        return super().read_first_page()

    def finish(self) -> None:
        from chequefields.export.xlsx import write_workbook

        rows = (row for pages, _ in self.iter_entries() for row in build_file_rows(pages))
        with replace_atomically(self._workbook_path) as file:
            write_workbook(rows, self._columns, file, self._workbook_path.parent)
        self.close()
        self._journal_path.unlink()
