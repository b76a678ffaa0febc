import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest

from chequefields import datasets
from chequefields.errors import InputError
from chequefields.fields.branches import is_listed
from chequefields.fields.specs import FIELDS
from chequefields.geometry import CHEQUE_WIDTH, is_convex_clockwise, measure_sides, rectify_quad
from chequefields.synthesis import Assets, generate
from chequefields.synthesis.content import text_corpus, values
from chequefields.synthesis.dataset import GenerationConfig, generate_dataset
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template.cheque import render_blank_cheque
from chequefields.synthesis.template.field_filler import FieldFiller


def test_generate_same_seed_gives_same_image():
    first, again, other = (generate(seed, "photo") for seed in (1, 1, 2))
    assert np.array_equal(first.image, again.image)
    assert first.cheques == again.cheques
    assert first.cheques != other.cheques


@pytest.mark.parametrize("capture", ["leaf", "scan", "clearing", "page", "photo"])
def test_generate_labels_are_convex_clockwise(capture):
    for seed in range(8):
        generated = generate(seed, capture)
        assert generated.cheques
        for cheque in generated.cheques:
            assert tuple(cheque.fields) == FIELDS
            assert is_convex_clockwise(cheque.corners)
            assert all(is_convex_clockwise(field.quad) for field in cheque.fields.values() if field)


def test_generate_boxes_follow_labelling_rules():
    for seed in range(25):
        generated = generate(seed, "leaf")
        fields, per_mm = generated.cheques[0].fields, generated.image.shape[1] / CHEQUE_WIDTH
        assert measure_sides(fields["name"].quad)[1] / per_mm == pytest.approx(10, abs=0.05)
        assert fields["words"].quad[1][0] == fields["amount"].quad[1][0]
        assert fields["sign"] is None or measure_sides(fields["sign"].quad)[1] / per_mm > 19.9


def test_generate_photo_micr_box_contains_ink():
    photos = [generate(seed, "photo") for seed in range(6)]
    labelled = [(photo.image, micr) for photo in photos if (micr := photo.cheques[0].fields["micr"])]
    assert len(labelled) >= 3
    for image, micr in labelled:
        line = rectify_quad(image, micr.quad, (400, 28)).mean(2)
        assert line[9:19].mean() < line[[0, 1, 2, -3, -2, -1]].mean() - 5


def test_generate_other_document_has_content_and_no_labels():
    for seed in range(4):
        negative, cheque = (generate(seed, "leaf", cheque=is_cheque) for is_cheque in (False, True))
        assert negative.cheques == () and len(cheque.cheques) == 1
        assert np.ptp(negative.image) > 0 and not np.array_equal(negative.image, cheque.image)


def test_fill_date_annotations_follow_the_ink():
    """Including print that is shifted off its cells."""
    assets, offsets = Assets(), []
    for seed in range(40):
        cheque, _ = render_blank_cheque(assets, RandomGenerator(seed))
        blank = cheque.canvas.image.copy()
        FieldFiller(cheque, cheque.layout).fill_date()
        rows, columns = np.nonzero((blank != cheque.canvas.image).any(2))
        (first_x, first_y), (last_x, last_y) = cheque.annotations.ends["date"]
        assert columns.min() / 7 - 1.5 < first_x < last_x < columns.max() / 7 + 1.5
        assert (first_y + last_y) / 2 == pytest.approx(rows.mean() / 7, abs=1.3)
        offsets.append(abs(first_y - (cheque.layout.date[1] + cheque.layout.date[3]) / 2))
    assert max(offsets) > 2


def test_format_accounting_amounts_cover_the_printed_forms():
    rng, amount = RandomGenerator(0), Decimal("12500.50")
    assert {values.format_accounting_digits(amount, rng).written for _ in range(20)} == {
        "12,500.5",
        "12500.5",
    }
    texts = {values.format_accounting_words(amount, rng).text for _ in range(400)}
    assert "INR Twelve Thousand Five Hundred and 50/100 Only" in texts
    assert "Indian Rupees Twelve Thousand Five Hundred and Fifty Paise Only" in texts


def test_sample_ifsc_mixes_listed_and_unlisted_codes():
    rng = RandomGenerator(0)
    codes = [text_corpus.sample_ifsc(rng) for _ in range(200)]
    assert all(len(code) == 11 and code[:4].isalpha() and code[4] == "0" for code in codes)
    assert 50 < sum(map(is_listed, codes)) < 150


def test_generate_dataset_resumes_after_truncated_line(tmp_path):
    config = GenerationConfig(seed=3, captures=("scan",))
    assert list(generate_dataset(tmp_path, 3, config, 1)) == [1, 2, 3]
    labels = tmp_path / "labels.jsonl"
    complete = labels.read_bytes()
    labels.write_bytes(complete[:-40])
    assert list(generate_dataset(tmp_path, 3, config, 1)) == [3]
    assert labels.read_bytes() == complete
    with pytest.raises(InputError, match=r"other settings \(captures, seed\)"):
        list(generate_dataset(tmp_path, 3, GenerationConfig(seed=4), 1))


def test_synth_command_writes_dataset(tmp_path):
    command = [sys.executable, "-m", "chequefields", "synth", tmp_path, "--count", "2", "--capture", "scan"]
    subprocess.run(command, check=True)
    assert [sample.path.is_file() for sample in datasets.load(tmp_path)] == [True, True]
