import cv2
import numpy as np
import pytest

from chequefields.geometry import CHEQUE_BOX, box_to_quad
from chequefields.inspection.config import INPUT_SIZE, Layer
from chequefields.synthesis import Assets, generate
from chequefields.synthesis.faults import alterations
from chequefields.synthesis.faults.canvas import MARGIN_PIXELS, FaultCanvas, render_polygon
from chequefields.synthesis.faults.forms import SCAN_SIZE, generate_form, separate_scans
from chequefields.synthesis.faults.generator import LABEL_STRIDE, FaultGenerator
from chequefields.synthesis.faults.ink import InkLibrary
from chequefields.synthesis.faults.writing import ChequeWriter
from chequefields.synthesis.rng import RandomGenerator


def create_writer(form, seed):
    writer = ChequeWriter(form, InkLibrary(Assets(), []), RandomGenerator(seed))
    writer.fill_fields()
    return writer


@pytest.fixture(scope="module")
def form():
    return generate_form(Assets(), RandomGenerator(3))


def test_generate_many_samples_covers_every_layer():
    generator, rng = FaultGenerator(Assets()), RandomGenerator(0)
    images, labels, _ = zip(*(generator.generate(rng) for _ in range(60)), strict=True)
    assert np.shape(images) == (60, *INPUT_SIZE[::-1])
    assert np.shape(labels) == (60, INPUT_SIZE[1] // LABEL_STRIDE, INPUT_SIZE[0] // LABEL_STRIDE)
    assert np.bitwise_or.reduce(labels, None) == 2**Layer.BLUR - 1


@pytest.mark.parametrize("seed", range(6))
def test_alter_field_labels_only_changed_ink(form, seed):
    writer = create_writer(form, seed)
    writer.add_ordinary_marks()
    assert not writer.canvas.labels.any()
    before = writer.canvas.image.copy()
    alterations.alter_field(writer, "first_row", allow_paint=True)
    is_labelled = writer.canvas.labels > 0
    assert (writer.canvas.image != before)[is_labelled].mean() > 0.03
    center_y = (np.nonzero(is_labelled)[0].mean() - MARGIN_PIXELS) / 7
    assert writer.content["first_row"][1] < center_y < writer.content["first_row"][3]


def test_cover_clears_the_labels_beneath(form):
    canvas, patch = FaultCanvas(form.image), render_polygon(box_to_quad((10, 10, 20, 20)))
    canvas.darken(patch, 0.5, Layer.SIGNATURE)
    canvas.cover(render_polygon(box_to_quad(CHEQUE_BOX)), 90, Layer.OCCLUDER)
    assert set(np.unique(canvas.labels)) == {0, 1 << Layer.OCCLUDER}


def test_separate_scans_removes_the_handwriting():
    generated = next(
        candidate
        for candidate in (generate(seed, "leaf") for seed in range(50))
        if all(candidate.cheques[0].fields.values()) and not candidate.cheques[0].cancelled
    )
    paper = cv2.resize(cv2.cvtColor(generated.image, cv2.COLOR_RGB2GRAY), SCAN_SIZE)
    (cheque,) = generated.cheques
    top = int(cheque.fields["name"].quad[0][1])
    scans = [paper.copy() for _ in range(3)]
    for index, scan in enumerate(scans):
        cv2.putText(scan, "WXYZ WXYZ", (330 + 260 * index, top + 25), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 0, 3)
    forms = separate_scans([(scan, cheque, "bank") for scan in scans])
    for form, scan in zip(forms, scans, strict=True):
        assert "name" in form.ink
        assert cv2.absdiff(form.image, paper).sum() < 0.3 * cv2.absdiff(scan, paper).sum()
