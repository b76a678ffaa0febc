"""Where each line of text lies within a field, and how lines are packed into the network's input."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
    AMOUNT_DIGITS,
    AMOUNT_WORDS,
    DATE,
    HOLDER,
    IFSC,
    MICR,
    PAYEE,
)
from chequefields.geometry import (
    CHEQUE_HEIGHT,
    Box,
    FloatArray,
    ImageArray,
    Quad,
    box_to_quad,
    compute_homography,
    measure_size_mm,
    transform_points,
)
from chequefields.inference.preprocessing import standardize_image

HEIGHT = 48
OUTPUT_STRIDE = 4
"""Pixels of a line for each time step of the output."""
FIRST_ROW, SECOND_ROW = "first_row", "second_row"
"""The line types of the amount in words. Every other line type is its field's key."""
_GAP = 4 * OUTPUT_STRIDE
_UNIT_QUAD = box_to_quad((0, 0, 1, 1))
_ROW_HEIGHT_MM = 10.0
_MIN_WIDTH_MM = 10
_MAX_WIDTH = 1000
_MIN_VISIBLE_FRACTION = 0.8
"""How much of a blank line must lie in the image for it to count as blank."""


@dataclass(frozen=True)
class CropSpec:
    """How one line type is cropped. Lengths are in millimetres; a `Box` is left, top, right, bottom.

    Attributes:
        field: The key of the field that holds the line.
        margins: Added to the field's box, since ink overflows it.
        pixels_per_mm: The horizontal scale.
        clearance: The paper that must be visible beyond the ink to show that the text ends there.
        expansion: Added to `margins` when the field's surroundings are searched.
        max_height: How much of the box, from its top, can hold text.
    """

    field: str
    margins: Box
    pixels_per_mm: float
    clearance: float = 0
    expansion: Box = (1, 1, 1, 1)
    max_height: float = CHEQUE_HEIGHT


CROP_SPECS = {
    DATE.key: CropSpec(DATE.key, (2, 1, 3, 1), 5.6, clearance=1.5, expansion=(5, 4, 2, 2), max_height=9.3),
    AMOUNT_DIGITS.key: CropSpec(AMOUNT_DIGITS.key, (0, 0, 4, 0), 6.2, clearance=4, expansion=(5, 3.5, 2, 2)),
    IFSC.key: CropSpec(IFSC.key, (1.8, 0.3, 2.8, 0.3), 11.5),
    ACCOUNT_NUMBER.key: CropSpec(ACCOUNT_NUMBER.key, (0, 0, 9, 0), 7, clearance=4, expansion=(4, 3, 2, 2)),
    MICR.key: CropSpec(MICR.key, (3, 1, 5, 1), 4, expansion=(1.3, 0.1, 1.5, 0.6)),
    HOLDER.key: CropSpec(HOLDER.key, (2, 1, 2, 1), 6, clearance=1.5),
    PAYEE.key: CropSpec(PAYEE.key, (-4, 1, -8, 0.7), 5, clearance=2, expansion=(1, 1.5, 1, 1)),
    FIRST_ROW: CropSpec(
        AMOUNT_WORDS.key, (-4, 1, 1, 0.7), 4.4, clearance=2, expansion=(1, 0, 1, 1), max_height=_ROW_HEIGHT_MM
    ),
    SECOND_ROW: CropSpec(AMOUNT_WORDS.key, (0, 1, -54, 0.7), 4.4, clearance=2, expansion=(1, 0, 1, 1)),
}
LINE_TYPES = tuple(CROP_SPECS)
"""In the order of the network's line type embedding, whose index 0 is padding."""
TEXT_ROWS = (PAYEE.key, FIRST_ROW, SECOND_ROW)
"""The line types that span the cheque's width, and are mostly blank."""


@dataclass(frozen=True)
class LineCrop:
    """A line of text: its `quad` [4, 2] in the page, and the `size` (width, height) it is rectified to."""

    line_type: str
    quad: FloatArray
    size: tuple[int, int]

    def to_image(self, fractions: ArrayLike) -> FloatArray:
        """Map points [..., 2] from fractions of the crop's width and height to pixels of the page."""
        return transform_points(compute_homography(_UNIT_QUAD, self.quad), fractions)

    def from_image(self, points: ArrayLike) -> FloatArray:
        """The inverse of `to_image`."""
        return transform_points(compute_homography(self.quad, _UNIT_QUAD), points)

    def is_truncated(self, non_blank_mask: NDArray[np.bool_], image_size: tuple[int, int]) -> bool:
        """Return whether the text at `non_blank_mask` [time steps] may run past the crop or the image."""
        step_count, spec = len(non_blank_mask), CROP_SPECS[self.line_type]
        if not non_blank_mask.any():
            is_visible = self._is_visible(np.linspace(0, 1, step_count), image_size)
            return bool(is_visible.mean() < _MIN_VISIBLE_FRACTION)
        clearance = round(spec.clearance * spec.pixels_per_mm / OUTPUT_STRIDE)
        ends = (np.flatnonzero(non_blank_mask)[[0, -1]] + (-clearance, clearance)) / (step_count - 1)
        return bool(ends[0] < 0 or ends[1] > 1 or not self._is_visible(ends, image_size).all())

    def _is_visible(self, positions: FloatArray, image_size: tuple[int, int]) -> NDArray[np.bool_]:
        centers = self.to_image(np.stack([positions, np.full_like(positions, 0.5)], 1))
        return np.asarray(((centers >= 0) & (centers <= image_size)).all(1))


def build_line_crop(
    line_type: str, quad: Quad, corners: Quad, corner_offsets_mm: FloatArray | float = 0
) -> LineCrop:
    """Return the crop of one line.

    Args:
        line_type: A key of `CROP_SPECS`.
        quad: The field that holds the line.
        corners: The cheque's corners, which give the scale.
        corner_offsets_mm: [4, 2]; moves each corner of the crop without changing its size in pixels.
    """
    spec = CROP_SPECS[line_type]
    left_margin, top_margin, right_margin, bottom_margin = spec.margins
    width, height = measure_size_mm(quad, corners)
    top = height - _ROW_HEIGHT_MM if line_type == SECOND_ROW else 0
    right, bottom = max(width + right_margin, _MIN_WIDTH_MM), min(height, spec.max_height) + bottom_margin
    area = np.array(box_to_quad((-left_margin, top - top_margin, right, bottom))) + corner_offsets_mm
    step_count = min(round((right + left_margin) * spec.pixels_per_mm), _MAX_WIDTH) // OUTPUT_STRIDE
    to_image = compute_homography(box_to_quad((0, 0, width, height)), quad)
    return LineCrop(line_type, transform_points(to_image, area), (step_count * OUTPUT_STRIDE, HEIGHT))


def build_expanded_crop(line_type: str, quad: Quad, corners: Quad) -> LineCrop:
    """Return a crop that also shows the field's surroundings, for writing that misses its box."""
    left, top, right, bottom = CROP_SPECS[line_type].expansion
    return build_line_crop(line_type, quad, corners, np.array(box_to_quad((-left, -top, right, bottom))))


def build_line_crops(quads: Mapping[str, Quad], corners: Quad) -> list[LineCrop]:
    """Return the crop of each line of the fields in `quads`."""
    return [
        build_line_crop(line_type, quads[spec.field], corners)
        for line_type, spec in CROP_SPECS.items()
        if spec.field in quads
    ]


def pack_lines(
    images: Sequence[ImageArray], line_types: Sequence[str], width_multiple: int = OUTPUT_STRIDE
) -> tuple[FloatArray, NDArray[np.int64], list[slice]]:
    """Standardize `images`, each [HEIGHT, a multiple of OUTPUT_STRIDE], and join them side by side.

    Returns:
        The packed input [HEIGHT, width], padded to `width_multiple`; the line type index of each time step,
        0 in the gaps; and the time steps of each line.
    """
    width = math.ceil(sum(image.shape[1] + _GAP for image in images) / width_multiple) * width_multiple
    packed, type_indices = np.zeros((HEIGHT, width), np.float32), np.zeros(width // OUTPUT_STRIDE, np.int64)
    spans, left = [], 0
    for image, line_type in zip(images, line_types, strict=True):
        right = left + image.shape[1]
        packed[:, left:right] = standardize_image(image)
        spans.append(slice(left // OUTPUT_STRIDE, right // OUTPUT_STRIDE))
        type_indices[spans[-1]] = LINE_TYPES.index(line_type) + 1
        left = right + _GAP
    return packed, type_indices, spans
