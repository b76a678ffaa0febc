"""An RGB drawing surface addressed in millimeters."""

import math
from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike

from chequefields.geometry import Box, FloatArray, ImageArray, box_to_quad, compute_bounding_box, expand_box
from chequefields.synthesis.rendering.fonts import BASELINE, CAP_HEIGHT

Color = tuple[int, int, int]
Align = Literal["left", "center", "right"]
PIXELS_PER_MM = 7
_SUBPIXEL_BITS = 3


def interpolate_spline(points: ArrayLike, rounds: int = 3) -> FloatArray:
    """Return a smooth curve through `points` [N, 2], by `rounds` of four-point subdivision."""
    curve = np.asarray(points, float)
    for _ in range(rounds):
        padded = np.concatenate([curve[:1], curve, curve[-1:]])
        subdivided = np.empty((2 * len(curve) - 1, 2))
        subdivided[::2] = curve
        subdivided[1::2] = (9 * (padded[1:-2] + padded[2:-1]) - padded[:-3] - padded[3:]) / 16
        curve = subdivided
    return curve


def draw_polylines(image: ImageArray, strokes: Iterable[ArrayLike], color: Color, thickness: int) -> None:
    """Draw anti-aliased strokes, given in pixels."""
    points = [(np.asarray(stroke) * 2**_SUBPIXEL_BITS).astype(np.int32) for stroke in strokes]
    cv2.polylines(image, points, False, color, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _to_pixels(millimeters: float) -> int:
    return round(millimeters * PIXELS_PER_MM)


class Canvas:
    """An RGB `image` at `PIXELS_PER_MM`. Coordinates and sizes are in mm; `thickness` is in pixels."""

    def __init__(self, width: float, height: float, color: Color) -> None:
        self.width, self.height = width, height
        self.image: ImageArray = np.empty((_to_pixels(height), _to_pixels(width), 3), np.uint8)
        self.fill_box((0, 0, width, height), color)

    def get_region(self, box: Box) -> ImageArray:
        """Return a writable view of the pixels in `box`."""
        left, top, right, bottom = (max(0, _to_pixels(edge)) for edge in box)
        return self.image[top:bottom, left:right]

    def fill_box(self, box: Box, color: Color) -> None:
        left, top, right, bottom = map(_to_pixels, box)
        cv2.rectangle(self.image, (left, top), (right - 1, bottom - 1), color, cv2.FILLED)

    def draw_disc(self, x: float, y: float, radius: float, color: Color) -> None:
        cv2.circle(
            self.image, (_to_pixels(x), _to_pixels(y)), _to_pixels(radius), color, cv2.FILLED, cv2.LINE_AA
        )

    def draw_polygon(self, points: ArrayLike, color: Color) -> None:
        cv2.fillPoly(self.image, [(np.asarray(points) * PIXELS_PER_MM).astype(np.int32)], color, cv2.LINE_AA)

    def draw_strokes(self, strokes: Iterable[ArrayLike], color: Color, thickness: int = 1) -> Box:
        """Draw polylines, and return their bounding box."""
        curves = [np.asarray(stroke, float) for stroke in strokes]
        draw_polylines(self.image, [curve * PIXELS_PER_MM - 0.5 for curve in curves], color, thickness)
        return expand_box(compute_bounding_box(np.concatenate(curves)), 0.1, 0.1)

    def draw_frame(self, box: Box, color: Color, thickness: int = 1) -> None:
        corners = box_to_quad(box)
        self.draw_strokes([[*corners, corners[0]]], color, thickness)

    def blend_mask(self, mask: ImageArray, x: float, y: float, color: Color) -> None:
        """Alpha-blend `color` through the uint8 `mask`, whose top left corner is at (x, y)."""
        left, top = _to_pixels(x), _to_pixels(y)
        mask = mask[max(0, -top) :, max(0, -left) :]
        target = self.image[max(0, top) :, max(0, left) :][: mask.shape[0], : mask.shape[1]]
        if target.size:
            alpha_mask = np.ascontiguousarray(mask[: target.shape[0], : target.shape[1]])
            ink = cv2.merge([cv2.convertScaleAbs(alpha_mask, alpha=channel / 255) for channel in color])
            target[:] = cv2.add(cv2.multiply(target, cv2.merge([255 - alpha_mask] * 3), scale=1 / 255), ink)

    def draw_text_mask(
        self,
        text_mask: ImageArray,
        x: float,
        y: float,
        size: float,
        color: Color,
        *,
        x_scale: float = 1,
        align: Align = "left",
        angle: float = 0,
        max_width: float = math.inf,
    ) -> Box:
        """Draw a text mask, and return the bounding box of its ink.

        Args:
            text_mask: As `fonts.render_text` returns it.
            x: The left edge, center or right edge, according to `align`.
            y: The baseline.
            size: The height of capitals.
            x_scale: Horizontal scale factor.
            angle: Counterclockwise rotation about the center, in degrees.
            max_width: Wider text is compressed to this width.
        """
        left, top, columns, rows = cv2.boundingRect(text_mask)
        if not columns:
            return x, y, x, y
        width, height = min(columns * size / CAP_HEIGHT * x_scale, max_width), rows * size / CAP_HEIGHT
        shape = max(1, _to_pixels(width)), max(1, _to_pixels(height))
        mask = cv2.resize(
            text_mask[top : top + rows, left : left + columns], shape, interpolation=cv2.INTER_AREA
        )
        x -= width * {"left": 0, "center": 0.5, "right": 1}[align]
        y += (top - BASELINE) * size / CAP_HEIGHT
        if angle:
            mask = _rotate_mask(np.asarray(mask), angle)
            x += (shape[0] - mask.shape[1]) / 2 / PIXELS_PER_MM
            y += (shape[1] - mask.shape[0]) / 2 / PIXELS_PER_MM
        self.blend_mask(np.asarray(mask), x, y, color)
        left, top, columns, rows = cv2.boundingRect(mask)
        left, top = left + _to_pixels(x), top + _to_pixels(y)
        a, b, c, d = (edge / PIXELS_PER_MM for edge in (left, top, left + columns, top + rows))
        return a, b, c, d


def measure_text_width(text_mask: ImageArray, size: float) -> float:
    """Return the width in mm at which `Canvas.draw_text_mask` draws `text_mask` with `x_scale=1`."""
    return cv2.boundingRect(text_mask)[2] * size / CAP_HEIGHT


def _rotate_mask(mask: ImageArray, angle: float) -> ImageArray:
    size = np.array(mask.shape[::-1])
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), angle, 1)
    rotated_size = np.ceil(np.abs(matrix[:, :2]) @ size).astype(int) + 2
    matrix[:, 2] += (rotated_size - size) / 2
    return np.asarray(cv2.warpAffine(mask, matrix, rotated_size.tolist()))
