"""Quadrilaterals, and the homographies between an image and a rectified cheque.

Coordinates are continuous: an image `w` pixels wide spans 0 to `w`, so pixel centers lie at half-integers.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Point = tuple[float, float]
Quad = tuple[Point, Point, Point, Point]
"""Top-left, top-right, bottom-right and bottom-left, in the cheque's reading orientation."""
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""
FloatArray = NDArray[np.floating[Any]]
ImageArray = NDArray[np.uint8]

CHEQUE_WIDTH, CHEQUE_HEIGHT = 202.0, 92.0
CHEQUE_BOX: Box = (0.0, 0.0, CHEQUE_WIDTH, CHEQUE_HEIGHT)
"""A rectified cheque, in millimetres."""


def as_quad(points: ArrayLike) -> Quad:
    """Convert `points` [4, 2] to tuples of floats."""
    a, b, c, d = ((x, y) for x, y in np.asarray(points, float).tolist())
    return a, b, c, d


def box_to_quad(box: Box) -> Quad:
    left, top, right, bottom = box
    return (left, top), (right, top), (right, bottom), (left, bottom)


def compute_bounding_box(points: ArrayLike) -> Box:
    """Return the axis-aligned box around `points` [N, 2]."""
    xs, ys = np.asarray(points, float).T.tolist()
    return min(xs), min(ys), max(xs), max(ys)


def expand_box(box: Box, x: float, y: float) -> Box:
    """Add `x` to the left and right of `box`, and `y` above and below it."""
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y


def merge_boxes(*boxes: Box) -> Box:
    """Return the smallest box that contains all `boxes`."""
    return compute_bounding_box(np.reshape(boxes, (-1, 2)))


def compute_homography(source: ArrayLike, target: ArrayLike) -> FloatArray:
    """Return the [3, 3] matrix that maps the four `source` points onto the four `target` points."""
    return np.asarray(
        cv2.getPerspectiveTransform(np.asarray(source, np.float32), np.asarray(target, np.float32)), float
    )


def cheque_to_image(corners: ArrayLike) -> FloatArray:
    """Return the homography from millimetres on a cheque to the image in which it has these `corners`."""
    return compute_homography(box_to_quad(CHEQUE_BOX), corners)


def image_to_cheque(corners: ArrayLike) -> FloatArray:
    """Return the inverse of `cheque_to_image(corners)`."""
    return np.linalg.inv(cheque_to_image(corners))


def transform_points(matrix: FloatArray, points: ArrayLike) -> FloatArray:
    """Apply the homography `matrix` [3, 3] to `points` [..., 2]."""
    mapped = np.asarray(points, float) @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def compute_area(polygon: ArrayLike) -> float:
    """Return the signed area of `polygon` [N, 2]: positive if it runs clockwise on the screen."""
    points = _to_complex(polygon)
    return sum(_cross(points[index - 1], point) for index, point in enumerate(points)) / 2


def is_convex_clockwise(quad: ArrayLike) -> bool:
    """Return whether `quad` is convex and clockwise, as every projection of a cheque's front is."""
    return compute_area(quad) > 0 and cv2.isContourConvex(np.asarray(quad, np.float32))


def clip_polygon(polygon: ArrayLike, *windows: ArrayLike) -> FloatArray:
    """Return the part [M, 2] of `polygon` [N, 2] that lies inside all convex `windows` (Sutherland-Hodgman).

    `cv2.intersectConvexConvex` works in single precision, and can lose the area of quads that share an edge.
    """
    points = _to_complex(polygon)
    for window in windows:
        corners = _to_complex(window)
        if compute_area(window) < 0:
            corners.reverse()
        for index, corner in enumerate(corners):
            points = _clip_to_edge(points, corners[index - 1], corner)
    return np.array([(point.real, point.imag) for point in points]).reshape(-1, 2)


def compute_intersection_area(polygon: ArrayLike, *windows: ArrayLike) -> float:
    """Return the area that `polygon` shares with all convex `windows`."""
    return abs(compute_area(clip_polygon(polygon, *windows)))


def is_mostly_inside(quad: ArrayLike, size: tuple[int, int]) -> bool:
    """Return whether at least half of `quad` lies in an image of `size`; if not, a field is absent."""
    return compute_intersection_area(quad, box_to_quad((0, 0, *size))) >= compute_area(quad) / 2


def measure_sides(quad: ArrayLike) -> tuple[float, float]:
    """Return the mean width and height of `quad`, along its own sides."""
    a, b, c, d = np.asarray(quad, float).tolist()
    return (math.dist(a, b) + math.dist(d, c)) / 2, (math.dist(a, d) + math.dist(b, c)) / 2


def measure_size_mm(quad: ArrayLike, corners: ArrayLike) -> tuple[float, float]:
    """Return the width and height of `quad`, in millimetres on the cheque with these `corners`."""
    return measure_sides(transform_points(image_to_cheque(corners), quad))


def warp_image(image: ImageArray, output_to_image: FloatArray, size: tuple[int, int]) -> ImageArray:
    """Resample `image` to `size` (width, height) through a homography, replicating its border."""
    to_centers = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    from_centers = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    matrix = from_centers @ output_to_image @ to_centers
    return np.asarray(cv2.warpPerspective(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def rectify_quad(image: ImageArray, quad: ArrayLike, size: tuple[int, int]) -> ImageArray:
    """Return the part of `image` inside `quad` as an upright image of `size` (width, height)."""
    return warp_image(image, compute_homography(box_to_quad((0, 0, *size)), quad), size)


def _to_complex(polygon: ArrayLike) -> list[complex]:
    return [complex(x, y) for x, y in np.asarray(polygon, float).tolist()]


def _cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag


def _clip_to_edge(points: list[complex], start: complex, end: complex) -> list[complex]:
    distances = [_cross(end - start, point - start) for point in points]
    clipped = []
    for index, (point, distance) in enumerate(zip(points, distances, strict=True)):
        previous, previous_distance = points[index - 1], distances[index - 1]
        if (distance < 0) != (previous_distance < 0):
            clipped.append(previous + (point - previous) * previous_distance / (previous_distance - distance))
        if distance >= 0:
            clipped.append(point)
    return clipped
