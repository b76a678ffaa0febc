"""The bundled models on generated scans."""

import json
import shutil
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest

import chequefields
from chequefields.datasets import Sample
from chequefields.evaluation.matching import compare
from chequefields.evaluation.recognition_metrics import classify_outcome
from chequefields.inference.model_config import BUNDLED_DIRECTORY
from chequefields.recognition import ChequeRecognizer
from chequefields.synthesis import generate

NUMBER_KEYS = ("date", "amount", "ifsc", "acno", "micr", "words")


@pytest.fixture(scope="module")
def scans():
    return [(generated, chequefields.read(generated.image)[0]) for generated in map(generate, range(100))]


@pytest.fixture(scope="module")
def accounts(scans):
    """The control: scans whose account number is read correctly, with the centers of its end digits."""
    cases = [
        (generated.image, np.array(label.extra["ends"]["acno"]))
        for generated, page in scans
        if (label := generated.cheques[0]).fields["acno"]
        and label.fields["acno"].value
        and page.cheques[0].fields["acno"].value == label.fields["acno"].value
    ]
    assert len(cases) >= 12
    return cases[:12]


def count_outcomes(scans, *keys):
    return Counter(
        classify_outcome(pair)
        for generated, page in scans
        for pair in compare(Sample(Path("scan"), page.width, page.height, generated.cheques), page).fields
        if pair.name in keys
    )


def read_account_number(image):
    return chequefields.read(image)[0].cheques[0].fields["acno"].value


@pytest.mark.parametrize("key", NUMBER_KEYS)
def test_read_accepts_most_values(scans, key):
    outcomes = count_outcomes(scans, key)
    assert outcomes["right"] > 2 * outcomes["unsure"]


def test_read_error_rate_is_below_one_percent_and_zero_for_amounts(scans):
    outcomes, amounts = count_outcomes(scans, *NUMBER_KEYS, "name"), count_outcomes(scans, "amount", "words")
    assert outcomes["wrong"] < 0.01 * outcomes["right"]
    assert outcomes["invented"] == amounts["wrong"] == 0


@pytest.mark.parametrize("attribute", ["signed", "cancelled"])
def test_read_never_reports_an_absent_attribute(scans, attribute):
    pairs = [(getattr(g.cheques[0], attribute), getattr(page.cheques[0], attribute)) for g, page in scans]
    assert (False, True) not in pairs
    assert pairs.count((True, False)) <= (attribute == "signed")  # A tiny signature over print can be missed.
    assert {(True, True), (False, False)} <= set(pairs)


def test_read_reports_most_unfilled_amounts_as_empty(scans):
    states = [
        page.cheques[0].fields["amount"].state
        for g, page in scans
        if g.cheques[0].fields["amount"].value == ""
    ]
    assert states.count("empty") > len(states) / 2


@pytest.mark.parametrize("shade", [20, 120])
def test_read_abstains_on_covered_account_digits(accounts, shade):
    for image, ends in accounts:
        center = tuple(map(round, ends.mean(0)))
        assert read_account_number(cv2.circle(image.copy(), center, 35, (shade,) * 3, cv2.FILLED)) is None


@pytest.mark.parametrize("end", [0, 1])
def test_read_abstains_on_hole_at_end_of_account_number(accounts, end):
    dimmed = [(cv2.convertScaleAbs(image, alpha=0.9), ends) for image, ends in accounts]
    controls = [(image, ends) for image, ends in dimmed if read_account_number(image)]
    assert len(controls) >= 10
    for image, ends in controls:
        holed = cv2.circle(image, tuple(map(round, ends[end])), 18, (255,) * 3, cv2.FILLED)
        assert read_account_number(holed) is None


def test_read_abstains_on_blurred_account_number(accounts):
    for image, ends in accounts:
        (left, top), (right, bottom) = (ends.min(0) - 25).astype(int), (ends.max(0) + 25).astype(int)
        blurred = image.copy()
        blurred[top:bottom, left:right] = cv2.GaussianBlur(image, (0, 0), 6)[top:bottom, left:right]
        assert read_account_number(blurred) is None


def test_read_tiny_image_gives_no_value(scans):
    tiny = cv2.resize(scans[0][0].image, (330, 150), interpolation=cv2.INTER_AREA)
    (cheque,) = chequefields.read(tiny)[0].cheques
    assert cheque.legible is False
    assert all(field.value is None for _, field in cheque.iter_fields())


def test_format_1_reader_keeps_its_calibration_and_thresholds(accounts, tmp_path):
    shutil.copy(BUNDLED_DIRECTORY / "lines.onnx", tmp_path)
    config = json.loads(Path(__file__).parents[1].joinpath("compatibility/format_1/reader.json").read_text())
    image = accounts[0][0]
    values = []
    for bias in (5, -20):
        config["calibration"]["acno"] = [1, bias]
        (tmp_path / "reader.json").write_text(json.dumps(config))
        (page,) = chequefields.ChequeFields(tmp_path).read(image)
        values.append(page.cheques[0].fields["acno"].value)
    assert values == [read_account_number(image), None]
    assert ChequeRecognizer(tmp_path).thresholds == config["sure"]


def test_reader_with_other_constants_is_rejected(tmp_path):
    config = json.loads((BUNDLED_DIRECTORY / "reader.json").read_text())
    config["constants"]["line_types"].reverse()
    (tmp_path / "reader.json").write_text(json.dumps(config))
    with pytest.raises(chequefields.InputError, match="trained with line_types"):
        ChequeRecognizer(tmp_path)


def test_reader_without_text_geometry_is_rejected(tmp_path):
    shutil.copy(BUNDLED_DIRECTORY / "reader.json", tmp_path)
    shutil.copy(BUNDLED_DIRECTORY / "leaves.onnx", tmp_path / "lines.onnx")  # It has one output.
    with pytest.raises(chequefields.InputError, match="no text geometry output"):
        ChequeRecognizer(tmp_path)
