"""A cheque in an image, addressed in millimetres on the rectified cheque."""

import math

import numpy as np

from chequefields.geometry import (
    CHEQUE_HEIGHT,
    CHEQUE_WIDTH,
    Box,
    ImageArray,
    box_to_quad,
    cheque_to_image,
    compute_bounding_box,
    measure_sides,
    rectify_quad,
    transform_points,
)
from chequefields.results import Cheque, Field


class RectifiedCheque:
    """Crops from `pixels` [height, width, 3] without perspective, at the image's full resolution."""

    def __init__(self, pixels: ImageArray, cheque: Cheque) -> None:
        self._pixels = pixels
        self._cheque_to_image = cheque_to_image(cheque.corners)
        # The corners may lie outside the image, but nothing in it is longer than its diagonal.
        width, height = (min(side, math.hypot(*pixels.shape[:2])) for side in measure_sides(cheque.corners))
        self.pixels_per_mm = max(width / CHEQUE_WIDTH, height / CHEQUE_HEIGHT)

    def get_field_box(self, field: Field) -> Box:
        """Return the bounding box of `field`, in millimetres."""
        return compute_bounding_box(transform_points(np.linalg.inv(self._cheque_to_image), field.quad))

    def crop_box(self, box: Box) -> ImageArray:
        """Return the upright pixels [rows, columns, 3] of `box`, which is in millimetres."""
        quad = box_to_quad(box)
        width, height = (max(1, round(side * self.pixels_per_mm)) for side in measure_sides(quad))
        return rectify_quad(self._pixels, transform_points(self._cheque_to_image, quad), (width, height))
