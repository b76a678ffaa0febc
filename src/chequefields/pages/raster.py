"""Pages of image files, decoded by Pillow and simplejpeg."""

import copy
import importlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import simplejpeg
from PIL import ExifTags, Image

from chequefields.errors import InputError
from chequefields.geometry import ImageArray
from chequefields.pages.limits import DEFAULT_LIMITS, Limits
from chequefields.pages.page_image import PageImage, PageOpener
from chequefields.pages.pixels import (
    TRANSPOSING_ORIENTATIONS,
    ColorMode,
    apply_orientation,
    convert_to_uint8,
    get_pixel_aspect,
    resample_to_square_pixels,
)

_IMAGE_CLASSES = {
    "JPEG": "PIL.JpegImagePlugin.JpegImageFile",
    "PNG": "PIL.PngImagePlugin.PngImageFile",
    "TIFF": "PIL.TiffImagePlugin.TiffImageFile",
    "WebP": "PIL.WebPImagePlugin.WebPImageFile",
    "BMP": "PIL.BmpImagePlugin.BmpImageFile",
    "GIF": "PIL.GifImagePlugin.GifImageFile",
    "AVIF": "PIL.AvifImagePlugin.AvifImageFile",
    "HEIC": "pillow_heif.HeifImageFile",
    "JPEG 2000": "PIL.Jpeg2KImagePlugin.Jpeg2KImageFile",
    "PNM": "PIL.PpmImagePlugin.PpmImageFile",
}
"""Instantiated directly, because `Image.open` discards the reason why a header was rejected."""
_UNSUPPORTED_FEATURE = re.compile(
    r"cannot handle|unsupported|not (yet )?supported|unknown (pixel|data)", re.IGNORECASE
)
_LOST_JPEG_DATA = re.compile(r"premature end|bad huffman|bad arithmetic|instead of rst", re.IGNORECASE)
_EMBEDDED_IMAGE_MARKERS = re.compile(rb"\xff\xe2..MPF\0|ns\.google\.com/photos|hdr-gain-map", re.DOTALL)
_JPEG_REDUCTIONS = (8, 4, 2, 1)


def list_raster_pages(data: bytes, format_name: str, limits: Limits) -> list[PageOpener]:
    """Return an opener for each frame of an image file."""
    if format_name == "JPEG":
        return [partial(JpegPage, data, limits)]
    with translate_decoder_errors(format_name, limits):
        image = open_image(io.BytesIO(data), format_name, limits)
        frame_count: int = getattr(image, "n_frames", 1)
    limits.check_page_count(frame_count)
    if frame_count == 1:  # Opened anew, so that the pixels are freed with the page.
        return [partial(_open_single_frame, data, format_name, limits)]
    return [partial(_open_frame, image, index, format_name, limits) for index in range(frame_count)]


def get_standalone_jpeg_header_size(data: bytes, start: int) -> int | None:
    """Return the header size of the JPEG at `start`, or None if no separate file can follow it.

    That is so if the header is damaged, or declares appended previews, depth maps or gain maps.
    """
    stream = io.BytesIO(data)
    stream.seek(start)
    try:
        with translate_decoder_errors("JPEG", DEFAULT_LIMITS):
            open_image(stream, "JPEG", DEFAULT_LIMITS)
    except InputError:
        return None
    return None if _EMBEDDED_IMAGE_MARKERS.search(data, start, stream.tell()) else stream.tell() - start


def is_jpeg_data_lost(error: ValueError) -> bool:
    """Return whether an error of simplejpeg means missing pixels, rather than an unusual encoding."""
    return _LOST_JPEG_DATA.search(str(error)) is not None


def open_image(file: IO[bytes], format_name: str, limits: Limits) -> Image.Image:
    """Parse the header of an image file. Call it within `translate_decoder_errors`."""
    # Pillow's own limit is global and lower than `limits`, which is checked for every page.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, limits.pixels)
    module_name, _, class_name = _IMAGE_CLASSES[format_name].rpartition(".")
    try:
        module = importlib.import_module(module_name)
    except ImportError:
        message = "HEIC files need the 'heic' extra: install chequefields[heic]"
        raise InputError(message, "unsupported_format") from None
    image: Image.Image = getattr(module, class_name)(file)
    return image


@contextmanager
def translate_decoder_errors(format_name: str | None, limits: Limits) -> Iterator[None]:
    """Convert a decoder's exception, which may be of any type, to an `InputError` that gives its reason."""
    subject = f"the {format_name} image" if format_name else "the image"
    try:
        yield
    except InputError, MemoryError:
        raise
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise limits.create_page_size_error() from None
    except Exception as error:
        reason = str(error).strip()
        if "not identified by this driver" in reason:
            reason = "its header gives no size, or an unsupported pixel format"
        if _UNSUPPORTED_FEATURE.search(reason):
            raise InputError(f"{subject} cannot be decoded: {reason}", "unsupported_format") from error
        raise InputError(f"{subject} is truncated or damaged ({reason})", "damaged_file") from error


class RasterPage(PageImage):
    """The current frame of a Pillow image."""

    def __init__(self, image: Image.Image, limits: Limits, format_name: str | None = None) -> None:
        limits.check_page(*image.size)
        if 0 in image.size:
            raise InputError("the image is empty", "empty_file")
        self._image = image
        self._limits = limits
        self._format_name = format_name
        self._error: InputError | None = None
        with translate_decoder_errors(format_name, limits):
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        self._aspect = get_pixel_aspect(image)
        if orientation in TRANSPOSING_ORIENTATIONS:
            self._aspect = 1 / self._aspect
        self._orientation = 1 if image.format == "TIFF" else orientation  # Pillow applies a TIFF's itself.
        width, height = image.size[::-1] if self._orientation in TRANSPOSING_ORIENTATIONS else image.size
        super().__init__(width, height)

    def assume_square_pixels(self) -> bool:
        if self._aspect == 1:
            return False
        self._aspect, self._gray = 1, None
        return True

    def _decode_rgb(self) -> ImageArray:
        return self._decode("RGB", max(self.width, self.height))

    def _decode_gray(self, long_side: int) -> ImageArray:
        return resample_to_square_pixels(self._decode("L", long_side), self._aspect, self._limits.pixels)

    def _decode(self, mode: ColorMode, long_side: int) -> ImageArray:
        if self._error:  # On a second attempt, Pillow would return its half-filled buffer.
            raise copy.copy(self._error)
        try:
            with translate_decoder_errors(self._format_name, self._limits):
                return apply_orientation(self._decode_stored_pixels(mode, long_side), self._orientation)
        except InputError as error:
            self._error = copy.copy(error)
            raise

    def _decode_stored_pixels(self, mode: ColorMode, long_side: int) -> ImageArray:
        return convert_to_uint8(self._image, mode)


class JpegPage(RasterPage):
    """A JPEG, decoded at the smallest DCT scale that suffices."""

    def __init__(self, data: bytes, limits: Limits) -> None:
        with translate_decoder_errors("JPEG", limits):
            super().__init__(open_image(io.BytesIO(data), "JPEG", limits), limits, "JPEG")
        self._data = data

    def _decode_stored_pixels(self, mode: ColorMode, long_side: int) -> ImageArray:
        reduction = next(step for step in _JPEG_REDUCTIONS if max(self._image.size) >= step * long_side)
        width, height = (-(-side // reduction) for side in self._image.size)
        # Pillow silently paints lost data gray; simplejpeg reports it, and saves a copy.
        try:
            colorspace = "GRAY" if mode == "L" else "RGB"
            pixels: ImageArray = simplejpeg.decode_jpeg(
                self._data, colorspace, min_width=width, min_height=height
            )
        except ValueError as error:
            if is_jpeg_data_lost(error):
                raise
        else:
            return pixels[..., 0] if mode == "L" else pixels
        # The file is complete but unusual, with rare subsampling or stray bytes between segments.
        image = open_image(io.BytesIO(self._data), "JPEG", self._limits)
        image.draft(mode, (max(1, image.width // reduction), max(1, image.height // reduction)))
        return convert_to_uint8(image, mode)


def _open_single_frame(data: bytes, format_name: str, limits: Limits) -> PageImage:
    with translate_decoder_errors(format_name, limits):
        return RasterPage(open_image(io.BytesIO(data), format_name, limits), limits, format_name)


def _open_frame(image: Image.Image, index: int, format_name: str, limits: Limits) -> PageImage:
    """Frames share one decoder and are composited in sequence, so each page gets a copy of its pixels."""
    with translate_decoder_errors(format_name, limits):
        limits.check_page(*image.size)  # Seeking may decode the earlier frames.
        image.seek(index)
        limits.check_page(*image.size)
        return RasterPage(image.copy(), limits, format_name)
