"""A grayscale cheque and its layer masks, drawn on together. Coordinates are in millimetres."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from chequefields.geometry import Box, ImageArray, Point, box_to_quad, compute_bounding_box, expand_box
from chequefields.inspection.config import Layer
from chequefields.synthesis.rendering.canvas import PIXELS_PER_MM, draw_polylines
from chequefields.synthesis.rng import RandomGenerator

MARGIN_MM = 20
"""The width of the surface around the cheque."""
MARGIN_PIXELS = MARGIN_MM * PIXELS_PER_MM
_LABEL_KERNEL = np.ones((9, 9), np.uint8)
"""Dilates a label, so that a thin stroke survives downsampling."""


@dataclass(frozen=True)
class Patch:
    """An opacity mask [height, width] at `PIXELS_PER_MM`, with its top left corner at (`x`, `y`)."""

    alpha: ImageArray
    x: float
    y: float

    @property
    def box(self) -> Box:
        height, width = self.alpha.shape
        return self.x, self.y, self.x + width / PIXELS_PER_MM, self.y + height / PIXELS_PER_MM


def place_mask(mask: ImageArray, center: ArrayLike, size: tuple[float, float], angle: float = 0) -> Patch:
    """Resize `mask` to `size` (width, height), and rotate it anticlockwise by `angle` degrees at `center`."""
    shape = np.maximum(np.multiply(size, PIXELS_PER_MM).round().astype(int), 1)
    alpha = cv2.resize(mask, shape.tolist(), interpolation=cv2.INTER_AREA)
    if angle:
        matrix = cv2.getRotationMatrix2D(((shape - 1) / 2).tolist(), angle, 1)
        rotated_shape = np.ceil(np.abs(matrix[:, :2]) @ shape).astype(int)
        matrix[:, 2] += (rotated_shape - shape) / 2
        alpha, shape = cv2.warpAffine(alpha, matrix, rotated_shape.tolist()), rotated_shape
    x, y = np.asarray(center) - shape / 2 / PIXELS_PER_MM
    return Patch(np.asarray(alpha), x, y)


def _allocate_patch(points: ArrayLike, padding: float) -> Patch:
    left, top, right, bottom = expand_box(compute_bounding_box(points), padding, padding)
    shape = round((bottom - top) * PIXELS_PER_MM), round((right - left) * PIXELS_PER_MM)
    return Patch(np.zeros(shape, np.uint8), left, top)


def render_strokes(strokes: Iterable[ArrayLike], width: float, rng: RandomGenerator) -> Patch:
    """Return pen `strokes` of `width` millimetres, mostly with uneven pressure."""
    curves = [np.asarray(stroke, float) for stroke in strokes]
    patch = _allocate_patch(np.concatenate(curves), width + 0.5)
    height, columns = patch.alpha.shape
    scale = 2 if patch.alpha.size < 150_000 else 1  # Supersampling gives widths between whole pixels.
    alpha = np.zeros((height * scale, columns * scale), np.uint8)
    pixels = [(curve - (patch.x, patch.y)) * PIXELS_PER_MM * scale for curve in curves]
    draw_polylines(alpha, pixels, (255, 255, 255), max(1, round(width * PIXELS_PER_MM * scale - 1)))
    alpha = np.asarray(cv2.resize(alpha, (columns, height), interpolation=cv2.INTER_AREA))
    if rng.sample_bernoulli(0.7):
        cells = height // 12 + 2, columns // 12 + 2
        pressure = rng.numpy_rng.integers(rng.randint(130, 240), 256, cells, np.uint8)
        alpha = np.asarray(cv2.multiply(alpha, cv2.resize(pressure, (columns, height)), scale=1 / 255))
    return Patch(alpha, patch.x, patch.y)


def render_polygon(points: ArrayLike, feather: float = 0) -> Patch:
    """Return a filled polygon whose edge is blurred over `feather` millimetres."""
    patch = _allocate_patch(points, feather + 0.5)
    pixels = (np.asarray(points) - (patch.x, patch.y)) * PIXELS_PER_MM
    cv2.fillPoly(patch.alpha, [pixels.round().astype(np.int32)], (255,), cv2.LINE_AA)
    if (size := round(feather * PIXELS_PER_MM)) > 1:
        cv2.blur(patch.alpha, (size, size), patch.alpha)
    return patch


def render_box(box: Box) -> Patch:
    return render_polygon(box_to_quad(box))


def get_center(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


class FaultCanvas:
    """A cheque on a surface.

    Attributes:
        image: Gray levels [height, width], with `MARGIN_MM` on each side of the cheque.
        labels: The same shape; bit `layer` is set where that layer is present.
    """

    def __init__(self, paper: ImageArray) -> None:
        margin = MARGIN_PIXELS
        self.image: ImageArray = np.asarray(
            cv2.copyMakeBorder(paper, margin, margin, margin, margin, cv2.BORDER_REPLICATE), np.uint8
        )
        self.labels = np.zeros_like(self.image)

    def get_paper(self) -> ImageArray:
        """Return the image without its margin."""
        return self.image[MARGIN_PIXELS:-MARGIN_PIXELS, MARGIN_PIXELS:-MARGIN_PIXELS]

    def get_window(self, patch: Patch) -> tuple[tuple[slice, slice], ImageArray]:
        """Return the index of `patch` in the image, and the part of its mask that lies inside the image."""
        left, top = (round(edge * PIXELS_PER_MM) + MARGIN_PIXELS for edge in (patch.x, patch.y))
        alpha = patch.alpha[max(0, -top) :, max(0, -left) :]
        left, top = max(0, left), max(0, top)
        alpha = alpha[: max(0, self.image.shape[0] - top), : max(0, self.image.shape[1] - left)]
        return (slice(top, top + alpha.shape[0]), slice(left, left + alpha.shape[1])), alpha

    def darken(self, patch: Patch, opacity: float, layer: Layer | None = None) -> None:
        """Apply `patch` as ink or shadow, through which the paper stays visible."""
        window, alpha = self.get_window(patch)
        if alpha.size:
            transmission = 255 - cv2.convertScaleAbs(alpha, alpha=opacity)
            self.image[window] = cv2.multiply(self.image[window], transmission, scale=1 / 255)
        if layer is not None:
            self.add_label(patch, layer)

    def cover(self, patch: Patch, color: float | ImageArray, layer: Layer | None = None) -> None:
        """Paint a gray level, or a texture of the patch's visible shape, and clear the labels beneath."""
        window, alpha = self.get_window(patch)
        if not alpha.size:
            return
        weight = alpha.astype(np.float32) / 255
        texture = color if isinstance(color, np.ndarray) else np.full_like(alpha, np.clip(color, 0, 255))
        self.image[window] = cv2.blendLinear(texture, self.image[window], weight, 1 - weight)
        self.labels[window] *= alpha < 200
        if layer is not None:
            self.add_label(patch, layer, min_alpha=170)

    def add_label(self, patch: Patch, layer: Layer, min_alpha: int = 50) -> None:
        window, alpha = self.get_window(patch)
        if alpha.size:
            bits = cv2.threshold(alpha, min_alpha, 1 << layer, cv2.THRESH_BINARY)[1]
            self.labels[window] |= np.asarray(cv2.dilate(bits, _LABEL_KERNEL), np.uint8)

    def measure_paper_level(self, patch: Patch) -> float:
        """Return the gray level of the paper under `patch`."""
        pixels = self.image[self.get_window(patch)[0]][::2, ::2]
        return float(np.quantile(pixels, 0.65)) if pixels.size else 255
