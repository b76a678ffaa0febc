"""A file as a sequence of pages, including ZIP archives and files that were joined end to end."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Self

from chequefields.errors import InputError, LimitError
from chequefields.pages.formats import SUPPORTED_FORMATS, detect_format
from chequefields.pages.limits import Limits
from chequefields.pages.page_image import (
    FileContent,
    PageImage,
    PageOpener,
    UnreadablePageImage,
    create_failing_opener,
)
from chequefields.pages.raster import get_standalone_jpeg_header_size, list_raster_pages

_FILE_BOUNDARIES = {
    "PDF": re.compile(rb"%%EOF[\s\0]*(?=%PDF-\d)"),
    "PNG": re.compile(rb"IEND\xaeB`\x82(?=\x89PNG)"),
    "JPEG": re.compile(rb"\xff\xd9(?=\xff\xd8\xff)"),
}
"""The end of one file, directly followed by the start of another. TIFF has no end marker: see `tiff`."""


@dataclass(frozen=True)
class Document:
    """An open source, whose pages can be opened in any order."""

    _pages: Sequence[tuple[PageOpener, FileContent | None]]

    @classmethod
    def from_opener(cls, opener: PageOpener) -> Self:
        """Return a document of one page that came from no file."""
        return cls([(opener, None)])

    @classmethod
    def from_bytes(cls, data: bytes, limits: Limits, password: str | None) -> Self:
        """Index the pages of a file. Raises `InputError` for an error of the whole file."""
        limits.check_file(len(data))
        if detect_format(data) == "ZIP":
            pages = _list_archive_pages(data, limits, password)
        else:
            pages = _list_file_pages(FileContent(data), limits, password)
        checked_pages = []
        for page in pages:
            checked_pages.append(page)
            limits.check_page_count(len(checked_pages))
        if not checked_pages:
            raise InputError("the file holds no images or PDF pages", "empty_file")
        return cls(checked_pages)

    def __len__(self) -> int:
        return len(self._pages)

    def __iter__(self) -> Iterator[PageImage]:
        return map(self.open_page, range(1, len(self) + 1))

    def open_page(self, number: int) -> PageImage:
        """Open the page `number`, from 1. Among several pages, an error is raised only on decoding."""
        if not 1 <= number <= len(self):
            raise InputError(f"the source has no page {number}")
        opener, file = self._pages[number - 1]
        try:
            page_image = opener()
        except InputError as error:
            if len(self) == 1:
                raise
            page_image = UnreadablePageImage(error)
        page_image.number, page_image.file = number, file
        return page_image


def _list_archive_pages(
    data: bytes, limits: Limits, password: str | None
) -> Iterator[tuple[PageOpener, FileContent]]:
    from chequefields.pages.archive import iter_members

    for name, content in iter_members(data, limits, password):
        if isinstance(content, InputError):
            yield create_failing_opener(content), FileContent(b"", name)
            continue
        file = FileContent(content, name)
        try:
            yield from _list_file_pages(file, limits, password)
        except LimitError:
            raise
        except InputError as error:
            yield create_failing_opener(error), file


def _list_file_pages(
    file: FileContent, limits: Limits, password: str | None
) -> Iterator[tuple[PageOpener, FileContent]]:
    format_name = _get_supported_format(file.data)
    list_pages: Callable[[bytes], Iterable[PageOpener]]
    if format_name == "PDF":
        from chequefields.pages.pdf import list_pdf_pages

        list_pages = partial(list_pdf_pages, limits=limits, password=password)
    elif format_name == "TIFF":
        from chequefields.pages.tiff import list_tiff_pages

        list_pages = partial(list_tiff_pages, limits=limits)
    else:
        list_pages = partial(list_raster_pages, format_name=format_name, limits=limits)
    parts = _split_joined_files(file.data, format_name, limits)
    for part in parts:
        try:
            yield from ((opener, file) for opener in list_pages(part))
        except InputError as error:
            if len(parts) == 1 or isinstance(error, LimitError):
                raise
            yield create_failing_opener(error), file


def _get_supported_format(data: bytes) -> str:
    if not data:
        raise InputError("the file is empty", "empty_file")
    format_name = detect_format(data)
    if format_name == "ZIP":
        raise InputError("a ZIP within a ZIP is not opened", "unsupported_format")
    if format_name not in SUPPORTED_FORMATS:
        cause = f"{format_name} is not a supported format" if format_name else "not a supported kind of file"
        raise InputError(f"{cause}: expected one of {', '.join(SUPPORTED_FORMATS)}", "unsupported_format")
    return format_name


def _split_joined_files(data: bytes, format_name: str, limits: Limits) -> list[bytes]:
    starts = [0]
    boundary = _FILE_BOUNDARIES.get(format_name)
    while boundary and (match := boundary.search(data, starts[-1])):
        if format_name == "JPEG":  # The header may hold thumbnails, which are complete JPEGs too.
            header_size = get_standalone_jpeg_header_size(data, starts[-1])
            match = boundary.search(data, starts[-1] + header_size) if header_size else None
        if not match:
            break
        starts.append(match.end())
        limits.check_page_count(len(starts))
    return [data[start:end] for start, end in pairwise([*starts, len(data)])]
