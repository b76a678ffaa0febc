"""The MICR line's E-13B characters, drawn as bars on their 7 x 9 grid."""

import cv2
import numpy as np

from chequefields.fields.parsers import AMOUNT_MARK, DASH_MARK, ON_US, TRANSIT
from chequefields.geometry import ImageArray
from chequefields.synthesis.rendering.fonts import BASELINE, CAP_HEIGHT, MASK_HEIGHT, join_glyphs
from chequefields.synthesis.rng import RandomGenerator

HEIGHT = 2.97
"""Millimetres; the pitch is an eighth of an inch."""
_PITCH = 3.175 / HEIGHT * CAP_HEIGHT

# Left, top, right and bottom of each bar. Characters stand against the right of their cell.
_BARS: dict[str, list[tuple[float, float, float, float]]] = {
    "0": [(0.7, 0, 6.3, 1), (0.7, 8, 6.3, 9), (0, 0.7, 1, 8.3), (6, 0.7, 7, 8.3)],
    "1": [(3, 0, 5, 1.4), (4, 0, 5, 5), (3, 5, 7, 9)],
    "2": [(3, 0, 7, 1), (6, 0, 7, 5), (3, 4, 7, 5), (3, 4, 4, 9), (3, 8, 7, 9)],
    "3": [(2, 0, 6, 1), (5, 0, 6, 5), (2, 4, 6.4, 5), (5, 4.4, 7, 9), (2, 8, 7, 9)],
    "4": [(1, 0, 3, 7), (1, 6, 7, 7), (5, 5, 7, 9)],
    "5": [(2, 0, 7, 1), (2, 0, 3, 5), (2, 4, 7, 5), (6, 4, 7, 9), (2, 8, 7, 9)],
    "6": [(1, 0, 5, 1), (4, 0, 5, 2.5), (1, 0, 2, 9), (1, 5, 7, 6), (6, 5, 7, 9), (1, 8, 7, 9)],
    "7": [(2, 0, 7, 1), (2, 0, 3, 3), (6, 0, 7, 3.7), (5, 3.1, 6.6, 4.1), (4, 3.6, 5.6, 4.6), (4, 4, 5, 9)],
    "8": [
        (1, 0, 6, 1),
        (1, 0, 2, 5),
        (5, 0, 6, 5),
        (1, 4, 6, 5),
        (0, 4.4, 2, 9),
        (5, 4.4, 7, 9),
        (0, 8, 7, 9),
    ],
    "9": [(1, 0, 7, 1), (1, 0, 2, 4), (1, 3, 7, 4), (6, 0, 7, 5), (5, 4.6, 7, 9)],
    TRANSIT: [(0, 1.5, 2, 7.5), (4, 0, 7, 3), (4, 6, 7, 9)],
    ON_US: [(0, 1.5, 1, 7.5), (2, 1.5, 3, 7.5), (4, 0.5, 7, 4.5)],
    AMOUNT_MARK: [(0, 5, 2, 9), (3, 2.5, 4, 6.5), (5, 0, 7, 4)],
    DASH_MARK: [(0, 2.5, 2, 6.5), (3, 2.5, 5, 6.5), (6, 2.5, 7, 6.5)],
    " ": [],
}


def render_micr_line(text: str, rng: RandomGenerator) -> ImageArray:
    """Render `text` as a text mask, with rounded corners and a random ink spread."""
    unit, spread = CAP_HEIGHT / 9, rng.uniform(-0.12, 0.25)
    glyphs = {}
    for character in set(text):
        mask = np.zeros((MASK_HEIGHT * 2, 80), np.uint8)
        for bar in _BARS[character]:
            edges = (
                np.add(bar, [-spread, -spread, spread, spread]) * unit + [4, BASELINE - CAP_HEIGHT] * 2
            ) * 2
            left, top, right, bottom = edges.round().astype(int)
            mask[top:bottom, left:right] = 255
        glyphs[character] = np.asarray(cv2.resize(cv2.medianBlur(mask, 5), (40, MASK_HEIGHT)), np.uint8)
    return join_glyphs([(glyphs[character], _PITCH) for character in text])
