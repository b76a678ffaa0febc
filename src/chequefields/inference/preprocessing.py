"""Rectified, normalized network inputs from a grayscale page."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from chequefields.geometry import FloatArray, ImageArray, measure_sides, rectify_quad
from chequefields.pages import PageImage

_MAX_SAMPLING_STEP = 1.8
"""Source pixels for each output pixel, above which bilinear sampling would skip thin strokes."""
_MIN_CHEQUE_ASPECT_RATIO = 1.7
_SCENE_SCALE = 1.6
"""How much longer than its cheque an image of another aspect ratio is assumed to be."""
CONTRAST_FLOOR = 4
"""Gray levels added to the standard deviation, so that the noise of blank paper is not amplified."""


class ImagePyramid:
    """A grayscale page and its halvings. Quads are given in pixels of the full-size page.

    Args:
        image: The page [height, width] at any scale, with square pixels.
        size: The width and height of the full-size page.
    """

    def __init__(self, image: ImageArray, size: tuple[int, int]) -> None:
        self.size = size
        self.decoded_size = image.shape[1], image.shape[0]
        self._levels = [image]
        self._scale = np.divide(self.decoded_size, size)

    @classmethod
    def decode(cls, page_image: PageImage, long_side: int) -> ImagePyramid:
        """Decode `page_image` with at least `long_side` pixels on its longer side, if it has that many."""
        return cls(page_image.decode_gray(long_side), (page_image.width, page_image.height))

    @classmethod
    def decode_for_cheque(cls, page_image: PageImage, pixels: int) -> ImagePyramid:
        """Decode so that a cheque is probably `pixels` long: a finer decode costs less than a second one."""
        short_side, long_side = sorted((page_image.width, page_image.height))
        is_cheque_shaped = long_side > _MIN_CHEQUE_ASPECT_RATIO * short_side
        return cls.decode(page_image, pixels if is_cheque_shaped else round(pixels * _SCENE_SCALE))

    def ensure_resolution(self, page_image: PageImage, quad: ArrayLike, pixels: float) -> ImagePyramid:
        """Return this pyramid if `quad` is `pixels` long in it, and otherwise a finer decode."""
        length = self.measure_resolution(quad)[0]
        if length >= pixels:
            return self
        return ImagePyramid.decode(page_image, math.ceil(max(self.decoded_size) * pixels / length))

    def measure_resolution(self, quad: ArrayLike) -> tuple[float, float]:
        """Return the width and height of `quad` in decoded pixels."""
        return measure_sides(np.asarray(quad) * self._scale)

    def crop(self, quad: ArrayLike, size: tuple[int, int]) -> ImageArray:
        """Rectify `quad` to `size` (width, height), from the finest level that does not alias."""
        width, height = self.measure_resolution(quad)
        step, level = math.sqrt(width / size[0] * height / size[1]), 0
        while step / 2**level > _MAX_SAMPLING_STEP and min(self._get_level(level).shape) > 1:
            level += 1
        return rectify_quad(self._get_level(level), np.asarray(quad) * self._scale / 2**level, size)

    def _get_level(self, level: int) -> ImageArray:
        if level == len(self._levels):
            finer = self._levels[-1]
            rows, columns = finer.shape[0] // 2, finer.shape[1] // 2
            self._levels.append(np.asarray(cv2.resize(finer[: 2 * rows, : 2 * columns], (columns, rows))))
        return self._levels[level]


def standardize_image(image: ImageArray) -> FloatArray:
    """Return `image` [height, width] as float32 with zero mean, about unit variance, and ink positive."""
    mean, deviation = (float(statistic[0, 0]) for statistic in cv2.meanStdDev(image))
    scale = -1 / (deviation + CONTRAST_FLOOR)
    return np.asarray(cv2.addWeighted(image, scale, image, 0, -mean * scale, dtype=cv2.CV_32F))
