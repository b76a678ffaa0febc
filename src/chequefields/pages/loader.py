"""Opening a source: a path, bytes, a binary file, a PIL image or an array."""

import io
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from chequefields.errors import InputError
from chequefields.geometry import ImageArray
from chequefields.pages.document import Document
from chequefields.pages.limits import DEFAULT_LIMITS, Limits
from chequefields.pages.page_image import PageImage
from chequefields.pages.polarity import is_negative
from chequefields.pages.raster import RasterPage
from chequefields.results import Page

Source = (
    str
    | os.PathLike[str]
    | bytes
    | bytearray
    | memoryview
    | IO[bytes]
    | Image.Image
    | ImageArray
    | Document
    | PageImage
)

_READ_CHUNK_SIZE = 1 << 20


def open_pages(
    source: Source, limits: Limits = DEFAULT_LIMITS, *, password: str | None = None
) -> Iterator[PageImage]:
    """Yield each page of `source`. The content determines the format, never the name.

    Args:
        source: A path, bytes, a binary file, a PIL image or a uint8 RGB array [height, width, 3].
        limits: The size limits.
        password: Opens an encrypted PDF or ZIP.

    Raises:
        InputError: The whole file is unusable. The error of one page is raised when that page is decoded.
    """
    if isinstance(source, PageImage):
        yield source
    else:
        yield from open_document(source, limits, password=password)


def open_document(
    source: Source, limits: Limits = DEFAULT_LIMITS, *, password: str | None = None
) -> Document:
    """As `open_pages`, with the page count and random access."""
    if isinstance(source, Document):
        return source
    image = _convert_array(source, limits) if isinstance(source, np.ndarray) else source
    if isinstance(image, Image.Image):
        return Document.from_opener(lambda: RasterPage(image, limits))
    return Document.from_bytes(read_source(source, limits), limits, password)


def open_page(source: Source, number: int, *, password: str | None = None) -> PageImage:
    """Open the page `number`, from 1, with the default limits."""
    return open_document(source, password=password).open_page(number)


def open_result_page(source: Source, page: Page, password: str | None = None) -> PageImage:
    """Open the image that the results in `page` refer to. A negative is inverted, as it was for them."""
    if isinstance(source, PageImage):
        page_image = source
    else:
        page_image = open_page(source, page.page or 0, password=password)
    if page.cheques and (page_image.width, page_image.height) != (page.width, page.height):
        size = f"{page_image.width} x {page_image.height}"
        raise InputError(f"the image is {size}, but the results are for {page.width} x {page.height}")
    if page.cheques and page_image is not source and is_negative(page_image, page.cheques):
        page_image.invert()
    return page_image


def get_source_name(source: Source) -> str:
    """Return the `source` value of the results: the path, or "-" if there is none."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "-"


def read_source(source: object, limits: Limits) -> bytes:
    """Return the content of a path, bytes or a binary file, reading no further than the size limit."""
    try:
        if isinstance(source, bytes | bytearray | memoryview):
            limits.check_file(len(source))
            return bytes(source)
        if isinstance(source, str | os.PathLike):
            return _read_path(Path(source), limits)
        if hasattr(source, "read") and not isinstance(source, io.TextIOBase):
            chunks: list[bytes] = []
            size = 0
            while chunk := source.read(_READ_CHUNK_SIZE):
                size += len(chunk)
                limits.check_file(size)
                chunks.append(chunk)
            if isinstance(source, io.IOBase) and source.seekable():
                source.seek(-size, io.SEEK_CUR)  # So that `crop` can follow `locate`.
            return b"".join(chunks)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"the file cannot be read: {cause}", "unreadable_file") from error
    expected_types = "a path, bytes, a binary file, a PIL image or an RGB array"
    raise InputError(f"source must be {expected_types}, not {type(source).__name__}")


def _read_path(path: Path, limits: Limits) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # A pipe or a device might never end.
        cause = "a directory, not a file" if stat.S_ISDIR(status.st_mode) else "not a regular file"
        raise InputError(cause, "unreadable_file")
    limits.check_file(status.st_size)
    return path.read_bytes()


def _convert_array(array: ImageArray, limits: Limits) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or not array.size:
        raise InputError(f"an array must be uint8, height x width x 3 (RGB), not {array.dtype} {array.shape}")
    limits.check_page(*array.shape[:2])
    return Image.fromarray(array)
