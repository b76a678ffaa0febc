"""Pages of PDFs, rendered by PDFium."""

import math
import re
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
import simplejpeg

from chequefields.errors import InputError
from chequefields.geometry import ImageArray
from chequefields.pages.limits import Limits
from chequefields.pages.page_image import PageImage, PageOpener
from chequefields.pages.raster import is_jpeg_data_lost
from chequefields.system import limit_memory_growth

_PIXELS_PER_POINT = 300 / 72
_A3_LONG_SIDE = 4961
"""Pixels at 300 dpi."""
_MIN_SCAN_LONG_SIDE = 2000
"""Pixels. A scan that 300 dpi would reduce below this is rendered at its own resolution."""
_MIN_SCAN_FRACTION = 0.2
"""Of the page's length. A smaller image is a logo, since no cheque that small is detected."""
_MAX_FORM_DEPTH = 64
_END_MARKER = b"%%EOF"
_JPEG_END_MARKER = b"\xff\xd9"
"""Some PDF writers omit it, which loses no pixels."""
_PDF_SYNTAX = re.compile(rb"\d \d+ obj\b|endstream|endobj")
_BASE_MEMORY = 400_000_000
_MEMORY_PER_PIXEL = 20
"""Bytes. OpenJPEG, the most demanding decoder, holds 4 for each sample."""
_MIN_COMPLETE_FRACTION = 0.99
"""Some writers omit the last row of an image."""
_MAX_TRAILING_BYTES = 8
_LOCK = threading.RLock()
"""PDFium is not thread-safe, even across documents."""


def list_pdf_pages(data: bytes, limits: Limits, password: str | None) -> list[PageOpener]:
    """Return an opener for each page."""
    end = data.rfind(_END_MARKER)
    # PDFium would rebuild a truncated file, or fall back on an earlier revision, and draw what is left.
    if end < 0 or _PDF_SYNTAX.search(data, end):
        raise InputError("the PDF is truncated: its end marker is missing", "damaged_file")
    document = _PdfDocument(data, password)
    limits.check_page_count(document.page_count)
    return [partial(_PdfPage, document, index, limits) for index in range(document.page_count)]


class _PdfDocument:
    """Stays open for as long as any of its pages or openers is referenced."""

    def __init__(self, data: bytes, password: str | None) -> None:
        self._base_memory = _BASE_MEMORY + 2 * len(data)
        with _LOCK, limit_memory_growth(self._base_memory):
            self._pdf = _load_document(data, password)
            weakref.finalize(self, _close_document, self._pdf)
            with _translate_pdfium_errors():
                self._pdf.init_forms()
            self.page_count = len(self._pdf)

    @contextmanager
    def load_page(self, index: int, pixel_count: int = 0) -> Iterator[pdfium.PdfPage]:
        """Load a page on which `pixel_count` pixels will be decoded. Nested forms can expand without end."""
        with (
            _LOCK,
            limit_memory_growth(self._base_memory + _MEMORY_PER_PIXEL * pixel_count),
            _translate_pdfium_errors(),
            closing(self._pdf[index]) as page,
        ):
            yield page


class _PdfPage(PageImage):
    def __init__(self, document: _PdfDocument, index: int, limits: Limits) -> None:
        self._document = document
        self._index = index
        self._limits = limits
        self._are_images_verified = False
        with document.load_page(index) as page:
            images = _list_images(page)
            self._image_sizes = [image.get_px_size() for image in images]
            scale = _choose_scale(max(page.get_size()), images)
            width, height = (max(1, round(side * scale)) for side in page.get_size())
        super().__init__(width, height)

    def _decode_rgb(self) -> ImageArray:
        return self._render(self.width, self.height, pdfium_c.FPDFBitmap_BGR)

    def _decode_gray(self, long_side: int) -> ImageArray:
        full_long_side = max(self.width, self.height)
        width, height = (math.ceil(side * long_side / full_long_side) for side in (self.width, self.height))
        return self._render(width, height, pdfium_c.FPDFBitmap_Gray).reshape(height, width)

    def _render(self, width: int, height: int, bitmap_format: int) -> ImageArray:
        sizes = [(self.width, self.height), *self._image_sizes]
        for size in sizes:
            self._limits.check_page(*size)
        flags = pdfium_c.FPDF_ANNOT
        if bitmap_format == pdfium_c.FPDFBitmap_BGR:
            flags |= pdfium_c.FPDF_REVERSE_BYTE_ORDER
        pixel_count = min(sum(map(math.prod, sizes)), 2 * self._limits.pixels)
        with (
            self._document.load_page(self._index, pixel_count) as page,
            closing(pdfium.PdfBitmap.new_native(width, height, bitmap_format)) as bitmap,
        ):
            if not self._are_images_verified:
                for image in _list_images(page):
                    _verify_image(image)
                self._are_images_verified = True
            # Python owns the buffer, so the array outlives the bitmap.
            pixels: ImageArray = np.asarray(bitmap.to_numpy())
            pixels.fill(255)
            pdfium_c.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, flags)
            if page.formenv:  # Filled form fields are drawn separately.
                pdfium_c.FPDF_FFLDraw(page.formenv, bitmap, page, 0, 0, width, height, 0, flags)
        return pixels


def _list_images(page: pdfium.PdfPage) -> list[pdfium.PdfImage]:
    return list(page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE], _MAX_FORM_DEPTH))


def _choose_scale(page_long_side: float, images: list[pdfium.PdfImage]) -> float:
    """Return the pixels per point of a page that is `page_long_side` points long."""
    scale = _PIXELS_PER_POINT
    if not images:
        return scale
    for image in images:
        matrix, container = image.get_matrix(), image.container
        while container is not None:
            matrix, container = matrix.multiply(container.get_matrix()), container.container
        drawn_long_side = max(math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d))
        if _MIN_SCAN_FRACTION * page_long_side <= drawn_long_side < _MIN_SCAN_LONG_SIDE / _PIXELS_PER_POINT:
            image_scale = max(image.get_px_size()) / drawn_long_side
            if image_scale > 1.01 * scale:  # Sizes in points are rounded.
                scale = image_scale
    # A photo wrapped at 72 dpi declares a page over a metre long, without holding more detail.
    max_long_side: int = max(_A3_LONG_SIDE, *(max(image.get_px_size()) for image in images))
    return min(scale, max_long_side / page_long_side)


def _verify_image(image: pdfium.PdfImage) -> None:
    """Raise `InputError` if the image does not decode in full. PDFium would silently leave it blank."""
    metadata, filters = image.get_metadata(), image.get_filters()
    if not (metadata.width and metadata.height):
        return
    cause = None
    if not metadata.bits_per_pixel:
        cause = "is damaged, or has an unsupported encoding"
    elif "DCTDecode" in filters or "DCT" in filters:
        is_complete = _is_jpeg_complete(bytes(image.get_data(decode_simple=True)))
        cause = None if is_complete else "is truncated or damaged"
    elif set(filters) <= set(image.SIMPLE_FILTERS):
        size = pdfium_c.FPDFImageObj_GetImageDataDecoded(image, None, 0)
        # If a filter fails at once, PDFium takes the encoded bytes for the pixels.
        is_undecoded = filters and size == pdfium_c.FPDFImageObj_GetImageDataRaw(image, None, 0)
        cause = (
            None
            if _is_complete_size(size, metadata, allow_excess=not is_undecoded)
            else "is truncated or damaged"
        )
    elif "JBIG2Decode" in filters:
        try:
            image.get_bitmap().close()
        except pdfium.PdfiumError:
            cause = "is damaged"
    if cause:
        raise InputError(f"an image on the PDF page {cause} ({' '.join(filters) or 'raw'})", "damaged_file")


def _is_jpeg_complete(jpeg: bytes) -> bool:
    try:
        simplejpeg.decode_jpeg(jpeg + _JPEG_END_MARKER, "GRAY", min_width=1, min_height=1)
    except ValueError as error:
        return not is_jpeg_data_lost(error)
    return True


def _is_complete_size(size: int, metadata: pdfium_c.FPDF_IMAGEOBJ_METADATA, allow_excess: bool) -> bool:
    """Return whether `size` bytes fill the image. PDFium reports its bit depth rounded up to 1, 8 or 24."""
    complete_sizes = [
        metadata.height * math.ceil(metadata.width * bit_depth / 8)
        for bit_depth in range(1, metadata.bits_per_pixel + 1)
    ]
    if allow_excess and size >= _MIN_COMPLETE_FRACTION * complete_sizes[-1]:
        return True
    return any(0 <= size - complete_size <= _MAX_TRAILING_BYTES for complete_size in complete_sizes)


def _load_document(data: bytes, password: str | None) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)  # A file with only an owner password opens without one.
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium_c.FPDF_ERR_SECURITY:
            message = "the PDF is encrypted with a certificate or another unsupported scheme"
            raise InputError(message, "unsupported_format") from error
        if error.err_code != pdfium_c.FPDF_ERR_PASSWORD:
            raise InputError("the PDF is damaged, or has no pages", "damaged_file") from error
    if not password:
        raise InputError("the PDF is encrypted and needs a password", "password_required")
    try:
        return pdfium.PdfDocument(data, password)
    except pdfium.PdfiumError, UnicodeError:
        raise InputError("the PDF is encrypted, and the password is wrong", "wrong_password") from None


def _close_document(pdf: pdfium.PdfDocument) -> None:
    with _LOCK:
        pdf.close()


@contextmanager
def _translate_pdfium_errors() -> Iterator[None]:
    try:
        yield
    except (pdfium.PdfiumError, UnicodeDecodeError) as error:
        raise InputError("the PDF is damaged: the page cannot be loaded", "damaged_file") from error
