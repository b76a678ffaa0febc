import numpy as np
import pytest

from chequefields.evaluation.metrics import (
    compute_calibration_error,
    compute_character_error_rate,
    compute_risk_coverage,
    get_coverage_at_risk,
)


@pytest.mark.parametrize(
    ("predictions", "references", "expected"),
    [
        (["1234"], ["1234"], 0),
        (["1284", "", "567"], ["1234", "90", "56"], 4 / 8),
        (["123"], ["1"], 2),
        (["1"], [""], None),
    ],
)
def test_character_error_rate_pools_edits_over_reference_length(predictions, references, expected):
    assert compute_character_error_rate(predictions, references) == expected


def test_risk_coverage_tied_confidences_share_one_point():
    curve = compute_risk_coverage([0.5, 0.9, 0.8, 0.8], [True, True, True, False], sample_count=5)
    assert [(point.confidence, point.coverage, point.errors) for point in curve] == [
        (0.9, 0.2, 0),
        (0.8, 0.6, 1),
        (0.5, 0.8, 1),
    ]
    assert [get_coverage_at_risk(curve, rate) for rate in (0, 0.2, 0.25)] == [0.2, 0.2, 0.8]


def test_calibration_error_weights_bins_by_size():
    error = compute_calibration_error([1.0, 0.9, 0.95, 0.15], [True, True, False, True])
    assert error == pytest.approx(3 / 4 * (0.95 - 2 / 3) + 1 / 4 * 0.85)


def test_calibration_error_calibrated_predictions_is_near_zero():
    rng = np.random.default_rng(0)
    confidences = rng.random(20_000)
    assert compute_calibration_error(confidences, rng.random(20_000) < confidences) < 0.015


def test_metrics_without_predictions_are_empty():
    assert compute_calibration_error([], []) is None
    assert compute_risk_coverage([], []) == ()
