"""Pages of TIFF files. Each is opened separately, so that a page that Pillow rejects costs no other."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from PIL import ExifTags, TiffImagePlugin

from chequefields.errors import InputError
from chequefields.pages.limits import Limits
from chequefields.pages.page_image import PageImage, PageOpener, create_failing_opener
from chequefields.pages.raster import JpegPage, RasterPage, open_image, translate_decoder_errors

_Tag = ExifTags.Base
_SIGNATURE = re.compile(rb"II[*+]\0|MM\0[*+]")
_PADDING = re.compile(rb"[\0\s]*")
_MAX_TRAILING_SIGNATURES = 16
_AUXILIARY_SUBFILE_FLAGS = 0b101
"""The bits of NewSubfileType for a reduced-resolution copy and for a transparency mask."""
_REDUCED_SUBFILE_TYPE = 2
_OLD_JPEG_COMPRESSION = 6
_WHITE_IS_ZERO = 0
_UNSUPPORTED_COMPRESSIONS = {9: "JBIG", 34661: "JBIG", 34712: "JPEG 2000", 34715: "JBIG2", 50002: "JPEG XL"}


@dataclass(frozen=True)
class _Directory:
    """What is needed of one image file directory (IFD). Offsets count from the start of its TIFF."""

    offset: int
    width: int
    height: int
    compression: int
    is_auxiliary: bool
    is_white_zero: bool
    data_end: int
    """The end of its strips or tiles; 0 if it has none."""
    jpeg_range: tuple[int, int]
    """The start and the end of an old-style JPEG stream."""


def list_tiff_pages(data: bytes, limits: Limits) -> Iterator[PageOpener]:
    """Yield an opener for each page, of each TIFF if several were joined end to end."""
    start: int | None = 0
    while start is not None:
        directories, size, error = _read_directories(data, start, limits)
        next_start = None if error else _find_next_tiff(data, start + size, limits)
        content = data[start:next_start]
        main_width = max((page.width for page in directories if not page.is_auxiliary), default=0)
        for directory in directories:
            # Some scanners flag real pages as reduced, so a thumbnail must also be smaller.
            if not (directory.is_auxiliary and directory.width < main_width):
                yield partial(_open_page, content, directory, limits)
        if error and start == 0 and not directories:
            raise error
        if error:
            yield create_failing_opener(error)
        start = next_start


class _OffsetStream(io.BytesIO):
    """The bytes of `data` from `start`, without a copy. `end` is the furthest position that was read."""

    def __init__(self, data: bytes, start: int = 0) -> None:
        super().__init__(data)
        self._start = start
        self.end = 0
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        return (
            super().seek(position + self._start if whence == io.SEEK_SET else position, whence) - self._start
        )

    def getbuffer(self) -> memoryview:
        """Pillow calls this for the length. The inherited, writable buffer would copy the whole file."""
        return memoryview(self.getvalue())[self._start :]

    def tell(self) -> int:
        return super().tell() - self._start

    def read(self, size: int | None = -1, /) -> bytes:
        content = super().read(size)
        self.end = max(self.end, self.tell())
        return content


class _PageStream(_OffsetStream):
    """A TIFF whose header points to the directory at `offset`, which makes that page Pillow's first."""

    def __init__(self, data: bytes, offset: int) -> None:
        super().__init__(data)
        byte_order = "<" if data.startswith(b"II") else ">"
        if _is_big_tiff(data):
            self._header = data[:8] + struct.pack(f"{byte_order}Q", offset)
        else:
            self._header = data[:4] + struct.pack(f"{byte_order}L", offset)

    def read(self, size: int | None = -1, /) -> bytes:
        header = self._header[self.tell() :]
        content = super().read(size)
        return header[: len(content)] + content[len(header) :] if header else content


def _is_big_tiff(header: bytes) -> bool:
    return b"+" in header[2:4]


def _read_directories(
    data: bytes, start: int, limits: Limits
) -> tuple[list[_Directory], int, InputError | None]:
    """Return the directories of the TIFF at `start`, its size, and the error that ended the chain early."""
    stream = _OffsetStream(data, start)
    directories: dict[int, _Directory] = {}
    error = None
    try:
        with translate_decoder_errors("TIFF", limits):
            header = stream.read(16)
            header = header if _is_big_tiff(header) else header[:8]
            offset = TiffImagePlugin.ImageFileDirectory_v2(header).next
            while offset and offset not in directories and len(directories) <= 2 * limits.pages:
                tags = TiffImagePlugin.ImageFileDirectory_v2(header)
                stream.seek(offset)
                tags.load(stream)
                directories[offset] = _parse_directory(tags, offset)
                offset = tags.next
    except InputError as caught_error:
        error = caught_error
    limits.check_page_count(len(directories) // 2 + len(directories) % 2)  # Each may have a thumbnail.
    ends = (max(directory.data_end, directory.jpeg_range[1]) for directory in directories.values())
    return list(directories.values()), max(stream.end, *ends, 1), error


def _parse_directory(tags: TiffImagePlugin.ImageFileDirectory_v2, offset: int) -> _Directory:
    if _Tag.ImageWidth not in tags or _Tag.ImageLength not in tags:
        raise ValueError("the header of this page, and any later page, is missing")
    starts = tags.get(_Tag.StripOffsets) or tags.get(_Tag.TileOffsets, ())
    sizes = tags.get(_Tag.StripByteCounts) or tags.get(_Tag.TileByteCounts, [1] * len(starts))
    jpeg_start = int(tags.get(_Tag.JpegIFOffset, 0))
    return _Directory(
        offset=offset,
        width=int(tags[_Tag.ImageWidth]),
        height=int(tags[_Tag.ImageLength]),
        compression=int(tags.get(_Tag.Compression, 1)),
        is_auxiliary=bool(tags.get(_Tag.NewSubfileType, 0) & _AUXILIARY_SUBFILE_FLAGS)
        or tags.get(_Tag.SubfileType) == _REDUCED_SUBFILE_TYPE,
        is_white_zero=tags.get(_Tag.PhotometricInterpretation) == _WHITE_IS_ZERO,
        data_end=max((int(start + size) for start, size in zip(starts, sizes, strict=False)), default=0),
        jpeg_range=(jpeg_start, jpeg_start + int(tags.get(_Tag.JpegIFByteCount, 0))),
    )


def _find_next_tiff(data: bytes, end: int, limits: Limits) -> int | None:
    """Return the start of a TIFF after `end`. Trailing metadata may hold a signature, but has no strips."""
    padding = _PADDING.match(data, end)
    for match in islice(_SIGNATURE.finditer(data, end), _MAX_TRAILING_SIGNATURES):
        if padding and match.start() == padding.end():
            return match.start()
        if any(page.data_end for page in _read_directories(data, match.start(), limits)[0]):
            return match.start()
    return None


def _open_page(data: bytes, directory: _Directory, limits: Limits) -> PageImage:
    limits.check_page(directory.width, directory.height)
    if directory.compression == _OLD_JPEG_COMPRESSION and not directory.data_end:
        # libtiff needs strips, but such a page holds a complete JPEG.
        return JpegPage(data[slice(*directory.jpeg_range)], limits)
    if directory.compression not in TiffImagePlugin.COMPRESSION_INFO:
        name = _UNSUPPORTED_COMPRESSIONS.get(directory.compression, f"number {directory.compression}")
        raise InputError(f"the TIFF page's compression ({name}) is not supported", "unsupported_format")
    if directory.data_end > len(data):
        raise InputError("the TIFF is truncated: this page's data is missing", "damaged_file")
    with translate_decoder_errors("TIFF", limits):
        image = open_image(_PageStream(data, directory.offset), "TIFF", limits)
    page_image = RasterPage(image, limits, "TIFF")
    if directory.is_white_zero and image.mode.startswith(("I", "F")):  # Pillow inverts only up to 8 bits.
        page_image.invert()
    return page_image
