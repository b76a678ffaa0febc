"""The confidence model: logistic regression over features of a field's top candidate."""

import math
from collections.abc import Mapping, Sequence

from chequefields.inference.probability import logit, sigmoid
from chequefields.recognition.decoders import Posterior, get_top_candidate

Features = Mapping[str, float]
Weights = Mapping[str, float]
"""The weight of each feature. A missing feature has the weight 0."""

IDENTITY_WEIGHTS: Weights = {"log_odds": 1.0}
"""The weights that return the decoder's own probability."""
_FULL_PIXELS_PER_MM = 6.0


def extract_probability_features(probability: float) -> Features:
    """Return the features for Platt scaling of `probability` alone."""
    return {"bias": 1, "log_odds": logit(probability)}


def extract_features(
    fused: Posterior, per_crop: Sequence[Posterior], weakest_character: float, pixels_per_mm: float
) -> Features:
    """Describe the top candidate of `fused`, the posterior that was fused from `per_crop`.

    Returns:
        `bias`, always 1; `log_odds` of the candidate; its `margin` over the runner-up; `in_grammar`, the log
        odds that the free decoding parses; the log odds of the `weakest_character`; `agreement`, the
        candidate's log odds in the crop that supports it least; and `resolution`, 0 when it is ample.
    """
    candidate, probability = get_top_candidate(fused)
    runner_up = max((other for value, other in fused.items() if value != candidate), default=0)
    return {
        **extract_probability_features(probability),
        "margin": logit(probability / (probability + runner_up + 1e-12)),
        "in_grammar": logit(sum(fused.values())),
        "weakest_character": logit(weakest_character),
        "agreement": logit(min(posterior.get(candidate or "", 0) for posterior in per_crop)),
        "resolution": math.log(min(1, pixels_per_mm / _FULL_PIXELS_PER_MM)),
    }


def compute_confidence(features: Features, weights: Weights) -> float:
    """Return the probability that the top candidate with these `features` is correct."""
    return sigmoid(sum(weight * features[name] for name, weight in weights.items()))
