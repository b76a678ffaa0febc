"""Conversions between probabilities and log odds."""

import math
from collections.abc import Sequence


def sigmoid(x: float) -> float:
    return 0.5 * (1 + math.tanh(x / 2))


def logit(probability: float) -> float:
    """Return the log odds of `probability`, clipped to [1e-6, 1 - 1e-6]."""
    clipped = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(clipped / (1 - clipped))


def apply_platt_scaling(probability: float, platt_parameters: Sequence[float]) -> float:
    """Calibrate `probability` with the slope and the bias in `platt_parameters`."""
    slope, bias = platt_parameters
    return sigmoid(slope * logit(probability) + bias)
