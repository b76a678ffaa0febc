"""Detects a hole or white paint at either end of an account number.

A number that lost an end digit is still well formed, and such a patch can be smaller than one cell of the
segmentation network's masks.
"""

import cv2
import numpy as np

from chequefields.geometry import FloatArray, ImageArray
from chequefields.recognition.crops import HEIGHT, OUTPUT_STRIDE
from chequefields.recognition.ctc import align_greedy

_PATCH_KERNEL = np.ones((16, 12), np.uint8)
"""The smallest patch, in pixels of a refined crop: two thirds of a digit's height, and half as wide."""
_MIN_CONTRAST = 10
"""Gray levels above the paper."""
_PAPER_PERCENTILE = 85


def has_light_patch_at_end(image: ImageArray, probabilities: FloatArray) -> bool:
    """Return whether a patch lighter than the paper adjoins the first or the last character.

    Args:
        image: A refined crop [HEIGHT, width].
        probabilities: Its CTC output [time steps, classes].
    """
    centers = (align_greedy(probabilities)[0] * OUTPUT_STRIDE).astype(int)
    if len(centers) < 2:
        return False
    first, last = centers[0], centers[-1]
    pitch = (last - first) // (len(centers) - 1)
    patch_levels = cv2.erode(cv2.blur(image, (3, 3)), _PATCH_KERNEL)[HEIGHT // 3 : -HEIGHT // 3].max(0)
    ends = [
        (patch_levels[max(first - 2 * pitch, 0) : first + 1], image[:, first + pitch : first + 4 * pitch]),
        (patch_levels[last : last + 2 * pitch], image[:, max(last - 4 * pitch, 0) : max(last - pitch, 0)]),
    ]
    return any(
        paper.size and outside.max() > np.percentile(paper, _PAPER_PERCENTILE) + _MIN_CONTRAST
        for outside, paper in ends
    )
