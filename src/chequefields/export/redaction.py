"""Images of cheques on which only the chosen fields remain.

Account details recur in bar codes, QR codes, stamps and stray numbers that no field holds. So the output
starts black, and only the fields that are not hidden are copied in.
"""

import math
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np
from PIL import Image

from chequefields.errors import InputError
from chequefields.export.rectification import RectifiedCheque
from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
    AMOUNT_DIGITS,
    AMOUNT_WORDS,
    FIELDS,
    MICR,
    PAYEE,
    SIGNATURE,
)
from chequefields.geometry import CHEQUE_BOX, Box, Quad, as_quad, expand_box
from chequefields.inference.model_config import BUNDLED_DIRECTORY
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.inspection.findings import Findings
from chequefields.inspection.segmentation import FaultModel
from chequefields.pages import PageImage, Source, open_result_page
from chequefields.recognition.decisions import DEFAULT_THRESHOLDS
from chequefields.recognition.digit_runs import find_digit_runs
from chequefields.recognition.line_model import LineModel
from chequefields.recognition.recognizer import CHEQUE_PIXELS
from chequefields.results import Cheque, Field, Page

HIDDEN = (ACCOUNT_NUMBER.key, MICR.key, SIGNATURE.key, PAYEE.key)
MARGIN = 1.5
_HORIZONTAL_MARGIN_FACTOR = 6
"""Writing and stamps overflow much further along their line than across it."""
_DIGIT_RUN_MARGIN_MM = 9
_REPEATED_IN = {
    ACCOUNT_NUMBER.key: MICR.key,
    AMOUNT_DIGITS.key: AMOUNT_WORDS.key,
    AMOUNT_WORDS.key: AMOUNT_DIGITS.key,
}
_MIN_FIELD_SCORE = 0.5


def redact(
    source: Source,
    page: Page,
    hide: Collection[str] = HIDDEN,
    margin: float = MARGIN,
    *,
    password: str | None = None,
) -> list[Image.Image]:
    """Return each cheque of `page` rectified, and black except for the fields that are not hidden.

    Args:
        source: The input that `page` was made from.
        page: A result of `locate` or `read`.
        hide: The keys of the fields to hide. With "acno", long numbers in the other fields are hidden too.
        margin: How far a hidden field is blacked out into its neighbors, in millimetres.
        password: Opens an encrypted PDF.

    Raises:
        InputError: The page has no cheque, cheques overlap, or a field to hide was not found.
    """
    check_field_names(hide)
    if not page.cheques:
        raise InputError(page.error or "no cheque was found")
    page_image = open_result_page(source, page, password)
    return [
        _redact_cheque(
            page_image, cheque, [other.corners for other in page.cheques if other is not cheque], hide, margin
        )
        for cheque in page.cheques
    ]


def check_field_names(hide: Collection[str]) -> None:
    """Raise `ValueError` unless `hide` is one or more field keys."""
    if not hide or not set(hide) <= set(FIELDS):
        raise ValueError(f"the fields to hide must be among {', '.join(FIELDS)}")


@cache
def _load_models() -> tuple[FaultModel, LineModel]:
    return FaultModel(threads=1), LineModel(BUNDLED_DIRECTORY / "lines.onnx", threads=1)


def _redact_cheque(
    page_image: PageImage, cheque: Cheque, neighbors: Sequence[Quad], hide: Collection[str], margin: float
) -> Image.Image:
    fields = {key: field for key, field in cheque.fields.items() if field and field.score >= _MIN_FIELD_SCORE}
    if missing := [key for key in hide if key not in fields]:
        raise InputError(f"a field to hide was not found: {', '.join(missing)}")
    hidden_keys = {*hide, *(_REPEATED_IN.get(key, key) for key in hide)}
    kept = {key: field for key, field in fields.items() if key not in hidden_keys}

    fault_model, line_model = _load_models()
    pyramid = ImagePyramid.decode_for_cheque(page_image, CHEQUE_PIXELS)
    pyramid = pyramid.ensure_resolution(page_image, cheque.corners, CHEQUE_PIXELS)
    masks = fault_model.predict_masks(pyramid, cheque.corners)
    if Findings(cheque, masks, neighbors, DEFAULT_THRESHOLDS["mark"]).is_overlapped:
        raise InputError(
            "cheques overlap, so a kept field could show another's details: use one cheque alone"
        )

    rectified = RectifiedCheque(page_image.decode_rgb(), cheque)
    blackouts = [
        expand_box(rectified.get_field_box(fields[key]), margin * _HORIZONTAL_MARGIN_FACTOR, margin)
        for key in fields.keys() & hidden_keys
    ]
    if ACCOUNT_NUMBER.key in hidden_keys:
        quads = {key: field.quad for key, field in kept.items()}
        blackouts += [
            expand_box(rectified.get_field_box(Field(as_quad(run), 1)), _DIGIT_RUN_MARGIN_MM, 0)
            for run in find_digit_runs(line_model, pyramid, quads, cheque.corners)
        ]

    def get_window(box: Box) -> tuple[slice, slice]:
        left, top, right, bottom = (max(0.0, edge * rectified.pixels_per_mm) for edge in box)
        return slice(int(top), math.ceil(bottom)), slice(int(left), math.ceil(right))

    pixels = rectified.crop_box(CHEQUE_BOX)
    output = np.zeros_like(pixels)
    for field in kept.values():
        window = get_window(rectified.get_field_box(field))
        output[window] = pixels[window]
    for box in blackouts:
        output[get_window(box)] = 0
    return Image.fromarray(output)
