import json
import random
import runpy
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from chequefields.datasets import load
from chequefields.detector_loading import load_detector
from chequefields.errors import InputError
from chequefields.evaluation import compare, evaluate, locate_all, match_pages
from chequefields.evaluation.confidence_intervals import estimate_proportion
from chequefields.evaluation.matching import compute_iou
from chequefields.evaluation.recognition_metrics import classify_outcome
from chequefields.geometry import as_quad, box_to_quad
from chequefields.prior import Prior
from chequefields.results import Field


def build_quad(*box):
    return np.array(box_to_quad(box))


def build_prediction(sample, name, state, guess=None, confidence=None):
    value = guess if state == "read" else None
    return Field(sample.cheques[0].fields[name].quad, 1.0, state, value, guess, confidence)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (build_quad(0.5, 0, 1, 0.5), 1),
        (build_quad(0.75, 0, 1, 0.5), 0.5),
        (build_quad(0.5, -3, 4, 0.5), 1),
        (build_quad(0, 0, 0.5, 0.5), 0),
        (np.roll(build_quad(0.5, 0, 1, 0.5), 2, axis=0), 0),
        (build_quad(1, 0.5, 0.5, 0), 0),
        (build_quad(0.5, 0, 1, 0.5)[[0, 1, 3, 2]], 0),
    ],
)
def test_compute_iou_clips_to_image_and_requires_orientation(actual, expected):
    assert compute_iou(build_quad(0.5, 0, 1, 0.5), actual) == pytest.approx(expected)


def test_compute_iou_is_symmetric_and_bounded():
    rng = np.random.default_rng(0)
    for _ in range(200):
        a, b = build_quad(0.1, 0.1, 0.9, 0.9) + rng.uniform(-0.15, 0.15, (2, 4, 2))
        assert 0 < compute_iou(a, b) == pytest.approx(compute_iou(b, a)) and compute_iou(a, b) < 1
        assert compute_iou(a, a) == pytest.approx(1)


def test_evaluate_missed_fields_and_images_score_zero(samples, build_perfect_page):
    pages = [build_perfect_page(samples[0], ifsc=None), *map(build_perfect_page, samples[1:3])]
    report = evaluate(
        list(map(compare, samples[:4], match_pages(samples[:4], pages), strict=True)), samples[4:], by="bank"
    )
    assert report.boxes["ifsc"].iou.value == pytest.approx(0.5)
    six = report.boxes["six"]
    assert six.iou.low < six.iou.value == pytest.approx((5 * 0.75 + 0.5) / 6) and six.iou.value < six.iou.high
    assert six.mae.value == 0 and not report.values
    assert report.counts["pictures with no output"] == report.counts["missed cheques"] == 1
    assert report.groups["south"]["six"].iou.value == pytest.approx(0.5)
    assert 0.5 < report.prior["six"].iou.value < report.prior_per_bank["six"].iou.value


def test_evaluate_counts_each_outcome(samples, build_perfect_page):
    fields = [
        build_prediction(samples[0], "acno", "read", "0012345600", 0.99),
        build_prediction(samples[1], "acno", "read", "12345601", 0.9),
        build_prediction(samples[2], "acno", "unsure", "0012345602", 0.6),
        build_prediction(samples[3], "acno", "empty"),
        None,
    ]
    comparisons = [compare(s, build_perfect_page(s, acno=f)) for s, f in zip(samples, fields, strict=False)]
    comparisons.append(
        compare(replace(samples[5], cheques=()), build_perfect_page(samples[5], acno=fields[0]))
    )
    score = evaluate(comparisons).values["acno"]
    assert (score.filled, score.right, score.wrong, score.unsure, score.invented) == (5, 1, 2, 2, 1)
    assert score.best_guess_right == 2 and score.error_rate.value == 0.75
    assert [(point.coverage, point.errors) for point in score.curve] == [(0.2, 0), (0.4, 1), (0.6, 1)]


@pytest.mark.parametrize(("actual", "expected"), [("1250.00", "right"), ("12.50", "wrong")])
def test_classify_outcome_compares_amounts_numerically(samples, build_perfect_page, actual, expected):
    fields = samples[0].cheques[0].fields
    fields["amount"] = replace(fields["amount"], value="1250")
    page = build_perfect_page(
        samples[0], amount=build_prediction(samples[0], "amount", "read", Decimal(actual))
    )
    assert [classify_outcome(pair) for pair in compare(samples[0], page).fields if pair.name == "amount"] == [
        expected
    ]


def test_estimate_proportion_zero_count_has_positive_upper_bound():
    assert estimate_proportion(0, 16).high == pytest.approx(0.194, abs=0.001)


def test_match_pages_repeated_name_uses_path_or_raises(samples, build_perfect_page, tmp_path):
    namesakes = [replace(samples[0], path=tmp_path / directory / "a.png") for directory in "xy"]
    pages = list(map(build_perfect_page, namesakes))
    assert match_pages(namesakes, pages[::-1]) == pages
    with pytest.raises(InputError, match="used twice"):
        match_pages(namesakes, [replace(pages[0], source="a.png")])


def test_load_detector_saved_prior_predicts_mean_boxes(samples, tmp_path):
    Prior.fit(samples[:1]).save(tmp_path / "prior.json")
    (page,) = locate_all(load_detector(tmp_path / "prior.json", 1), samples[:1])
    assert evaluate([compare(samples[0], page)]).boxes["eight"].iou.value == pytest.approx(1)


@pytest.mark.parametrize(("name", "message"), [("someone/model", "trust-remote-code"), (".", "not a model")])
def test_load_detector_unknown_model_raises_without_download(name, message):
    with pytest.raises(InputError, match=message):
        load_detector(name, 1)


@pytest.mark.parametrize("name", ["idrbt", "specimens"])
def test_evaluate_agrees_with_independent_scorer(shared_directory, build_perfect_page, name):
    scorer, labels = (
        runpy.run_path(shared_directory / "score.py"),
        shared_directory / "data" / name / "labels.jsonl",
    )
    samples, rng, noise = load(labels), random.Random(0), np.random.default_rng(0)

    def perturb_field(label):
        value = rng.choice([label.value, label.value, "1", None]) or None
        state = "read" if value else rng.choice(["unsure", "empty"])
        quad = as_quad(np.round(label.quad + noise.normal(0, rng.choice([0, 5, 30]), (4, 2)), 1))
        guess = value or rng.choice([label.value, None])
        return Field(quad, 1.0, state, value, guess, 0.5) if rng.random() < 0.9 else None

    pages = [
        build_perfect_page(
            sample, **{name: perturb_field(label) for name, label in cheque.fields.items() if label}
        )
        for sample in samples[1:]
        for cheque in sample.cheques[:1]
    ]
    expected = scorer["score"](scorer["read"](labels), [json.loads(page.to_json()) for page in pages])
    report = evaluate(list(map(compare, samples, match_pages(samples, pages), strict=True)))
    assert report.boxes.keys() == expected["boxes"].keys()
    for row, score in report.boxes.items():
        metrics = score.boxes, score.iou.value, score.acc50.value, score.acc75.value
        assert metrics == pytest.approx(tuple(expected["boxes"][row].values()))
    for row, counts in expected["values"].items():
        if score := report.values.get(row):
            metrics = score.filled, score.right, score.wrong + score.invented, score.best_guess_right
            assert metrics == tuple(counts[key] for key in ("filled", "right", "wrong", "best guess right"))
    assert all(expected["counts"][key] == count for key, count in report.counts.items())


def test_evaluate_reports_character_error_rate_and_calibration_error(samples, build_perfect_page):
    fields = [
        build_prediction(samples[0], "acno", "read", "0012345600", 0.95),
        build_prediction(samples[1], "acno", "unsure", "0012345699", 0.25),
        None,
    ]
    pairs = zip(samples, fields, strict=False)
    score = evaluate(
        [compare(sample, build_perfect_page(sample, acno=field)) for sample, field in pairs]
    ).values["acno"]
    assert score.character_error_rate == pytest.approx((0 + 2 + 10) / 30)
    assert score.calibration_error == pytest.approx((0.05 + 0.25) / 2)


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"holder": {"value": "ASHA RAO"}}, "right"),
        ({"holder": "Usha Rao"}, "wrong"),
        ({"holder": None}, "invented"),
        ({"holder": {"text": "FOR ASHA"}}, None),
        ({}, None),
    ],
)
def test_compare_holder_uses_label_beside_fields(samples, build_perfect_page, extra, expected):
    sample = replace(samples[0], cheques=(replace(samples[0].cheques[0], extra=extra),))
    page = build_perfect_page(sample)
    cheque = replace(page.cheques[0], holder=build_prediction(sample, "sign", "read", "Asha Rao", 0.9))
    (pair,) = compare(sample, replace(page, cheques=(cheque,))).cheques
    assert classify_outcome(pair.holder) == expected


def test_compare_labels_without_corners_match_cheques_by_value(samples, build_perfect_page, tmp_path):
    (tmp_path / "labels.csv").write_text("file,acno\na.png,0012345600\na.png,0012345601\na.png,0012345602\n")
    (sample,) = load(tmp_path / "labels.csv", require_boxes=False)
    cheques = tuple(
        build_perfect_page(samples[0], acno=build_prediction(samples[0], "acno", "read", value, 1)).cheques[0]
        for value in ("0012345602", "0012345601")
    )
    comparison = compare(sample, replace(build_perfect_page(samples[0]), cheques=cheques))
    assert list(map(classify_outcome, comparison.fields)) == ["unsure", "right", "right"]
