"""A search of the signatory block for a holder's name that the detector missed."""

import re

import cv2
import numpy as np
from rapidfuzz import fuzz

from chequefields.fields.specs import HOLDER, SIGNATURE
from chequefields.geometry import (
    Box,
    ImageArray,
    as_quad,
    box_to_quad,
    compute_homography,
    expand_box,
    measure_size_mm,
    transform_points,
)
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition.decoders import get_top_candidate
from chequefields.recognition.prediction import FieldPrediction, FieldPredictor
from chequefields.results import Cheque, Field

_MIN_PROBABILITY = 0.6
"""A holder whose top candidate is less probable is searched for, and a row must reach this to replace it."""
_PIXELS_PER_MM = 7
_THRESHOLD_WINDOW, _THRESHOLD_OFFSET = 25, 25
_MIN_GLYPH_HEIGHT, _MAX_GLYPH_HEIGHT, _MAX_GLYPH_WIDTH = 1.0, 3.6, 9.0
_BASELINE_TOLERANCE, _MAX_WORD_GAP, _ROW_MARGIN, _SIDE_MARGIN = 0.3, 3.5, 1.0, 8.0
_MAX_CAPTION_DISTANCE = 10.0
"""In millimetres, as are the glyph sizes."""
_MIN_GLYPH_COUNT = 5
_MAX_ROW_COUNT = 2
_MAX_CAPTION_SIMILARITY = 75
_CAPTIONS = (
    "please sign",
    "sign above",
    "signator",
    "signature",
    "authorised",
    "proprietor",
    "director",
    "partner",
    "manager",
    "secretary",
    "treasurer",
    "president",
    "trustee",
    "officer",
    "account",
    "payable",
    "branches",
    "cancelled",
)


def search_holder(
    pyramid: ImagePyramid,
    cheque: Cheque,
    prediction: FieldPrediction | None,
    predictor: FieldPredictor,
) -> tuple[Field, FieldPrediction] | None:
    """Return a better holder field with its prediction, or None if `prediction` is clear or no row is.

    Args:
        pyramid: The page.
        cheque: The detected cheque.
        prediction: The prediction for the detector's holder box, if it gave one.
        predictor: The predictor for this cheque.
    """
    block = cheque.fields.get(SIGNATURE.key)
    if block is None or (prediction and _get_probability(prediction) >= _MIN_PROBABILITY):
        return None
    width, height = measure_size_mm(block.quad, cheque.corners)
    # The searched area is wider than the block, to show that a row ends within it.
    to_page = compute_homography(box_to_quad((_SIDE_MARGIN, 0, _SIDE_MARGIN + width, height)), block.quad)
    width += 2 * _SIDE_MARGIN
    area = transform_points(to_page, box_to_quad((0, 0, width, height)))
    image = pyramid.crop(area, (round(width * _PIXELS_PER_MM), round(height * _PIXELS_PER_MM)))
    # The lowest row is a caption such as "Please sign above".
    rows = _find_printed_rows(image)
    for box in rows[1 : 1 + _MAX_ROW_COUNT]:
        if box[0] < _MAX_WORD_GAP or rows[0][3] - box[3] > _MAX_CAPTION_DISTANCE:
            continue
        quad = as_quad(transform_points(to_page, box_to_quad(expand_box(box, _ROW_MARGIN, _ROW_MARGIN))))
        candidate = predictor.predict({HOLDER.key: quad})[HOLDER.key]
        probability = _get_probability(candidate)
        if probability >= _MIN_PROBABILITY and not candidate.is_truncated and _is_name(candidate.text):
            return Field(quad, probability), candidate
    return None


def _get_probability(prediction: FieldPrediction) -> float:
    return get_top_candidate(prediction.posterior)[1]


def _is_name(text: str) -> bool:
    """A row that starts with "For" may be a firm's rubber stamp, which the bank did not print."""
    if len(re.findall("[A-Za-z]", text)) < _MIN_GLYPH_COUNT or text.lower().startswith("for"):
        return False
    return all(fuzz.partial_ratio(caption, text.lower()) <= _MAX_CAPTION_SIMILARITY for caption in _CAPTIONS)


def _find_printed_rows(image: ImageArray) -> list[Box]:
    """Return the box, in millimetres, of each row of glyphs on one baseline, from the bottom up.

    Args:
        image: Gray, with shape (height, width), at `_PIXELS_PER_MM`.
    """
    ink = cv2.adaptiveThreshold(
        image, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, _THRESHOLD_WINDOW, _THRESHOLD_OFFSET
    )
    left, top, width, height = cv2.connectedComponentsWithStats(ink)[2][1:, :4].T / _PIXELS_PER_MM
    bottom = top + height
    is_free = (height >= _MIN_GLYPH_HEIGHT) & (height <= _MAX_GLYPH_HEIGHT) & (width <= _MAX_GLYPH_WIDTH)
    rows: list[Box] = []
    while is_free.sum() >= _MIN_GLYPH_COUNT:
        indices = np.flatnonzero(is_free)
        shares_baseline = abs(bottom[indices, None] - bottom[indices]) <= _BASELINE_TOLERANCE
        members = indices[shares_baseline[shares_baseline.sum(axis=1).argmax()]]
        if len(members) < _MIN_GLYPH_COUNT:
            break
        row_top, baseline = np.percentile(top[members], 20), np.median(bottom[members])
        # All ink near the glyphs counts, since letters that touch a signature are not glyph components.
        band = ink[round(row_top * _PIXELS_PER_MM) : round(baseline * _PIXELS_PER_MM)]
        xs = np.flatnonzero(band.any(axis=0)) / _PIXELS_PER_MM
        runs = np.split(xs, np.flatnonzero(np.diff(xs) > _MAX_WORD_GAP) + 1)
        run = max(runs, key=lambda run: ((left[members] >= run[0]) & (left[members] <= run[-1])).sum())
        rows.append((run[0], row_top, run[-1], baseline))
        is_free &= (bottom < row_top) | (top > baseline)
    return sorted(rows, key=lambda box: box[3], reverse=True)
