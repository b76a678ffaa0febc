"""Finds long numbers in fields where none belongs, such as an account number written after the amount."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from chequefields.fields.specs import PAYEE
from chequefields.geometry import FloatArray, Quad, box_to_quad
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition import ctc
from chequefields.recognition.crops import CROP_SPECS, TEXT_ROWS, LineCrop, build_line_crop, build_line_crops
from chequefields.recognition.line_model import LineModel

_LONG_NUMBER = re.compile(r"\d(?:[ ?-]*\d){8,}")
_NUMBER_IN_TEXT = re.compile(r"\w*?\d(?:\D{0,2}\d){5,}\w*")
"""Looser than `_LONG_NUMBER`, since in a row of text some digits are misread as letters."""
_ROW_OFFSETS_MM = (-3.0, 0.0, 3.0)
"""A number may be written above or below its row."""


def find_digit_runs(
    model: LineModel, pyramid: ImagePyramid, quads: Mapping[str, Quad], corners: Quad
) -> list[FloatArray]:
    """Return a quad [4, 2] in image pixels for each possible run of nine or more digits.

    Args:
        quads: The fields to search, by key.
        corners: The cheque's corners.
    """
    line_crops: list[LineCrop] = []
    for crop in build_line_crops(quads, corners):
        if crop.line_type not in TEXT_ROWS:
            line_crops.append(crop)
            continue
        quad = quads[CROP_SPECS[crop.line_type].field]
        for offset in _ROW_OFFSETS_MM:
            shifted = build_line_crop(crop.line_type, quad, corners, np.array([0, offset]))
            line_crops.append(
                replace(shifted, line_type=PAYEE.key)
            )  # The line type that reads digits among words.
    runs = []
    for output in model.run(pyramid, line_crops):
        text, positions = ctc.decode_greedy(output.probabilities), ctc.align_greedy(output.probabilities)[0]
        pattern = _NUMBER_IN_TEXT if output.crop.line_type == PAYEE.key else _LONG_NUMBER
        for match in pattern.finditer(text):
            left, right = (positions[[match.start(), match.end() - 1]] + 0.5) / len(output.probabilities)
            runs.append(output.crop.to_image(box_to_quad((left, 0, right, 1))))
    return runs
