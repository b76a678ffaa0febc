"""Recognition metrics over plain sequences, shared by `evaluate` and by validation during training."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import Levenshtein

CALIBRATION_BIN_COUNT = 10


@dataclass(frozen=True)
class CurvePoint:
    """The result of accepting every prediction whose confidence is at least `confidence`.

    Attributes:
        confidence: The threshold.
        coverage: The accepted predictions, as a fraction of all samples.
        errors: The number of incorrect predictions among the accepted.
        error_rate: The risk: `errors` as a fraction of the accepted predictions.
    """

    confidence: float
    coverage: float
    errors: int
    error_rate: float


def compute_character_error_rate(predictions: Iterable[str], references: Iterable[str]) -> float | None:
    """Return the total Levenshtein distance divided by the total length of `references`.

    The rate exceeds 1 if the predictions are much too long. It is None if `references` has no characters.
    """
    pairs = list(zip(predictions, references, strict=True))
    character_count = sum(len(reference) for _, reference in pairs)
    if not character_count:
        return None
    return sum(Levenshtein.distance(*pair) for pair in pairs) / character_count


def compute_risk_coverage(
    confidences: ArrayLike, correct: ArrayLike, sample_count: int | None = None
) -> tuple[CurvePoint, ...]:
    """Return the risk-coverage curve: one point for each distinct confidence, in descending order.

    Args:
        confidences: [N] the confidence of each prediction.
        correct: [N] whether each prediction is correct.
        sample_count: The denominator of coverage; by default N. Pass more to count samples that have no
            prediction.
    """
    pairs = zip(np.asarray(confidences, float).tolist(), np.asarray(correct, bool).tolist(), strict=True)
    ranked = sorted(pairs, reverse=True)
    points, accepted_count, error_count = [], 0, 0
    for confidence, ties in groupby(ranked, key=lambda pair: pair[0]):
        outcomes = [is_correct for _, is_correct in ties]
        accepted_count += len(outcomes)
        error_count += outcomes.count(False)
        coverage = accepted_count / (sample_count or len(ranked))
        points.append(CurvePoint(confidence, coverage, error_count, error_count / accepted_count))
    return tuple(points)


def get_coverage_at_risk(curve: Iterable[CurvePoint], max_error_rate: float) -> float:
    """Return the highest coverage on `curve` whose error rate is at most `max_error_rate`, or 0."""
    return max((point.coverage for point in curve if point.error_rate <= max_error_rate), default=0.0)


def compute_calibration_error(
    confidences: ArrayLike, correct: ArrayLike, bin_count: int = CALIBRATION_BIN_COUNT
) -> float | None:
    """Return the expected calibration error (ECE), or None if there are no predictions.

    It is the mean of |accuracy - mean confidence| over `bin_count` equal-width bins, weighted by their sizes.

    Args:
        confidences: [N] probabilities from 0 to 1.
        correct: [N] whether each prediction is correct.
        bin_count: The number of bins.
    """
    probabilities = np.asarray(confidences, float)
    if not probabilities.size:
        return None
    bins = np.minimum((probabilities * bin_count).astype(int), bin_count - 1)
    residuals = np.bincount(bins, np.asarray(correct, float) - probabilities)
    return float(np.abs(residuals).sum() / probabilities.size)
