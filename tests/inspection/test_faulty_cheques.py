"""The bundled networks, on faults that are drawn without the training generator."""

import cv2
import numpy as np
import pytest

import chequefields
from chequefields import InputError
from chequefields.geometry import compute_bounding_box
from chequefields.synthesis import generate

INK = (20, 20, 110)


def read_cheque(image):
    return chequefields.read(image)[0].cheques[0]


def get_box(cheque, key):
    return tuple(map(round, compute_bounding_box(cheque.fields[key].quad)))


@pytest.fixture(scope="module")
def clean_cheques():
    """Four generated scans, each with its result, that are signed and read and have no finding."""
    samples = []
    for seed in range(150):
        generated = generate(seed)
        label = generated.cheques[0]
        if label.signed and not label.cancelled and label.extra["cts"] and all(label.fields.values()):
            cheque = read_cheque(generated.image)
            is_read = all(cheque.fields[key].value for key in ("date", "acno", "micr", "amount"))
            if is_read and (cheque.signed, cheque.cancelled, cheque.altered, cheque.intact) == (
                True,
                False,
                False,
                True,
            ):
                samples.append((generated.image, cheque))
        if len(samples) == 4:
            return samples
    pytest.fail(f"only {len(samples)} of 150 generated cheques are read without a finding")


def test_read_struck_date_has_no_value(clean_cheques):
    for image, clean in clean_cheques:
        left, top, right, bottom = get_box(clean, "date")
        y = top + (bottom - top) * 2 // 5
        zigzag = [(x, y + 12 * (-1) ** index) for index, x in enumerate(range(left + 30, right - 20, 9))]
        cheque = read_cheque(cv2.polylines(image.copy(), [np.array(zigzag)], False, INK, 2, cv2.LINE_AA))
        assert cheque.fields["date"].value is None
        assert {check.name: check.outcome for check in cheque.checks}["not_altered"] != "passed"


def test_read_level_cancellation_is_not_cleared(clean_cheques):
    for image, _ in clean_cheques:
        marked = cv2.putText(image.copy(), "CANCELLED", (430, 460), cv2.FONT_HERSHEY_SIMPLEX, 2.4, INK, 3)
        assert read_cheque(marked).cancelled is not False


def test_read_finger_on_account_number_gives_a_retake_reason(clean_cheques):
    for image, clean in clean_cheques:
        left, top, right, bottom = get_box(clean, "acno")
        center = (left + right) // 2, (top + bottom) // 2 + 70
        cheque = read_cheque(
            cv2.ellipse(image.copy(), center, (40, 100), 0, 0, 360, (170, 120, 100), cv2.FILLED)
        )
        assert cheque.fields["acno"].value is None
        assert ("occluded", "acno") in [(issue.code, issue.field) for issue in cheque.quality_issues]


def test_read_torn_cheque_is_not_intact(clean_cheques):
    for image, _ in clean_cheques:
        ys = np.arange(0, image.shape[0] + 20, 20)
        edge = np.stack([800 + np.random.default_rng(0).integers(-9, 10, len(ys)).cumsum(), ys], 1)
        assert read_cheque(cv2.polylines(image.copy(), [edge], False, (70, 70, 70), 10)).intact is not True


def overlap_cheques(upper, lower, offset):
    height, width = upper.shape[:2]
    scene = np.full((height + 340, width + 120, 3), 90, np.uint8)
    scene[170 + offset : 170 + offset + height, 70 : 70 + width] = lower
    scene[170 : 170 + height, 60 : 60 + width] = upper
    return scene


@pytest.mark.parametrize("offset", [-110, 95])
def test_read_overlap_gives_no_value_of_the_other_cheque(clean_cheques, offset):
    for (upper, clean), (lower, _) in zip(clean_cheques, clean_cheques[::-1], strict=True):
        for cheque in chequefields.read(overlap_cheques(upper, lower, offset))[0].cheques:
            for key in ("date", "micr"):
                assert not cheque.fields[key] or cheque.fields[key].value in (None, clean.fields[key].value)


def test_redact_overlap_is_refused(clean_cheques):
    scene = overlap_cheques(clean_cheques[0][0], clean_cheques[1][0], -110)
    with pytest.raises(InputError, match="overlap"):
        chequefields.redact(scene, chequefields.locate(scene)[0], hide=["micr"])


def test_redact_long_number_in_kept_field_is_painted_out(clean_cheques):
    for image, clean in clean_cheques:
        left, top, right, _ = get_box(clean, "words")
        edited = cv2.rectangle(
            image.copy(), (left + 200, top + 12), (right, top + 46), (255, 255, 255), cv2.FILLED
        )
        cv2.putText(edited, "A/c 50100234567890", (520, top + 42), cv2.FONT_HERSHEY_SIMPLEX, 1, INK, 2)
        (page,) = chequefields.locate(edited)
        digit_area = (slice(top + 30, top + 42), slice(600, 780))
        assert np.asarray(chequefields.redact(edited, page, hide=["date"])[0])[digit_area].any()
        assert not np.asarray(chequefields.redact(edited, page, hide=["acno"])[0])[digit_area].any()


def test_read_foreign_micr_line_gives_no_date(clean_cheques):
    for image, clean in clean_cheques:
        edited = image.copy()
        left, top, right, bottom = get_box(clean, "micr")
        line = edited[top:bottom, left:right]
        # The same symbols in an order that no Indian cheque has, and no IFSC.
        line[:] = np.roll(line, (right - left) * 2 // 5, 1)
        left, top, right, bottom = get_box(clean, "ifsc")
        edited[top:bottom, left:right] = np.median(edited[top:bottom, left:right], (0, 1))
        date = read_cheque(edited).fields["date"]
        assert (date.value, date.guess) == (None, clean.fields["date"].value)
