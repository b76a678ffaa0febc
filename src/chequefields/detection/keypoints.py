"""Keypoint decoding from heatmaps, and the regularization of quads that lie on one plane."""

import numpy as np

from chequefields.detection.config import KEYPOINT_STRIDE
from chequefields.geometry import FloatArray

UNCERTAIN_CORNER_WEIGHT = 0.3
"""Scales the weights of corners whose edges should have little influence in `regularize_quads`."""
_NEIGHBOR_OFFSETS = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])
_RIDGE_PENALTY = np.diag([1.0, 100.0])
"""On the edges' mean slope, and on its change across `_POSITION_SCALE` pixels."""
_POSITION_SCALE = 200
_MAX_SLOPE = 0.5
_REWEIGHTING_ITERATIONS = 3


def compute_heatmaps(maps: FloatArray) -> FloatArray:
    """Return the spatial softmax [K, H, W] of `maps` [3 * K, H, W]: K logits, K x offsets, K y offsets."""
    logits = maps[: len(maps) // 3]
    heatmaps = np.exp(logits - logits.max((1, 2), keepdims=True))
    return np.asarray(heatmaps / heatmaps.sum((1, 2), keepdims=True))


def decode_keypoints(maps: FloatArray, heatmaps: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the keypoints [K, 2] in input pixels, and the probability [K] around each peak."""
    count, row_count, column_count = heatmaps.shape
    peaks = np.stack(np.divmod(heatmaps.reshape(count, -1).argmax(1), column_count)[::-1], 1)
    unclipped = peaks[:, None] + _NEIGHBOR_OFFSETS
    cells = np.clip(unclipped, 0, (column_count - 1, row_count - 1))
    channel, x, y = np.arange(count)[:, None], cells[..., 0], cells[..., 1]
    weights = heatmaps[channel, y, x] * (cells == unclipped).all(-1) + 1e-12
    estimates = cells + 0.5 + np.stack([maps[count + channel, y, x], maps[2 * count + channel, y, x]], -1)
    probabilities = weights.sum(1)
    return (estimates * weights[..., None]).sum(1) / probabilities[:, None] * KEYPOINT_STRIDE, probabilities


def regularize_quads(quads: FloatArray, weights: FloatArray) -> FloatArray:
    """Give `quads` [N, 4, 2], which are rectangles on one cheque, consistent edge directions.

    In a roughly rectified image, an edge's slope is linear in its position. That line is fitted to all
    edges, by their lengths and their corners' `weights` [N, 4], and each edge is rotated to match it.
    """
    horizontal_slopes, horizontal_intercepts = _fit_edges(quads, weights, [0, 3], [1, 2])
    vertical_slopes, vertical_intercepts = _fit_edges(quads[..., ::-1], weights, [0, 1], [3, 2])
    # Each corner is the intersection of y = a * x + b and x = c * y + d.
    a, b = horizontal_slopes[:, [0, 0, 1, 1]], horizontal_intercepts[:, [0, 0, 1, 1]]
    c, d = vertical_slopes[:, [0, 1, 1, 0]], vertical_intercepts[:, [0, 1, 1, 0]]
    x = (c * b + d) / (1 - a * c)
    return np.stack([x, a * x + b], -1)


def _fit_edges(
    quads: FloatArray, corner_weights: FloatArray, starts: list[int], ends: list[int]
) -> tuple[FloatArray, FloatArray]:
    """Return the slopes and intercepts [N, 2] of the edges from corners `starts` to corners `ends`."""
    start, end = quads[:, starts], quads[:, ends]
    start_weights, end_weights = corner_weights[:, starts], corner_weights[:, ends]
    run, rise = (end - start).transpose(2, 0, 1)
    pivot_fraction = (end_weights**2 / (start_weights**2 + end_weights**2))[..., None]
    x, y = (start + (end - start) * pivot_fraction).transpose(2, 0, 1)
    features = np.stack([np.ones_like(y), (y - y.mean()) / _POSITION_SCALE], -1)
    weights = prior_weights = start_weights * end_weights
    for _ in range(_REWEIGHTING_ITERATIONS):  # Reweighted least squares suppresses a misplaced corner.
        design = (features * (run * weights)[..., None]).reshape(-1, 2)
        coefficients = np.linalg.solve(
            design.T @ design + _RIDGE_PENALTY, design.T @ (rise * weights).ravel()
        )
        slopes = (features @ coefficients).clip(-_MAX_SLOPE, _MAX_SLOPE)
        weights = prior_weights / np.hypot(1, rise - slopes * run)
    return slopes, y - slopes * x
