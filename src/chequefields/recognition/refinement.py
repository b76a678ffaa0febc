"""Refined crops: a number that a first crop found, level and at one scale for any size of print or hand."""

import math
from dataclasses import dataclass

import numpy as np

from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, DATE, IFSC
from chequefields.geometry import FloatArray, measure_sides
from chequefields.recognition import ctc
from chequefields.recognition.crops import HEIGHT, OUTPUT_STRIDE, LineCrop

_DIGIT_HEIGHT = 24
"""In pixels of a refined crop."""
_MIN_X_SCALE, _MAX_PITCH = 0.95, 28
"""Limits on compressing characters. Those of a numbering stamp stand far apart, and get a wider pitch."""
_REFERENCE_HEIGHT, _OFFSET_SCALE = 0.45, 4
_LOG_HEIGHT_RANGE = -1.2, 0.7


@dataclass(frozen=True)
class RefinementSpec:
    """How one line type is refined.

    Attributes:
        pitch: Pixels for each character. Joined zeros need enough time steps for a blank between them.
        margin_characters: Space at each end, for characters that the first crop may have missed.
        min_length: How many characters the first crop must have.
    """

    pitch: int
    margin_characters: int
    min_length: int


REFINEMENT_SPECS = {
    DATE.key: RefinementSpec(pitch=26, margin_characters=2, min_length=5),
    AMOUNT_DIGITS.key: RefinementSpec(pitch=24, margin_characters=3, min_length=3),
    IFSC.key: RefinementSpec(pitch=16, margin_characters=3, min_length=6),
    ACCOUNT_NUMBER.key: RefinementSpec(pitch=16, margin_characters=3, min_length=6),
}


@dataclass(frozen=True)
class DigitSpan:
    """A run of `count` characters, in fractions of the crop `line`.

    `ends` [2, 2] holds the centers of the first and the last character, and `height` is their height.
    """

    line: LineCrop
    ends: FloatArray
    height: float
    count: int

    def is_inside(self, crop: LineCrop) -> bool:
        """Return whether `crop` shows at least four fifths of the height of the first and last digits."""
        inset = np.array([0, 0.3 * self.height])
        points = crop.from_image(self.line.to_image([self.ends - inset, self.ends + inset]))
        return bool(((points >= 0) & (points <= 1)).all())

    def build_refined_crop(self, x_scale: float = 1, y_scale: float = 1) -> LineCrop:
        """Return a crop centered on the span. The scales multiply the characters' pitch and height."""
        spec, (first, last) = REFINEMENT_SPECS[self.line.line_type], self.ends
        margin = (last - first) / (self.count - 1) * (spec.margin_characters + 0.5)
        half_height = np.array([0, self.height * HEIGHT / _DIGIT_HEIGHT / y_scale / 2])
        left, right = first - margin, last + margin
        quad = self.line.to_image(
            [left - half_height, right - half_height, right + half_height, left + half_height]
        )
        width, height = measure_sides(quad)
        slot_count = self.count + 2 * spec.margin_characters
        pitch = min(max(spec.pitch, width / slot_count / height * HEIGHT * _MIN_X_SCALE), _MAX_PITCH)
        step_count = round(slot_count * pitch * x_scale / OUTPUT_STRIDE)
        return LineCrop(self.line.line_type, quad, (step_count * OUTPUT_STRIDE, HEIGHT))


def encode_text_geometry(centers: FloatArray, height: float) -> FloatArray:
    """Return the network's target [time steps, 2]: the scaled center offset and the log height.

    `centers` [time steps] and `height` are fractions of the crop's height.
    """
    log_heights = np.full_like(centers, math.log(height / _REFERENCE_HEIGHT))
    return np.stack([(centers - 0.5) * _OFFSET_SCALE, log_heights], 1)


def find_digit_span(line: LineCrop, probabilities: FloatArray, text_geometry: FloatArray) -> DigitSpan | None:
    """Fit a straight span to the network's output for `line`; None if it has too few characters to refine."""
    spec = REFINEMENT_SPECS.get(line.line_type)
    if spec is None or (count := len(ctc.decode_greedy(probabilities))) < spec.min_length:
        return None
    first, last = np.flatnonzero(probabilities.argmax(1))[[0, -1]]
    offsets, log_heights = text_geometry[first : last + 1].T
    ramp = np.linspace(-1, 1, len(offsets))
    end_offsets = offsets.mean() + ramp[[0, -1]] * (ramp * offsets).sum() / (ramp**2).sum()
    xs = (np.array([first, last]) + 0.5) / len(text_geometry)
    height = _REFERENCE_HEIGHT * math.exp(np.clip(log_heights.mean(), *_LOG_HEIGHT_RANGE))
    return DigitSpan(line, np.stack([xs, 0.5 + end_offsets / _OFFSET_SCALE], 1), height, count)
