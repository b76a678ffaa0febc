"""Recovery from files whose pixels do not mean what the header says: negatives and false pixel ratios."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from chequefields.geometry import ImageArray, box_to_quad, rectify_quad
from chequefields.pages.page_image import PageImage
from chequefields.results import Cheque

_MIN_DECODE_LONG_SIDE = 400
_CHEQUE_SAMPLE_SIZE = (256, 116)
_PAGE_SAMPLE_SIZE = (384, 384)
_BACKGROUND_KERNEL_SIZE = (9, 9)
_MIN_NEGATIVE_SKEWNESS = 0.7
_NOISE_VARIANCE = 9.0
"""Added to the variance, so that the texture of a blank page has no skewness to speak of."""


def find_cheques(page_image: PageImage, detect: Callable[[PageImage], list[Cheque]]) -> list[Cheque]:
    """Return `detect(page_image)`, retried on the inverted page and with square pixels where that may help.

    Statistics alone cannot tell a negative from a cheque on a dark, patterned surface, so a page is
    inverted only if every cheque on it is a negative, or none is found otherwise.
    """
    cheques = detect(page_image)
    if is_negative(page_image, cheques):
        page_image.invert()
        inverted_cheques = detect(page_image)
        if inverted_cheques and not is_negative(page_image, inverted_cheques):
            return inverted_cheques
        page_image.invert()
    if not cheques and page_image.assume_square_pixels():
        return find_cheques(page_image, detect)
    return cheques


def is_negative(page_image: PageImage, cheques: Sequence[Cheque]) -> bool:
    """Return whether all of `cheques` or, if there are none, the whole page has light ink on dark paper."""
    gray = page_image.decode_gray(_MIN_DECODE_LONG_SIDE)
    height, width = gray.shape
    scale = width / page_image.width, height / page_image.height
    if cheques:
        quads = (np.multiply(cheque.corners, scale) for cheque in cheques)
        return all(_has_light_strokes(rectify_quad(gray, quad, _CHEQUE_SAMPLE_SIZE)) for quad in quads)
    return _has_light_strokes(rectify_quad(gray, box_to_quad((0, 0, width, height)), _PAGE_SAMPLE_SIZE))


def _has_light_strokes(gray: ImageArray) -> bool:
    """Strokes are sparse, so they skew the difference from the local mean; edges and shadows do not."""
    residuals = gray.astype(np.float32) - cv2.blur(gray, _BACKGROUND_KERNEL_SIZE)
    squares = residuals * residuals
    skewness = np.mean(squares * residuals) / (np.mean(squares) + _NOISE_VARIANCE) ** 1.5
    return bool(skewness > _MIN_NEGATIVE_SKEWNESS)
