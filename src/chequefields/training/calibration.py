"""Fits the confidence of exported networks to their accuracy on images that training never saw."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from chequefields.datasets import LabelledCheque, LabelledField, Sample
from chequefields.datasets.images import load_page_image
from chequefields.detection import ChequeDetector
from chequefields.evaluation.matching import build_page, compare, is_same_value, locate_all
from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, FIELDS, HOLDER
from chequefields.inference.model_config import write_model_config
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition import decisions
from chequefields.recognition.charset import ILLEGIBLE
from chequefields.recognition.confidence import (
    IDENTITY_WEIGHTS,
    Features,
    Weights,
    extract_probability_features,
)
from chequefields.recognition.decoders import get_top_candidate
from chequefields.recognition.prediction import FieldPrediction
from chequefields.recognition.recognizer import CHEQUE_PIXELS, MODEL_CONSTANTS, ChequeRecognizer
from chequefields.results import Field, format_value
from chequefields.training.image_pool import get_labelled_field

CalibrationSample = tuple[Features, bool]
"""The features of a prediction, and whether it is correct."""

DEFAULT_RECROP_THRESHOLD = 0.999
_MIN_CORRECT_IOU = 0.75
_MIN_PROBABILITY = 0.1
"""Less probable candidates are left out, so that the fit is best near the thresholds."""
_PLATT_FEATURES = ("bias", "log_odds")
_PLATT_PENALTY, _FEATURE_PENALTY = 1.0, 100.0
"""L2 penalties towards `IDENTITY_WEIGHTS`. The other features are correlated, and errors are few."""


def fit_logistic_regression(samples: Sequence[CalibrationSample]) -> dict[str, float]:
    """Return the weight of each feature, by damped Newton steps. No samples give `IDENTITY_WEIGHTS`."""
    names = list(samples[0][0] if samples else _PLATT_FEATURES)
    inputs = np.array([[features[name] for name in names] for features, _ in samples]).reshape(-1, len(names))
    targets = np.array([is_correct for _, is_correct in samples])
    prior = np.array([IDENTITY_WEIGHTS.get(name, 0.0) for name in names])
    penalties = np.array([_PLATT_PENALTY if name in _PLATT_FEATURES else _FEATURE_PENALTY for name in names])
    weights = prior.copy()
    for _ in range(300):
        predicted = 0.5 * (1 + np.tanh(inputs @ weights / 2))
        gradient = inputs.T @ (predicted - targets) + penalties * (weights - prior)
        hessian = inputs.T * (predicted * (1 - predicted) + 0.005) @ inputs + np.diag(penalties)
        weights -= 0.5 * np.linalg.solve(hessian, gradient)
    return {name: round(weight, 3) for name, weight in zip(names, weights.tolist(), strict=True)}


def calibrate_locator(directory: Path, samples: Sequence[Sample]) -> dict[str, list[float]]:
    """Return each field's Platt slope and bias. The locator in `directory` must have [1, 0] for each."""
    by_field: dict[str, list[CalibrationSample]] = {key: [] for key in FIELDS}
    for sample, page in zip(samples, locate_all(ChequeDetector(directory), samples), strict=True):
        for pair in compare(sample, page).fields:
            if pair.prediction and pair.name in by_field:
                features = extract_probability_features(pair.prediction.score)
                by_field[pair.name].append((features, pair.iou >= _MIN_CORRECT_IOU))
    fits = {key: fit_logistic_regression(field_samples) for key, field_samples in by_field.items()}
    return {key: [weights["log_odds"], weights["bias"]] for key, weights in fits.items()}


def write_reader_config(directory: Path, version: str, initial_config: Mapping[str, Any] = {}) -> None:
    """Write `reader.json`, with the calibration and thresholds of `initial_config` or else the defaults."""
    defaults = {
        "calibration": dict.fromkeys(decisions.CALIBRATED, IDENTITY_WEIGHTS),
        "sure": decisions.DEFAULT_THRESHOLDS,
        "recrop_threshold": DEFAULT_RECROP_THRESHOLD,
    }
    entries = {key: initial_config.get(key, default) for key, default in defaults.items()}
    write_model_config(directory, "reader", version=version, **entries, constants=MODEL_CONSTANTS)


def calibrate_reader(directory: Path, samples: Iterable[Sample]) -> dict[str, Weights]:
    """Return the confidence weights of each field, for the reader in `directory`."""
    by_field = collect_reader_samples(directory, samples)
    return {key: fit_logistic_regression(by_field[key]) for key in decisions.CALIBRATED}


def collect_reader_samples(directory: Path, samples: Iterable[Sample]) -> dict[str, list[CalibrationSample]]:
    """Locate and recognize `samples`, and compare each field's top candidate with its label."""
    detector, recognizer = ChequeDetector(directory), ChequeRecognizer(directory)
    by_field: dict[str, list[CalibrationSample]] = defaultdict(list)
    for sample in samples:
        page_image = load_page_image(sample)
        page = build_page(sample, detector.locate(page_image), (page_image.width, page_image.height))
        pyramid = ImagePyramid.decode_for_cheque(page_image, CHEQUE_PIXELS)
        for pair in compare(sample, page).cheques:
            if pair.ground_truth and pair.prediction:
                holder = get_labelled_field(pair.ground_truth, HOLDER.key)
                cheque = pair.prediction.replace_fields(
                    {HOLDER.key: Field(holder.quad, 1) if holder else None}
                )
                pyramid = pyramid.ensure_resolution(page_image, cheque.corners, CHEQUE_PIXELS)
                for key, calibration_sample in _score_predictions(
                    pair.ground_truth, recognizer.predict(pyramid, cheque)
                ):
                    by_field[key].append(calibration_sample)
    return by_field


def _score_predictions(
    ground_truth: LabelledCheque, predictions: Mapping[str, FieldPrediction]
) -> Iterator[tuple[str, CalibrationSample]]:
    expected = {
        key: value
        for key, prediction in predictions.items()
        if (value := _get_expected_value(get_labelled_field(ground_truth, key))) is not None
        and not prediction.is_truncated
    }
    for key, value in expected.items():
        prediction = predictions[key]
        guess = decisions.get_guess(key, prediction)
        if guess and get_top_candidate(prediction.posterior)[1] > _MIN_PROBABILITY:
            yield key, (prediction.features, is_same_value(key, format_value(guess), value))
    amount_keys = AMOUNT_DIGITS.key, AMOUNT_WORDS.key
    if all(key in expected for key in amount_keys):
        amount, probability = decisions.compute_joint_probability(
            *(predictions[k].posterior for k in amount_keys)
        )
        if probability > _MIN_PROBABILITY:
            is_correct = all(is_same_value(key, format_value(amount), expected[key]) for key in amount_keys)
            yield decisions.AGREEMENT, (extract_probability_features(probability), is_correct)


def _get_expected_value(label: LabelledField | None) -> str | None:
    """Return "" where any value would be wrong, and None where the label does not say."""
    if label is None or ILLEGIBLE in (label.text or ""):
        return ""
    return label.value
