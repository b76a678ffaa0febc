"""Paise printed in digits at the end of the amount in words, as in "and 75/100".

The network expects letters in a words row, and reads digits there as look-alike letters. It reads them
with the date's line type, which consists of digits and slashes.
"""

import re

import numpy as np

from chequefields.fields.specs import DATE
from chequefields.geometry import FloatArray, box_to_quad
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition import ctc
from chequefields.recognition.crops import HEIGHT, OUTPUT_STRIDE, LineCrop
from chequefields.recognition.line_model import LineModel, LineOutput

_TAIL = re.compile(r"(?:.*(?:and|&)|^)(.{2,14})$", re.IGNORECASE)
"""What follows the last "and" of a row, or all of a short row."""
_FRACTION = re.compile(r"\d\d/100")
_X_SCALE = 1.5
_LEFT_MARGIN_STEPS, _RIGHT_MARGIN_STEPS = 2, 14


def splice_digits(model: LineModel, pyramid: ImagePyramid, rows: list[LineOutput]) -> list[FloatArray] | None:
    """Return the CTC output of `rows` with their paise read as digits, or None if they have no digits."""
    written = [row for row in rows if row.text.lower() not in ("", "only")]
    if not written or not (tail := _TAIL.match(ctc.decode_greedy(written[-1].probabilities))):
        return None
    row, centers = written[-1], ctc.align_greedy(written[-1].probabilities)[0].astype(int)
    first, step_count = tail.start(1), len(row.probabilities)
    start = max(centers[first] - _LEFT_MARGIN_STEPS, 0)
    stop = centers[-1] + _RIGHT_MARGIN_STEPS
    quad = row.crop.to_image(box_to_quad((start / step_count, 0, stop / step_count, 1)))
    width = round((stop - start) * _X_SCALE) * OUTPUT_STRIDE
    (digits,) = model.run(pyramid, [LineCrop(DATE.key, quad, (width, HEIGHT))])
    if not (match := _FRACTION.search(ctc.decode_greedy(digits.probabilities))):
        return None
    steps = ctc.align_greedy(digits.probabilities)[0][match.start() : match.end()].astype(int)
    before = row.probabilities[: centers[first - 1] + 1 if first else 0]
    spliced = [before, digits.probabilities[steps[0] : steps[-1] + 1]]
    return [*(other.probabilities for other in written[:-1]), np.concatenate(spliced)]
