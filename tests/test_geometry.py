import numpy as np
import pytest

from chequefields.detection.keypoints import regularize_quads
from chequefields.geometry import (
    CHEQUE_BOX,
    box_to_quad,
    cheque_to_image,
    compute_area,
    compute_intersection_area,
    image_to_cheque,
    is_convex_clockwise,
    is_mostly_inside,
    rectify_quad,
    transform_points,
)
from chequefields.inference.preprocessing import ImagePyramid


@pytest.mark.parametrize("seed", range(20))
def test_cheque_to_image_round_trips(seed):
    rng = np.random.default_rng(seed)
    corners = np.array(box_to_quad((100, 100, 1100, 560))) + rng.uniform(-80, 80, (4, 2))
    matrix, points = cheque_to_image(corners), rng.uniform(0, 92, (10, 2))
    assert transform_points(matrix, box_to_quad(CHEQUE_BOX)) == pytest.approx(corners, abs=0.01)
    assert transform_points(image_to_cheque(corners), transform_points(matrix, points)) == pytest.approx(
        points
    )
    assert is_convex_clockwise(corners)
    assert not is_convex_clockwise(corners[::-1])
    assert not is_convex_clockwise(corners[[0, 2, 1, 3]])


def test_rectify_quad_at_unit_scale_copies_pixels():
    image = np.random.default_rng(0).integers(0, 256, (30, 50), np.uint8)
    assert np.array_equal(rectify_quad(image, box_to_quad((10, 5, 40, 25)), (30, 20)), image[5:25, 10:40])
    assert np.array_equal(
        rectify_quad(image, np.roll(box_to_quad((0, 0, 50, 30)), 2, 0), (50, 30)), image[::-1, ::-1]
    )


def test_is_mostly_inside_needs_half_the_area():
    assert is_mostly_inside(box_to_quad((-4, 0, 6, 10)), (100, 100))
    assert not is_mostly_inside(box_to_quad((-6, 0, 4, 10)), (100, 100))


@pytest.mark.parametrize("row", range(100, 108))
def test_pyramid_crop_keeps_thin_line(row):
    image = np.full((400, 800), 255, np.uint8)
    image[row] = 0
    assert ImagePyramid(image, (1600, 800)).crop(box_to_quad((0, 0, 1600, 800)), (100, 50)).min() < 240


@pytest.mark.parametrize("seed", range(10))
def test_regularize_quads_corrects_displaced_corner(seed):
    rng = np.random.default_rng(seed)
    boxes = [
        (27, 23, 485, 232),
        (40, 60, 470, 85),
        (40, 80, 470, 125),
        (140, 205, 370, 222),
        (400, 150, 460, 195),
    ]
    tilt = np.eye(3) + rng.normal(0, [[0.02, 0.02, 2], [0.02, 0.02, 2], [2e-5, 2e-5, 0]])
    expected = transform_points(tilt, [box_to_quad(box) for box in boxes])
    keypoints, weights = expected.copy(), np.ones((5, 4))
    keypoints[4, 0] += (25, -18)
    weights[4, 0] = 0.1
    assert np.abs(regularize_quads(keypoints, weights) - expected).max() < 1.5


@pytest.mark.parametrize("seed", range(20))
def test_intersection_area_is_symmetric_and_exact_for_shared_edges(seed):
    rng = np.random.default_rng(seed)
    a, b = np.array(box_to_quad((0, 0, 100, 50))) + rng.uniform(-15, 15, (2, 4, 2))
    shared = compute_intersection_area(a, b)
    assert 0 < shared <= min(compute_area(a), compute_area(b)) + 1e-9  # One may contain the other.
    assert compute_intersection_area(b, a[::-1]) == pytest.approx(shared)
    assert compute_intersection_area(a, a) == pytest.approx(compute_area(a))
    assert compute_intersection_area(a, a + 200) == 0
