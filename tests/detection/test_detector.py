import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import chequefields
from chequefields import datasets
from chequefields.detection import ChequeDetector
from chequefields.errors import InputError
from chequefields.evaluation.matching import compare, locate_all
from chequefields.fields.specs import SIX_FIELDS
from chequefields.inference.model_config import BUNDLED_DIRECTORY
from chequefields.synthesis import generate

IDRBT_LABELS = Path(__file__).parents[3] / "shared/data/idrbt/labels.jsonl"


def locate_and_compare(generated):
    height, width = generated.image.shape[:2]
    return compare(
        datasets.Sample(Path("generated"), width, height, generated.cheques),
        chequefields.locate(generated.image)[0],
    )


def compute_mean_iou(comparisons):
    return np.mean([f.iou for c in comparisons for f in c.fields if f.ground_truth and f.name in SIX_FIELDS])


@pytest.mark.parametrize("capture", ["scan", "clearing", "page", "photo"])
def test_locate_generated_cheques_finds_all_fields(capture):
    comparisons = [locate_and_compare(generate(seed, capture)) for seed in range(10)]
    assert all(
        pair.ground_truth and pair.prediction for comparison in comparisons for pair in comparison.cheques
    )
    assert compute_mean_iou(comparisons) > 0.85


@pytest.mark.parametrize("turns", range(4))
def test_locate_rotated_cheque_orders_corners_for_reading(turns):
    image = np.rot90(generate(1).image, turns)
    height, width = image.shape[:2]
    (cheque,) = chequefields.locate(image)[0].cheques
    top_left = [(0, 0), (0, height), (width, height), (width, 0)][turns]
    assert cheque.corners[0] == pytest.approx(top_left, abs=25)


@pytest.mark.parametrize(("columns", "rows", "cheque_count"), [(2, 5, 10), (3, 4, 12), (4, 7, 1)])
def test_locate_crowded_or_small_cheques_finds_all(columns, rows, cheque_count):
    table = np.full((rows * 520, columns * 1070, 3), 90, np.uint8)
    origins = [(30 + 1070 * (n % columns), 30 + 520 * (n // columns)) for n in range(cheque_count)]
    for seed, (x, y) in enumerate(origins):
        paper = cv2.resize(generate(seed, "leaf").image, (1010, 460), interpolation=cv2.INTER_AREA)
        table[y : y + 460, x : x + 1010] = paper
    corners = [cheque.corners[0] for cheque in chequefields.locate(table)[0].cheques]
    assert len(corners) == cheque_count
    assert all(any(math.dist(origin, corner) < 30 for corner in corners) for origin in origins)


@pytest.mark.parametrize("seed", range(3))
def test_locate_small_cheque_beside_large_finds_both(seed):
    table = np.full((1800, 2400, 3), 90, np.uint8)
    table[100:920, 200:2000] = cv2.resize(generate(seed, "leaf").image, (1800, 820))
    small = cv2.resize(generate(seed + 5, "leaf").image, (560, 255), interpolation=cv2.INTER_AREA)
    table[1300:1555, 300 + 600 * seed : 860 + 600 * seed] = small
    origins = [cheque.corners[0] for cheque in chequefields.locate(table)[0].cheques]
    np.testing.assert_allclose(origins, [(200, 100), (300 + 600 * seed, 1300)], atol=40)


def test_detector_other_class_order_is_rejected(tmp_path):
    config = json.loads((BUNDLED_DIRECTORY / "locator.json").read_text())
    config["constants"]["box_classes"].reverse()
    (tmp_path / "locator.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="box_classes"):
        ChequeDetector(tmp_path)


def test_locate_negative_samples_gives_no_cheque():
    images = [
        generate(seed, capture, cheque=False).image for seed in range(10) for capture in ("scan", "photo")
    ]
    images += [np.full(shape, 255, np.uint8) for shape in [(460, 1000, 3), (1, 1, 3), (2, 3000, 3)]]
    assert {chequefields.locate(image)[0].status for image in images} == {"no_cheque"}


def test_locate_field_outside_image_is_absent():
    generated = generate(1)
    top = int(generated.cheques[0].fields["micr"].quad[0][1])
    (cheque,) = chequefields.locate(generated.image[:top])[0].cheques
    assert cheque.fields["micr"] is None
    assert cheque.fields["amount"]


def test_read_does_not_import_torch():
    code = "import sys, numpy, chequefields as c; c.read(numpy.ones((9, 9, 3), 'u1')); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "onnxruntime" in modules.split()
    assert "torch" not in modules.split()


def test_detector_damaged_model_directory_names_the_file(tmp_path):
    shutil.copytree(BUNDLED_DIRECTORY, tmp_path, dirs_exist_ok=True)
    (tmp_path / "layout.onnx").write_bytes(b"half a file")
    with pytest.raises(InputError, match=r"layout\.onnx"):
        ChequeDetector(tmp_path)
    (tmp_path / "locator.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        ChequeDetector(tmp_path)


@pytest.mark.skipif(not IDRBT_LABELS.exists(), reason="needs the IDRBT scans")
def test_locate_idrbt_validation_scans_exceeds_miou():
    samples = datasets.load(IDRBT_LABELS, splits=["val"])
    assert compute_mean_iou(map(compare, samples, locate_all(ChequeDetector(), samples), strict=True)) > 0.9
