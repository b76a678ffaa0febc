"""Labelled images for the detector, sampled at random and degraded anew each time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from chequefields.datasets import LabelledCheque, LabelledField, Sample
from chequefields.datasets.images import load_page_image
from chequefields.errors import InputError
from chequefields.fields.specs import HOLDER
from chequefields.geometry import CHEQUE_WIDTH, FloatArray, ImageArray, as_quad, box_to_quad, measure_sides
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.synthesis import augmentation
from chequefields.synthesis.rng import RandomGenerator

_MAX_PIXELS_PER_MM = 7.0
_NEGATIVE_LONG_SIDE = 500


def get_labelled_field(cheque: LabelledCheque, key: str) -> LabelledField | None:
    """Return the field `key`, which may be the holder; None if it is absent or unlabelled."""
    if key != HOLDER.key:
        return cheque.fields.get(key)
    holder = cheque.extra.get(HOLDER.key)
    return LabelledField(as_quad(holder["quad"]), holder.get("value"), holder.get("text")) if holder else None


@dataclass(frozen=True)
class TrainingImage:
    """An image with one of its cheques, or a negative sample."""

    pyramid: ImagePyramid
    cheque: LabelledCheque | None

    @property
    def corners(self) -> FloatArray:
        return np.array(self.cheque.corners if self.cheque else box_to_quad((0, 0, *self.pyramid.size)))

    def get_field(self, key: str) -> LabelledField | None:
        assert self.cheque
        return get_labelled_field(self.cheque, key)

    def is_labelled(self, key: str) -> bool:
        """Return whether the labels say if the field is present. Users may label only some fields."""
        return self.cheque is not None and (key in self.cheque.fields or key in self.cheque.extra)


class TrainingPool:
    """Generated images, mixed with `real` ones that are sampled with probability `real_share`."""

    def __init__(self, generated: Sequence[Sample], real: Sequence[Sample], real_share: float) -> None:
        self._generated = [(sample, cheque) for sample in generated for cheque in sample.cheques]
        self._real = [(sample, cheque) for sample in real for cheque in sample.cheques]
        self._negatives = [sample for sample in (*generated, *real) if not sample.cheques]
        self._real_share = real_share if self._real else 0
        if not self._generated or not self._negatives:
            raise InputError("training needs generated images both with and without cheques")

    def sample_cheque(self, rng: RandomGenerator, min_pixels_per_mm: float) -> TrainingImage:
        """Sample a cheque, degraded to a resolution of at least `min_pixels_per_mm`."""
        sample, cheque = rng.choice(self._real if rng.sample_bernoulli(self._real_share) else self._generated)
        long_side_mm = max(sample.width, sample.height) / measure_sides(cheque.corners)[0] * CHEQUE_WIDTH
        image = load_page_image(sample).decode_gray(round(long_side_mm * _MAX_PIXELS_PER_MM * 0.98))
        image, _ = degrade_image(image, max(image.shape) / long_side_mm, min_pixels_per_mm, rng)
        return TrainingImage(ImagePyramid(image, (sample.width, sample.height)), cheque)

    def sample_negative(self, rng: RandomGenerator) -> TrainingImage:
        sample = rng.choice(self._negatives)
        image = load_page_image(sample).decode_gray(_NEGATIVE_LONG_SIDE)
        return TrainingImage(ImagePyramid(image, (sample.width, sample.height)), None)


def degrade_image(
    image: ImageArray, pixels_per_mm: float, min_pixels_per_mm: float, rng: RandomGenerator
) -> tuple[ImageArray, float]:
    """Binarize a gray `image`, or blur, downscale and compress it.

    Returns:
        The image, and the standard deviation in mm of the Gaussian blur that it is equivalent to.
    """
    if rng.sample_bernoulli(0.07):
        blurred = np.asarray(cv2.GaussianBlur(image, (3, 3), rng.uniform(0.2, 0.9)), np.uint8)
        return augmentation.binarize_image(blurred, rng), 1.2 / pixels_per_mm
    target = _MAX_PIXELS_PER_MM * math.exp(
        min(0, rng.uniform(math.log(min_pixels_per_mm / _MAX_PIXELS_PER_MM), 0.45))
    )
    factor = min(1.0, target / pixels_per_mm)
    sigma = 0.3 / factor * (rng.uniform(1, 2.4) if rng.sample_bernoulli(0.3) else 1)
    variance = sigma**2 + (0.4 / factor) ** 2
    if rng.sample_bernoulli(0.08):  # Heavier ink.
        image = np.asarray(cv2.erode(image, np.ones((2, 2), np.uint8)))
        variance += 0.5
    if sigma > 0.4:
        image = np.asarray(cv2.GaussianBlur(image, (2 * round(2 * sigma) + 1,) * 2, sigma))
    if rng.sample_bernoulli(0.06):  # Motion blur.
        kernel_size = rng.choice([(5, 1), (1, 5), (3, 1), (1, 3)])
        image = np.asarray(cv2.blur(image, kernel_size))
        variance += max(kernel_size) ** 2 / 12
    if factor < 1:
        image = np.asarray(cv2.resize(image, None, fx=factor, fy=factor))
    if rng.sample_bernoulli(0.12):
        image = augmentation.sharpen_image(image, rng)
    if factor < 0.8 and rng.sample_bernoulli(0.6):
        image = augmentation.apply_jpeg_compression(image, rng.randint(30, 90))
    return image, math.sqrt(variance) / pixels_per_mm


def apply_photometric_noise(image: ImageArray, rng: RandomGenerator) -> ImageArray:
    """Apply lighting or a tone curve, and sensor noise. They cost least on a finished crop."""
    adjust = augmentation.apply_lighting if rng.sample_bernoulli(0.5) else augmentation.apply_tone_curve
    image = adjust(image, rng)
    return augmentation.add_noise(image, rng) if rng.sample_bernoulli(0.5) else image
