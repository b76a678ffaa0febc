"""Outputs that must change only on purpose; `update_reference.py` rewrites them."""

import json

import pytest
from reference.update_reference import (
    CAPTURES,
    HASHES_PATH,
    IMAGE_PATHS,
    RESULTS_PATH,
    compute_image_hashes,
    read_image,
)

# Convolution kernels round differently on each instruction set.
TOLERANCES = {"quad": 0.5, "box": 0.5, "corners": 0.5, "score": 0.01, "confidence": 0.01}


def assert_matches(actual, expected, path=(), tolerance=0):
    """Compare JSON values. `actual` may have more keys; the wording of a check's `reason` is free."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"reason"}:
            assert_matches(actual[key], expected[key], (*path, key), TOLERANCES.get(key, 0))
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_matches(*pair, (*path, index), tolerance)
    else:
        assert actual == pytest.approx(expected, abs=tolerance), path


@pytest.mark.parametrize("path", IMAGE_PATHS, ids=lambda path: path.stem)
def test_read_matches_reference(path):
    pages = {page["source"]: page for page in map(json.loads, RESULTS_PATH.read_text().splitlines())}
    assert_matches(read_image(path), pages[path.name])


@pytest.mark.parametrize("capture", CAPTURES)
def test_generate_matches_reference_hashes(capture):
    assert compute_image_hashes(capture) == json.loads(HASHES_PATH.read_text())[capture]
