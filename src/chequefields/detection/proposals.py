"""Region proposals: approximate corners of whatever may be a cheque."""

import cv2
import numpy as np

from chequefields.detection import config
from chequefields.geometry import Box, FloatArray, box_to_quad, is_convex_clockwise, measure_sides
from chequefields.inference.onnx_model import OnnxModel
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.inference.probability import logit

TILES: list[Box] = [(x, y, x + 0.5, y + 0.5) for y in (0, 0.25, 0.5) for x in (0, 0.25, 0.5)]
"""Overlapping tiles, as fractions of the image, in which cheques are as large and as few as in training."""
_MIN_CENTER_LOGIT = logit(0.2)
_MAX_PROPOSALS = 8
_MERGE_DISTANCE = 0.12
"""Cells whose corners agree within this fraction of the cheque's width are averaged."""
_SUPPRESSION_DISTANCE = 0.5
"""Cells whose centers lie within this fraction of the cheque's height are suppressed."""
_ENLARGEMENT = 1.65
_TEXT_MAP_SIDE = 448
_MIN_STROKE_CONTRAST = 30
_TEXT_WINDOW = 32
_MIN_TEXT_DENSITY = 0.06
_MASK_SCALE = 1.08


def propose_cheques(network: OnnxModel, pyramid: ImagePyramid, tile: Box = (0, 0, 1, 1)) -> list[FloatArray]:
    """Return quads [4, 2] in image pixels, the most probable first, after non-maximum suppression.

    Args:
        tile: The part of the image to search, as fractions of its size, with the image's aspect ratio.
    """
    area = np.multiply(box_to_quad(tile), pyramid.size)
    size = config.compute_scene_size(*pyramid.decoded_size)
    (maps,) = network(config.build_scene_input(pyramid.crop(area, size)))
    rows, columns = np.nonzero(maps[0, 0] > _MIN_CENTER_LOGIT)
    scores = 1 / (1 + np.exp(-maps[0, 0, rows, columns]))
    offsets = maps[0, 1:, rows, columns].reshape(-1, 4, 2) * config.CORNER_GAIN
    cells = np.stack([columns, rows], 1)[:, None] + 0.5
    quads = (cells + offsets) * config.SCENE_STRIDE * (area[2] - area[0]) / size + area[0]
    proposals: list[FloatArray] = []
    while len(scores) and len(proposals) < _MAX_PROPOSALS:
        best = quads[scores.argmax()]
        width, height = measure_sides(best)
        is_merged = np.abs(quads - best).max((1, 2)) <= _MERGE_DISTANCE * width
        quad = np.average(quads[is_merged], 0, scores[is_merged] ** 2)
        if is_convex_clockwise(quad):
            proposals.append(quad)
        is_kept = np.hypot(*(quads.mean(1) - best.mean(0)).T) > _SUPPRESSION_DISTANCE * height
        quads, scores = quads[is_kept], scores[is_kept]
    return proposals


def find_text_tile(pyramid: ImagePyramid, known: list[FloatArray]) -> Box | None:
    """Return a tile around the densest print outside the `known` cheques' quads, if there is any."""
    scale = _TEXT_MAP_SIDE / max(pyramid.size)
    width, height = (max(1, round(side * scale)) for side in pyramid.size)
    image = pyramid.crop(box_to_quad((0, 0, *pyramid.size)), (width, height))
    strokes = cv2.morphologyEx(image, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8))
    is_stroke = (strokes > _MIN_STROKE_CONTRAST).astype(np.float32)
    for quad in known:
        cv2.fillConvexPoly(is_stroke, (enlarge_quad(quad, _MASK_SCALE) * scale).astype(np.int32), (0,))
    density = cv2.blur(is_stroke, (_TEXT_WINDOW, _TEXT_WINDOW), borderType=cv2.BORDER_CONSTANT)
    _, peak, _, center = cv2.minMaxLoc(density)
    if peak < _MIN_TEXT_DENSITY:
        return None
    left, top = np.clip(np.divide(center, (width, height)) - 0.25, 0, 0.5)
    return left, top, left + 0.5, top + 0.5


def enlarge_quad(quad: FloatArray, factor: float = _ENLARGEMENT) -> FloatArray:
    """Scale `quad` about its center. The default undoes the shrinkage of a low-confidence proposal."""
    center = quad.mean(0)
    return np.asarray(center + factor * (quad - center))


def get_image_quad(size: tuple[int, int]) -> FloatArray:
    """Return the corners of an image of `size`, ordered as a cheque that reads along its longer side."""
    return np.roll(box_to_quad((0, 0, *size)), 0 if size[0] >= size[1] else 1, 0).astype(float)


def snap_to_image(corners: FloatArray, size: tuple[int, int], tolerance: float) -> FloatArray:
    """Return the image's corners if `corners` lie within `tolerance` of its longer side from them."""
    image_quad = get_image_quad(size)
    for candidate in (image_quad, np.roll(image_quad, 2, 0)):
        if np.abs(corners - candidate).max() < tolerance * max(size):
            return candidate
    return corners
