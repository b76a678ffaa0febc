import numpy as np
import pytest

from chequefields.geometry import box_to_quad, measure_sides
from chequefields.recognition.charset import CHARACTER_INDEX, CHARSET
from chequefields.recognition.crops import OUTPUT_STRIDE, build_line_crop
from chequefields.recognition.refinement import REFINEMENT_SPECS, encode_text_geometry, find_digit_span

CORNERS, FIELD = box_to_quad((0, 0, 2020, 920)), box_to_quad((100, 500, 900, 610))


def build_spikes(line, steps):
    probabilities = np.zeros((line.size[0] // OUTPUT_STRIDE, len(CHARSET)))
    probabilities[:, 0] = 1
    probabilities[steps] = np.eye(len(CHARSET))[CHARACTER_INDEX["0"]]
    return probabilities


@pytest.mark.parametrize("line_type", REFINEMENT_SPECS)
@pytest.mark.parametrize("seed", range(5))
def test_refined_crop_is_level_centered_and_at_one_scale(line_type, seed):
    rng, line = np.random.default_rng(seed), build_line_crop(line_type, FIELD, CORNERS)
    count, height = int(rng.integers(6, 16)), rng.uniform(0.2, 0.7)
    steps = rng.integers(5, 20) + np.arange(count) * rng.integers(2, 6)
    probabilities = build_spikes(line, steps)
    centers = np.linspace(*rng.uniform(0.3, 0.7, 2), len(probabilities))
    refined = find_digit_span(line, probabilities, encode_text_geometry(centers, height)).build_refined_crop()

    points = line.to_image(np.stack([(steps + 0.5) / len(centers), centers[steps]], 1))
    xs, ys = (refined.from_image(points) * refined.size).T
    assert ys == pytest.approx(24, abs=0.01)
    natural_pitch = np.linalg.norm(points[1] - points[0]) * 48 / measure_sides(refined.quad)[1]
    pitch = np.clip(0.95 * natural_pitch, REFINEMENT_SPECS[line_type].pitch, 28)
    assert np.diff(xs) == pytest.approx(pitch, rel=0.01)
    assert xs[0] == pytest.approx(refined.size[0] - xs[-1], abs=0.01)
    assert measure_sides(refined.quad)[1] == pytest.approx(
        2 * height * measure_sides(line.quad)[1], rel=0.001
    )


@pytest.mark.parametrize(
    ("line_type", "steps"), [("amount", []), ("acno", [9, 12, 15]), ("name", range(0, 40, 2))]
)
def test_find_digit_span_needs_enough_characters(line_type, steps):
    line = build_line_crop(line_type, FIELD, CORNERS)
    probabilities = build_spikes(line, list(steps))
    assert find_digit_span(line, probabilities, np.zeros((len(probabilities), 2))) is None
