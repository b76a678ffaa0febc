"""95% confidence intervals: bootstrap and Wilson."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from chequefields.geometry import FloatArray

RESAMPLE_COUNT = 1000
_Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A point estimate and its interval. The attribute names are keys of `report.json`."""

    value: float
    low: float
    high: float


def sample_bootstrap_weights(image_count: int) -> FloatArray:
    """Return [1 + RESAMPLE_COUNT, image_count]: a row of ones, then each image's count in each resample.

    Images are resampled rather than fields, because the errors within one image are correlated.
    """
    probabilities = np.full(image_count, 1 / image_count)
    counts = np.random.default_rng(0).multinomial(image_count, probabilities, RESAMPLE_COUNT)
    return np.vstack([np.ones(image_count), counts])


def estimate_proportion(count: int, total: int) -> Estimate | None:
    """Return `count / total` with its Wilson interval, which has a positive width even if `count` is 0."""
    if not total:
        return None
    center = (count + _Z**2 / 2) / (total + _Z**2)
    half_width = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Estimate(count / total, max(center - half_width, 0), min(center + half_width, 1))
