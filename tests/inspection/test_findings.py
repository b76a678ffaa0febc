"""The decisions that follow from the masks, on masks drawn by the test."""

from dataclasses import replace

import numpy as np
import pytest

from chequefields import Cheque, Field
from chequefields.checks.integrity import check_intact, check_not_altered
from chequefields.geometry import CHEQUE_BOX, as_quad, box_to_quad
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.inspection.config import INPUT_AREA, Layer
from chequefields.inspection.findings import Findings
from chequefields.inspection.quality import find_quality_issues
from chequefields.inspection.segmentation import LayerMasks

PIXELS_PER_MM = 7
BOXES = {
    "date": (148, 4, 198, 18),
    "amount": (142, 31, 196, 44),
    "ifsc": (66, 12, 92, 17),
    "acno": (9, 44, 100, 55),
    "sign": (150, 57, 195, 78),
    "name": (7, 18, 196, 28),
    "words": (7, 26, 196, 44),
    "micr": (49, 81, 148, 89),
}
POINTS = {"name": (80, 22), "words": (60, 32), "date": (170, 9), "acno": (60, 50), "sign": (170, 66)}
SURE, DOUBTFUL = 9, 0


def to_quad(box):
    return as_quad(np.multiply(box_to_quad(box), PIXELS_PER_MM))


def inspect(*marks, neighbors=(), is_signed=True):
    """Each mark is a layer, the point in millimetres where it peaks, and its logit."""
    logits = np.full((len(Layer), 44, 96), -9.0)
    for layer, (x, y), logit in [*marks, *[(Layer.SIGNATURE, POINTS["sign"], SURE)] * is_signed]:
        column, row = int((x - INPUT_AREA[0]) / 206 * 96), int((y - INPUT_AREA[1]) / 94.4 * 44)
        logits[layer, row, column - 1 : column + 2] = logit
    fields = {key: Field(to_quad(box), 1, "read") for key, box in BOXES.items()}
    masks = LayerMasks(logits, {layer.name.lower(): (1, 0) for layer in Layer})
    return Findings(Cheque(to_quad(CHEQUE_BOX), 1, fields), masks, neighbors, threshold=0.98)


def get_issues(findings, size=(1414, 644), scale=1, unsure_key=None):
    cheque = findings.cheque
    if unsure_key:
        cheque = cheque.replace_fields({unsure_key: replace(cheque.fields[unsure_key], state="unsure")})
    pyramid = ImagePyramid(np.zeros((int(size[1] * scale), int(size[0] * scale)), np.uint8), size)
    return [(issue.code, issue.field) for issue in find_quality_issues(cheque, findings, pyramid)]


def test_findings_clean_cheque_has_no_fault():
    findings = inspect()
    assert (findings.decide_signed(), findings.decide_cancelled()) == (True, False)
    assert (findings.decide_altered(), findings.decide_intact()) == (False, True)
    assert findings.get_unreliable_keys() == set()
    assert get_issues(findings) == []


@pytest.mark.parametrize(
    ("layer", "key", "logit", "expected_altered", "expected_keys"),
    [
        (Layer.ALTERATION, "name", SURE, True, {"name"}),
        (Layer.ALTERATION, "name", DOUBTFUL, None, {"name"}),
        (Layer.CORRECTION, "words", SURE, True, {"words", "amount"}),
        (Layer.ALTERATION, "words", 1, None, {"words", "amount"}),
        (Layer.ALTERATION, "words", -1, None, set()),
        (Layer.ALTERATION, "date", SURE, None, {"date"}),
        (Layer.CORRECTION, "acno", SURE, None, {"acno"}),
        (Layer.OCCLUDER, "acno", DOUBTFUL, False, {"acno"}),
        (Layer.OCCLUDER, "name", SURE, None, {"name"}),
        (Layer.CANCELLATION, "acno", SURE, False, set()),
    ],
)
def test_findings_marked_field_is_unreliable(layer, key, logit, expected_altered, expected_keys):
    findings = inspect((layer, POINTS[key], logit))
    assert findings.decide_altered() is expected_altered
    assert findings.get_unreliable_keys() == expected_keys


@pytest.mark.parametrize(
    ("layer", "is_signed", "expected"),
    [(Layer.ALTERATION, True, None), (Layer.OCCLUDER, False, None), (Layer.CANCELLATION, False, False)],
)
def test_decide_signed_marked_block_is_never_signed(layer, is_signed, expected):
    assert inspect((layer, POINTS["sign"], SURE), is_signed=is_signed).decide_signed() is expected


@pytest.mark.parametrize(
    "findings",
    [inspect((Layer.OTHER_CHEQUE, (100, 8), DOUBTFUL)), inspect(neighbors=[to_quad((0, 70, 202, 162))])],
)
def test_findings_overlap_makes_every_field_unreliable(findings):
    assert findings.get_unreliable_keys() == BOXES.keys() - {"sign"}
    assert findings.decide_intact() is None
    assert get_issues(findings) == [("overlapping", None)]


@pytest.mark.parametrize(
    ("logit", "second_opinion", "expected"),
    [(1, True, True), (1, None, None), (-1, True, None), (SURE, False, None)],
)
def test_decide_signed_second_opinion_holds_only_if_the_mask_agrees(logit, second_opinion, expected):
    findings = inspect((Layer.SIGNATURE, POINTS["sign"], logit), is_signed=False)
    assert findings.decide_signed(second_opinion) is expected


def test_findings_other_leaf_at_the_edge_is_no_overlap():
    findings = inspect((Layer.OTHER_CHEQUE, (100, 0), SURE), neighbors=[to_quad((0, 91, 202, 183))])
    assert findings.decide_intact() is True


@pytest.mark.parametrize(("logit", "outcome"), [(SURE, "failed"), (DOUBTFUL, "unknown")])
def test_integrity_checks_give_return_codes(logit, outcome):
    findings = inspect((Layer.TEAR, (120, 65), logit), (Layer.ALTERATION, POINTS["name"], logit))
    cheque = replace(findings.cheque, intact=findings.decide_intact(), altered=findings.decide_altered())
    checks = check_intact(cheque), check_not_altered(cheque)
    assert [(check.outcome, check.return_code) for check in checks] == [(outcome, 33), (outcome, 85)]


def test_find_quality_issues_names_each_cause():
    findings = inspect((Layer.GLARE, POINTS["date"], SURE), (Layer.OCCLUDER, POINTS["acno"], SURE))
    assert get_issues(findings) == [("glare", "date"), ("occluded", "acno")]
    assert get_issues(inspect(), scale=0.6) == []
    assert get_issues(inspect(), scale=0.6, unsure_key="ifsc") == [("low_resolution", None)]
    assert get_issues(inspect(), size=(1414, 600), unsure_key="micr") == [("truncated", "micr")]
    findings = inspect()
    findings.masks.logits[Layer.BLUR] = SURE
    assert get_issues(findings) == [("blurred", None)]
