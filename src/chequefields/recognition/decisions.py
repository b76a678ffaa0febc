"""From predictions to the states `read`, `unsure` and `empty`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from chequefields.fields import parsers
from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, DATE, HOLDER, IFSC, MICR, PAYEE, Value
from chequefields.recognition.confidence import (
    Weights,
    compute_confidence,
    extract_probability_features,
)
from chequefields.recognition.config import DECODER
from chequefields.recognition.decoders import EMPTY_VALUE, Posterior, get_top_candidate
from chequefields.recognition.prediction import FieldPrediction
from chequefields.results import Field

AGREEMENT = "agreement"
"""The key, among the confidence weights and the thresholds, for figures and words taken together."""
DEFAULT_THRESHOLDS = {
    "date": 0.93, "ifsc": 0.93, "acno": 0.93, "micr": 0.95, "name": 0.98, "holder": 0.98,
    "amount": 0.99, "words": 0.98, AGREEMENT: 0.97, "empty": 0.95, "mark": 0.98,
}  # fmt: skip
"""The thresholds of a model that is trained from scratch."""
CALIBRATED = tuple(key for key in DEFAULT_THRESHOLDS if key not in ("empty", "mark"))
_MIN_NAME_LETTERS = 3
_MIN_EMPTY_PROBABILITY = 0.02
"""A field that is more probably empty than this, and than its top candidate, gets no guess."""
_NEVER_EMPTY = (IFSC.key, MICR.key, HOLDER.key)
"""These are located by their print, so a blank one is a failure of recognition."""
_MAX_UNSURE_CONFIDENCE = 0.5


@dataclass(frozen=True)
class DecisionConfig:
    """The confidence `weights` and the acceptance `thresholds` of a model, by field key."""

    weights: Mapping[str, Weights]
    thresholds: Mapping[str, float]


def get_guess(key: str, prediction: FieldPrediction) -> Value | None:
    """Return the top candidate as results give it, or None if the field is more probably blank."""
    guess, probability = get_top_candidate(prediction.posterior)
    if guess is None or prediction.posterior.get(EMPTY_VALUE, 0) > max(probability, _MIN_EMPTY_PROBABILITY):
        return None
    # A cross or a filler stroke on a blank line decodes as a letter or two.
    letter_count = min(sum(map(str.isalpha, text)) for text in (str(guess), prediction.text))
    if key == PAYEE.key and letter_count < _MIN_NAME_LETTERS:
        return None
    return re.sub(r"(?i)^for ", "", str(guess)) if key == HOLDER.key else guess


def apply_thresholds(key: str, field: Field, prediction: FieldPrediction, config: DecisionConfig) -> Field:
    """Return the located `field` with the state and the value that its own `prediction` supports."""
    field = replace(
        field, state="unsure", confidence=0.0, text=prediction.text, time_steps=prediction.time_steps
    )
    empty_probability = prediction.posterior.get(EMPTY_VALUE, 0)
    if empty_probability >= config.thresholds["empty"] and key not in _NEVER_EMPTY:
        return replace(field, state="empty", confidence=empty_probability)
    if (guess := get_guess(key, prediction)) is None:
        return field
    confidence = compute_confidence(prediction.features, config.weights[key])
    confidence /= 1 + confidence * prediction.error_odds
    is_accepted = confidence >= config.thresholds[key]
    if key == DATE.key and isinstance(guess, str):
        return replace(field, invalid=True, text=guess) if is_accepted else field
    field = replace(field, guess=guess, confidence=confidence)
    if not is_accepted:
        return field
    parts = parsers.split_micr(str(guess)) if key == MICR.key else None
    return replace(field, state="read", value=guess, own_value=guess, parts=parts)


def compute_joint_probability(digits: Posterior, words: Posterior) -> tuple[Value | None, float]:
    """Return the amount that both posteriors support most, and the probability that both say it."""
    joint = {value: p * words.get(value, 0) for value, p in digits.items() if value != EMPTY_VALUE}
    total = sum(joint.values())
    if not total:
        return None, 0
    value = max(joint, key=joint.__getitem__)
    return value, joint[value] / (total + DECODER.mismatch_prior * (1 - total))


def reconcile_amounts(
    fields: Mapping[str, Field], predictions: Mapping[str, FieldPrediction], config: DecisionConfig
) -> dict[str, Field]:
    """Return the two amount fields, `read` only if figures and words each prefer the same value."""
    amounts = {key: fields[key] for key in (AMOUNT_DIGITS.key, AMOUNT_WORDS.key) if key in fields}
    is_complete = len(amounts) == 2 and not any(
        field.state == "empty" or predictions[key].is_truncated for key, field in amounts.items()
    )
    if is_complete:
        value, probability = compute_joint_probability(*(predictions[key].posterior for key in amounts))
        # False agreements are too rare to calibrate on, so calibration may only lower the probability.
        calibrated = compute_confidence(extract_probability_features(probability), config.weights[AGREEMENT])
        confidence = min(probability, calibrated)
        if (
            all(field.guess == value for field in amounts.values())
            and confidence >= config.thresholds[AGREEMENT]
        ):
            return {
                key: replace(field, state="read", value=value, confidence=confidence)
                for key, field in amounts.items()
            }
        for key, field in amounts.items():
            if value and field.own_value is None and confidence > (field.confidence or 0):
                amounts[key] = replace(field, guess=value, confidence=confidence)
    return {
        key: replace(field, state="unsure", value=None) if field.state == "read" else field
        for key, field in amounts.items()
    }


def mark_unsure(field: Field) -> Field:
    """Return `field` with only its guess, for when the image does not show enough to accept a value."""
    confidence = min(field.confidence or 0, _MAX_UNSURE_CONFIDENCE) if field.guess else 0.0
    return replace(
        field, state="unsure", value=None, confidence=confidence, own_value=None, invalid=False, parts=None
    )
