"""Degradations of gray line crops [48, W], and marks that make part of a line illegible."""

import cv2
import numpy as np

from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, IFSC, MICR
from chequefields.geometry import FloatArray, ImageArray
from chequefields.recognition.crops import TEXT_ROWS
from chequefields.synthesis import augmentation
from chequefields.synthesis.rendering.canvas import draw_polylines, interpolate_spline
from chequefields.synthesis.rng import RandomGenerator
from chequefields.training.image_pool import apply_photometric_noise
from chequefields.training.line_sources import HANDWRITTEN

PixelRange = tuple[float, float]
_CANCELLED_LINE_TYPES = (ACCOUNT_NUMBER.key, IFSC.key, MICR.key)


def augment_line(image: ImageArray, line_type: str, is_real: bool, rng: RandomGenerator) -> ImageArray:
    """Apply random degradations that leave the line legible."""
    if rng.sample_bernoulli(0.8 if is_real else 0.4):
        ripple = rng.uniform(0.2, 1.0 if line_type in HANDWRITTEN else 0.5)
        image, _ = augmentation.apply_elastic_warp(image, 1.2, ripple, rng)
    if rng.sample_bernoulli(0.12 if line_type in _CANCELLED_LINE_TYPES else 0.03):
        height, width = image.shape
        x, run = rng.uniform(0.2, 0.85) * width, rng.choice([-1, 1, 1]) * rng.uniform(15, 110)
        stroke = interpolate_spline([(x - run, height + 4), (x, rng.gauss(24, 4)), (x + run, -4)])
        image = _draw_pen_strokes(image, [stroke], rng.randint(110, 225), rng.randint(1, 3))
    if rng.sample_bernoulli(0.3 if line_type == MICR.key else 0.04):
        image = _apply_scanner_app_threshold(image, rng)
    image = apply_photometric_noise(image, rng)
    if line_type in TEXT_ROWS and rng.sample_bernoulli(0.05):  # A spike hole.
        center, axes = (
            (rng.randint(0, image.shape[1] // 3), rng.randint(30, 46)),
            (rng.randint(3, 9), rng.randint(3, 7)),
        )
        cv2.ellipse(image, center, axes, rng.uniform(0, 180), 0, 360, (rng.randint(0, 90),), cv2.FILLED)
    return image


def strike_through(
    image: ImageArray, ends: FloatArray, line_type: str, rng: RandomGenerator
) -> PixelRange | None:
    """Strike out all or part of the text between `ends` [2, 2], in place; return the columns crossed."""
    (left, left_y), (right, right_y) = ends
    if line_type == AMOUNT_DIGITS.key:  # Its right end includes the terminator.
        right = left + (right - left) * 0.7
    if right - left > 160 and rng.sample_bernoulli(0.4):
        left = rng.uniform(left, right - 100)
        right = rng.uniform(left + 80, right)
    left, right = max(left - rng.uniform(0, 12), 0), min(right + rng.uniform(0, 12), image.shape[1] - 1)
    if right - left < 40:
        return None
    xs, y = np.linspace(left, right, 4), (left_y + right_y) / 2
    strokes = [
        interpolate_spline(np.stack([xs, y + rng.gauss(0, 2) + rng.numpy_rng.normal(0, 1.4, 4)], 1))
        for _ in range(rng.choice([1, 1, 2, 2, 3]))
    ]
    image[:] = _draw_pen_strokes(image, strokes, rng.randint(130, 235), rng.choice([1, 1, 2]))
    return left, right


def occlude_characters(
    image: ImageArray, ends: FloatArray, character_count: int, line_type: str, rng: RandomGenerator
) -> PixelRange:
    """Cover part of the number between `ends` [2, 2] with a blot or hole, in place; return its columns."""
    first, last = ends[:, 0]
    if line_type == AMOUNT_DIGITS.key:
        last = first + (last - first) * 0.6
    # A hidden end digit leaves a number that is short but well-formed, so it is the likeliest choice.
    x = rng.choice([first, last]) if rng.sample_bernoulli(0.5) else rng.uniform(first, last)
    pitch, paper = max((last - first) / max(character_count - 1, 1), 1), float(np.median(image))
    radius = int(max(6, pitch * rng.uniform(0.5, rng.choice([0.8, 2.5]))))
    is_lighter = paper < 240 and rng.sample_bernoulli(0.5)
    shade = rng.uniform(paper + 8, 255) if is_lighter else paper * rng.uniform(0.05, 0.88)
    if line_type in (ACCOUNT_NUMBER.key, IFSC.key):
        index = round((x - first) / pitch)
        x = first + index * pitch
        if radius < x - first - pitch / 2 and radius < last - x - pitch / 2 and rng.sample_bernoulli(0.4):
            shade = paper  # Only the gap between characters shows the loss.
    column, row, half_height = int(x), rng.randint(20, 28), rng.randint(16, 40)
    if rng.sample_bernoulli(0.6):
        cv2.ellipse(image, (column, row), (radius, half_height), 0, 0, 360, (shade,), cv2.FILLED)
    else:
        corners = (column - radius, row - half_height), (column + radius, row + half_height)
        cv2.rectangle(image, *corners, (shade,), cv2.FILLED)
    return max(column - radius, 0), column + radius


def _draw_pen_strokes(
    image: ImageArray, strokes: list[FloatArray], density: int, thickness: int
) -> ImageArray:
    ink = np.zeros_like(image)
    draw_polylines(ink, strokes, (density,) * 3, thickness)
    return np.asarray(cv2.multiply(image, 255 - cv2.blur(ink, (2, 2)), scale=1 / 255))


def _apply_scanner_app_threshold(image: ImageArray, rng: RandomGenerator) -> ImageArray:
    """Binarize a blurred copy at an uneven level, so that strokes break or merge."""
    height, width = image.shape
    ink, paper = np.percentile(image[::2, ::2], (2, 70))
    level = (
        rng.uniform(0.5, 0.78) + rng.sample_smooth_noise((2 * width, 2 * height), (width // 20 + 2, 3)) * 0.04
    )
    blurred = cv2.resize(cv2.GaussianBlur(image, (5, 5), rng.uniform(0.3, 0.9)), None, fx=2, fy=2)
    return np.asarray(
        cv2.resize((blurred > ink + level * (paper - ink)).astype(np.uint8) * 255, (width, height))
    )
