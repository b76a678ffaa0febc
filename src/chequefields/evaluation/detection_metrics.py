"""Detection metrics: IoU, accuracy at IoU thresholds, and mean absolute error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chequefields.evaluation.confidence_intervals import Estimate, sample_bootstrap_weights
from chequefields.evaluation.matching import Comparison
from chequefields.fields.specs import FIELDS, SIX_FIELDS
from chequefields.geometry import FloatArray

_FIELDS_BY_ROW = {**{key: (key,) for key in FIELDS}, "six": SIX_FIELDS, "eight": FIELDS}
_METRIC_COUNT = 4


@dataclass(frozen=True)
class BoxScore:
    """The metrics of one field, or their mean over fields. The attribute names are keys of `report.json`.

    Attributes:
        boxes: The number of labelled boxes.
        iou: The mean IoU; an undetected field counts as 0.
        acc50: The fraction of boxes with an IoU of at least 0.5.
        acc75: The fraction with at least 0.75.
        mae: The mean absolute error of normalized edges, over the detected fields.
    """

    boxes: int
    iou: Estimate
    acc50: Estimate
    acc75: Estimate
    mae: Estimate | None


def score_boxes(comparisons: Sequence[Comparison]) -> dict[str, BoxScore]:
    """Return the score of each labelled field, and the macro averages "six" and "eight"."""
    # Both [image, field, metric]: the sum of the metric, and the number of boxes in that sum.
    sums, counts = np.zeros((2, len(comparisons), len(FIELDS), _METRIC_COUNT))
    for image_index, comparison in enumerate(comparisons):
        for pair in comparison.fields:
            if pair.ground_truth:
                index = image_index, FIELDS.index(pair.name)
                sums[index] += pair.iou, pair.iou >= 0.5, pair.iou >= 0.75, pair.coordinate_error or 0
                counts[index] += 1, 1, 1, pair.coordinate_error is not None
    weights = sample_bootstrap_weights(len(comparisons))
    resampled_sums, resampled_counts = np.tensordot(weights, sums, 1), np.tensordot(weights, counts, 1)
    scores = {}
    for row, keys in _FIELDS_BY_ROW.items():
        columns = [FIELDS.index(key) for key in keys]
        iou, acc50, acc75, mae = (
            _estimate_macro_average(resampled_sums[:, columns, metric], resampled_counts[:, columns, metric])
            for metric in range(_METRIC_COUNT)
        )
        if iou and acc50 and acc75:
            scores[row] = BoxScore(int(counts[:, columns, 0].sum()), iou, acc50, acc75, mae)
    return scores


def _estimate_macro_average(sums: FloatArray, counts: FloatArray) -> Estimate | None:
    """Both arrays are [resample, field], and their first row is the original sample."""
    field_counts = (counts > 0).sum(axis=1)
    if not field_counts[0]:
        return None
    is_defined = field_counts > 0
    means = (sums / np.maximum(counts, 1)).sum(axis=1)[is_defined] / field_counts[is_defined]
    low, high = np.percentile(means, (2.5, 97.5)).tolist()
    return Estimate(float(means[0]), low, high)
