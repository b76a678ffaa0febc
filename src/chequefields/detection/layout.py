"""The field boxes and the attributes of one cheque, from one pass of the layout network."""

from dataclasses import dataclass

import numpy as np

from chequefields.detection import config, keypoints
from chequefields.geometry import (
    FloatArray,
    box_to_quad,
    compute_homography,
    is_convex_clockwise,
    transform_points,
)
from chequefields.inference.onnx_model import OnnxModel
from chequefields.inference.preprocessing import ImagePyramid, standardize_image
from chequefields.inference.probability import sigmoid

PRESENCE_THRESHOLD = 0.5
_MAX_IFSC_CANDIDATES = 4
_MIN_IFSC_PROBABILITY = 0.004
_IFSC_SUPPRESSION_ROWS, _IFSC_SUPPRESSION_COLUMNS = 1, 3
"""Heatmap cells on each side of a peak that count as the same candidate."""


@dataclass(frozen=True)
class Detection:
    """A quad [4, 2] in image pixels, with the network's uncalibrated score."""

    quad: FloatArray
    raw_score: float


@dataclass(frozen=True)
class Layout:
    """The layout network's output for one cheque, in image pixels.

    Attributes:
        corners: The cheque's refined corners [4, 2].
        boxes: The fields that are present, by key, except the IFSC.
        attributes: The probability of each of `config.ATTRIBUTES`.
        ifsc_candidates: The center [2] and the probability of each candidate, the most probable first.
    """

    corners: FloatArray
    boxes: dict[str, Detection]
    attributes: dict[str, float]
    ifsc_candidates: list[tuple[FloatArray, float]]

    @property
    def score(self) -> float:
        """The probability that the input was an upright cheque."""
        return self.attributes[config.CHEQUE_CLASS]


def predict_layout(network: OnnxModel, pyramid: ImagePyramid, corners: FloatArray) -> Layout:
    """Run the layout `network` on the cheque whose approximate `corners` [4, 2] are given."""
    area = config.project_box(corners, config.LAYOUT_AREA)
    (maps,), (logits,) = network(standardize_image(pyramid.crop(area, config.LAYOUT_SIZE)))
    attributes = dict(zip(config.ATTRIBUTES, map(sigmoid, logits.tolist()), strict=True))
    heatmaps = keypoints.compute_heatmaps(maps)
    points, probabilities = keypoints.decode_keypoints(maps, heatmaps)
    corner_probabilities = probabilities[:-1].reshape(-1, 4)
    presence = np.array([attributes[name] for name in config.BOX_CLASSES])
    weights = corner_probabilities * (presence[:, None] + 1e-3)
    weights[0] *= keypoints.UNCERTAIN_CORNER_WEIGHT  # The cheque's own are often cut off or white on white.
    to_image = compute_homography(box_to_quad((0, 0, *config.LAYOUT_SIZE)), area)
    quads = transform_points(to_image, keypoints.regularize_quads(points[:-1].reshape(-1, 4, 2), weights))
    boxes = {
        name: Detection(quad, attributes[name] * float(quad_probabilities.min()))
        for name, quad, quad_probabilities in zip(
            config.BOX_CLASSES, quads, corner_probabilities, strict=True
        )
        if attributes[name] > PRESENCE_THRESHOLD and is_convex_clockwise(quad)
    }
    cheque = boxes.pop(config.CHEQUE_CLASS, None)
    candidates = [
        (transform_points(to_image, center), probability)
        for center, probability in _find_ifsc_candidates(heatmaps[-1])
    ]
    return Layout(cheque.quad if cheque else corners, boxes, attributes, candidates)


def _find_ifsc_candidates(heatmap: FloatArray) -> list[tuple[FloatArray, float]]:
    """Return the peaks of `heatmap` in input pixels, after non-maximum suppression."""
    candidates: list[tuple[FloatArray, float]] = []
    heatmap = heatmap.copy()
    while len(candidates) < _MAX_IFSC_CANDIDATES and heatmap.max() > _MIN_IFSC_PROBABILITY:
        row, column = divmod(int(heatmap.argmax()), heatmap.shape[1])
        window = heatmap[
            max(row - _IFSC_SUPPRESSION_ROWS, 0) : row + _IFSC_SUPPRESSION_ROWS + 1,
            max(column - _IFSC_SUPPRESSION_COLUMNS, 0) : column + _IFSC_SUPPRESSION_COLUMNS + 1,
        ]
        candidates.append(((np.array([column, row]) + 0.5) * config.KEYPOINT_STRIDE, float(window.sum())))
        window[:] = 0
    return candidates
