"""Conversion of decoded images to upright, square, 8-bit pixels."""

from collections.abc import Iterator
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from chequefields.geometry import ImageArray

ColorMode = Literal["L", "RGB"]

TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""
_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""The argument of `cv2.flip` for each EXIF orientation, applied after any transposition."""
_RESOLUTION_KEYS = ("dpi", "jfif_density", "resolution", "aspect")
_PIXEL_ASPECT_RANGE = (1.01, 6.5)
"""Closer to 1 makes no difference; no scanner goes beyond 600 x 100 dpi, so more is a corrupt header."""
_BAND_PIXELS = 1 << 22
"""Larger images are converted in bands of this size, which bounds the temporary copies."""


def apply_orientation(pixels: ImageArray, orientation: int) -> ImageArray:
    """Return `pixels` [height, width] or [height, width, 3], turned upright by their EXIF `orientation`."""
    if orientation in TRANSPOSING_ORIENTATIONS:
        pixels = np.asarray(cv2.transpose(pixels))
    if orientation in _FLIP_CODES:
        pixels = np.asarray(cv2.flip(pixels, _FLIP_CODES[orientation]))
    return pixels


def get_pixel_aspect(image: Image.Image) -> float:
    """Return a stored pixel's height over its width, or 1 if the stated resolution is implausible."""
    resolution = next((image.info[key] for key in _RESOLUTION_KEYS if key in image.info), (1, 1))
    try:
        aspect = float(resolution[0]) / float(resolution[1])
        is_plausible = _PIXEL_ASPECT_RANGE[0] < max(aspect, 1 / aspect) < _PIXEL_ASPECT_RANGE[1]
    except ArithmeticError, LookupError, TypeError, ValueError:
        return 1.0
    return aspect if is_plausible else 1.0


def resample_to_square_pixels(pixels: ImageArray, aspect: float, max_pixels: int) -> ImageArray:
    """Stretch the coarser axis by `aspect`, then shrink both if the result would exceed `max_pixels`."""
    if aspect == 1:
        return pixels
    size = np.multiply(pixels.shape[1::-1], (max(1, 1 / aspect), max(1, aspect)))
    size *= min(1, np.sqrt(max_pixels / size.prod()))
    return np.asarray(cv2.resize(pixels, (max(1, round(size[0])), max(1, round(size[1])))))


def convert_to_uint8(image: Image.Image, mode: ColorMode) -> ImageArray:
    """Return [height, width] for "L" or [height, width, 3] for "RGB". Transparency becomes white paper."""
    image.load()
    white_level = _find_white_level(image) if image.mode.startswith(("I", "F")) else None
    if image.width * image.height <= _BAND_PIXELS:
        return _convert_band(image, mode, white_level)
    pixels = np.empty((image.height, image.width, 3) if mode == "RGB" else image.size[::-1], np.uint8)
    for top, band in _iter_bands(image):
        pixels[top : top + band.height] = _convert_band(band, mode, white_level)
    return pixels


def _iter_bands(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    band_height = max(1, _BAND_PIXELS // image.width)
    for top in range(0, image.height, band_height):
        yield top, image.crop((0, top, image.width, min(top + band_height, image.height)))


def _find_white_level(image: Image.Image) -> int:
    """Integer and float files hold 1, 8, 12 or 16 bits of range, so go by the bits in use."""
    maximum = max(int(np.asarray(band).max()) for _, band in _iter_bands(image))
    return (1 << max(1, maximum.bit_length())) - 1


def _convert_band(image: Image.Image, mode: ColorMode, white_level: int | None) -> ImageArray:
    if white_level is not None:
        values = np.asarray(image).astype(np.float32)
        image = Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / white_level))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    elif image.mode == "LAB":  # Pillow converts it only to RGB.
        image = image.convert("RGB")
    return np.asarray(image if image.mode == mode else image.convert(mode))
