"""Training batches for the recognizer: lines cropped as imperfectly as at inference, and packed into rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, DATE, HOLDER, IFSC, MICR, PAYEE
from chequefields.geometry import CHEQUE_WIDTH, FloatArray, ImageArray, box_to_quad, measure_sides
from chequefields.inference.preprocessing import ImagePyramid, standardize_image
from chequefields.recognition import crops
from chequefields.recognition.charset import CHARACTER_INDEX, ILLEGIBLE
from chequefields.recognition.crops import FIRST_ROW, HEIGHT, OUTPUT_STRIDE, SECOND_ROW, TEXT_ROWS, LineCrop
from chequefields.recognition.line_model import select_time_steps
from chequefields.recognition.refinement import REFINEMENT_SPECS, DigitSpan, encode_text_geometry
from chequefields.synthesis import Assets
from chequefields.synthesis.rendering.canvas import PIXELS_PER_MM
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template.cheque import render_cheque
from chequefields.training import line_augmentation
from chequefields.training.data import Arrays
from chequefields.training.image_pool import degrade_image
from chequefields.training.line_sources import (
    CHEQUE_CORNERS,
    HANDWRITTEN,
    LineLabel,
    LineSource,
    build_generated_source,
    build_pyramid,
)

ROW_WIDTH, MAX_LINES_PER_ROW, MAX_TEXT_LENGTH = 1024, 5, 80
ROW_STEP_COUNT = ROW_WIDTH // OUTPUT_STRIDE
PIXEL_SCALE = 16
"""Standardized pixels are stored as int8, multiplied by this."""
_GAP_WIDTH = 16
_MIN_PIXELS_PER_MM = 2.6
_SAMPLING_PROBABILITIES = {
    DATE.key: 1,
    AMOUNT_DIGITS.key: 1,
    IFSC.key: 0.7,
    ACCOUNT_NUMBER.key: 0.9,
    MICR.key: 0.16,
    HOLDER.key: 0.4,
    PAYEE.key: 0.8,
    FIRST_ROW: 0.75,
    SECOND_ROW: 0.5,
}
"""How often a line with text is cropped from a cheque: long lines cost more, and print is learned sooner."""
_MIN_HEIGHT_TO_BLUR = 8.5
"""Text is illegible if its height is less than this multiple of the blur's standard deviation."""
_MIN_VISIBLE_FRACTION, _CLIPPED_FRACTIONS = 0.75, (0.1, 0.55)
"""Of the text's height: enough to read it, and the range that must be flagged as illegible, not as empty."""


@dataclass(frozen=True)
class LineExample:
    """A gray line [48, W] with its targets.

    Attributes:
        text_steps: The time steps that may hold characters; the others must be blank.
        text_geometry: [T, 2], NaN where it is unknown.
        occluded_steps: Time steps of which at least one must be flagged as illegible. `text` is then unused.
    """

    line_type: str
    image: ImageArray
    text: str
    text_steps: slice | None = None
    text_geometry: FloatArray | None = None
    occluded_steps: slice | None = None


@dataclass(frozen=True)
class RecognitionBatchBuilder:
    """Builds a batch of `row_count` packed rows from freshly generated cheques.

    Attributes:
        real_share: The probability that a cheque is drawn from `real_sources` instead.
        pass_count: How often each generated cheque is degraded and cropped. More is faster but less diverse.
    """

    assets: Assets
    row_count: int
    real_sources: Sequence[LineSource] = ()
    real_share: float = 0
    pass_count: int = 1

    def __call__(self, rng: RandomGenerator) -> Arrays:
        examples: list[LineExample] = []
        while sum(example.image.shape[1] + _GAP_WIDTH for example in examples) < self.row_count * ROW_WIDTH:
            if self.real_sources and rng.sample_bernoulli(self.real_share):
                source = rng.choice(self.real_sources)
            else:
                source = build_generated_source(render_cheque(self.assets, rng))
            for _ in range(self.pass_count):
                examples += sample_examples(source, rng)
        rng.shuffle(examples)
        return pack_rows(examples, self.row_count)


def sample_examples(source: LineSource, rng: RandomGenerator) -> Iterator[LineExample]:
    """Degrade the cheque, and yield random crops of its lines whose labels can be confirmed from the crop."""
    image, blur_mm = degrade_image(source.decode_image(), PIXELS_PER_MM, _MIN_PIXELS_PER_MM, rng)
    pyramid = build_pyramid(image)
    for line in source.lines:
        blank_factor = 0.15 if line.line_type in TEXT_ROWS else 0.5
        if not rng.sample_bernoulli(
            _SAMPLING_PROBABILITIES[line.line_type] * (1 if line.text else blank_factor)
        ):
            continue
        if line.height and line.height < blur_mm * _MIN_HEIGHT_TO_BLUR:
            continue
        if line.ends is not None and (line.ends.min() < 0 or line.ends.max() > CHEQUE_WIDTH):
            continue
        for crop in _sample_crops(line, source.is_real, rng):
            if example := _build_example(line, crop, pyramid, source.is_real, rng):
                yield example


def pack_rows(examples: Sequence[LineExample], row_count: int) -> Arrays:
    """Pack `examples` first-fit into rows of a fixed width, so that one compiled graph serves every batch.

    Examples that do not fit are dropped.

    Returns:
        For B rows of T time steps and up to L lines: `image` [B, 48, W]; `line_types`, `segments` (1 to L,
        or 0 between lines), `must_be_blank` and `occluded` [B, T]; `text_geometry` [B, T, 2]; `start`,
        `step_count` (0 for no CTC target), `text_length` and `is_occluded` [B, L]; and `text` [B, L, 80].
    """
    steps, slots = (row_count, ROW_STEP_COUNT), (row_count, MAX_LINES_PER_ROW)
    batch: Arrays = {
        "image": np.zeros((row_count, HEIGHT, ROW_WIDTH), np.int8),
        **{name: np.zeros(steps, np.int8) for name in ("line_types", "segments")},
        **{name: np.zeros(steps, np.bool_) for name in ("must_be_blank", "occluded")},
        "text_geometry": np.full((*steps, 2), np.nan, np.float16),
        **{name: np.zeros(slots, np.int64) for name in ("start", "step_count", "text_length")},
        "is_occluded": np.zeros(slots, np.bool_),
        "text": np.zeros((*slots, MAX_TEXT_LENGTH), np.int8),
    }
    used_widths, line_counts = [0] * row_count, [0] * row_count
    for example in examples:
        width = example.image.shape[1]
        for row in range(row_count):
            if used_widths[row] + width <= ROW_WIDTH and line_counts[row] < MAX_LINES_PER_ROW:
                _write_example(
                    {name: array[row] for name, array in batch.items()},
                    example,
                    used_widths[row],
                    line_counts[row],
                )
                used_widths[row] += width + _GAP_WIDTH
                line_counts[row] += 1
                break
    return batch


def _write_example(row: Arrays, example: LineExample, left: int, slot: int) -> None:
    right = left + example.image.shape[1]
    steps = slice(left // OUTPUT_STRIDE, right // OUTPUT_STRIDE)
    row["image"][:, left:right] = np.clip(standardize_image(example.image) * PIXEL_SCALE, -127, 127).round()
    row["line_types"][steps], row["segments"][steps] = crops.LINE_TYPES.index(example.line_type) + 1, slot + 1
    if example.text_steps:
        row["must_be_blank"][steps] = True
        row["must_be_blank"][steps][example.text_steps] = False
    if example.text_geometry is not None:
        row["text_geometry"][steps] = example.text_geometry
    if example.occluded_steps:
        row["occluded"][steps][example.occluded_steps] = row["is_occluded"][slot] = True
    else:
        row["start"][slot], row["step_count"][slot] = steps.start, steps.stop - steps.start
        row["text_length"][slot] = len(example.text)
        row["text"][slot, : len(example.text)] = [CHARACTER_INDEX[character] for character in example.text]


def _scale_width(crop: LineCrop, scale: float) -> LineCrop:
    step_count = min(max(round(crop.size[0] * scale / OUTPUT_STRIDE), 12), ROW_STEP_COUNT)
    return replace(crop, size=(step_count * OUTPUT_STRIDE, HEIGHT))


def _sample_crops(line: LineLabel, is_real: bool, rng: RandomGenerator) -> Iterator[LineCrop]:
    """Yield the field's first or expanded crop and, for a number, a refined crop; each with jitter."""
    line_type = line.line_type
    deviation = np.array([0.7, 0.25] if line_type in (IFSC.key, HOLDER.key) else [1, 0.5]) * rng.choice(
        [0.5, 1, 1.4]
    )
    offsets = rng.numpy_rng.normal(0, deviation, 2) + rng.numpy_rng.normal(0, deviation * 0.7, (4, 2))
    if rng.sample_bernoulli(0.22 if line.text else 0.6):
        left, top, right, bottom = np.array(crops.CROP_SPECS[line_type].expansion) * rng.numpy_rng.uniform(
            0.6, 1.1, 4
        )
        offsets += box_to_quad((-left, -top, right, bottom))
    crop = _scale_width(
        crops.build_line_crop(line_type, line.quad, CHEQUE_CORNERS, offsets), rng.uniform(0.88, 1.15)
    )
    spec = REFINEMENT_SPECS.get(line_type)
    if not spec or line.ends is None or not line.height or len(line.text) < spec.min_length:
        yield crop
        return
    if rng.sample_bernoulli(0.75):
        yield crop
    if rng.sample_bernoulli(0.55):
        span = DigitSpan(
            crop, crop.from_image(line.ends), line.height / measure_sides(crop.quad)[1], len(line.text)
        )
        is_amount = line_type == AMOUNT_DIGITS.key
        crop = span.build_refined_crop(rng.uniform(0.85, 1.4 if is_amount else 1.15), rng.uniform(0.75, 1.2))
        pixels = rng.numpy_rng.normal(0, (4, 2), 2) + rng.numpy_rng.normal(0, (1.5, 1), (4, 2))
        if line_type in HANDWRITTEN:
            pixels[:, 0] += np.array([1, 1, -1, -1]) * rng.gauss(0, 2.5)
        if is_amount and not is_real:  # The generator's right end includes the terminator.
            pixels[[1, 2], 0] -= rng.uniform(0, 50)
        yield _scale_width(
            replace(crop, quad=crop.to_image(pixels / crop.size + box_to_quad((0, 0, 1, 1)))), 1
        )


def _build_example(
    line: LineLabel, crop: LineCrop, pyramid: ImagePyramid, is_real: bool, rng: RandomGenerator
) -> LineExample | None:
    """Return None if the crop does not show the label."""
    line_type, text, step_count = line.line_type, line.text, crop.size[0] // OUTPUT_STRIDE
    if len(text) > min(MAX_TEXT_LENGTH, step_count * 0.75):
        return None
    ends, text_steps, geometry, occluded = None, None, None, None
    if text and line.ends is not None and line.height:
        ends = crop.from_image(line.ends) * crop.size
        height = line.height / measure_sides(crop.quad)[1] * HEIGHT
        visible_fraction = min(ends[:, 1].min(), HEIGHT - ends[:, 1].max()) / height + 0.5
        if ends[0, 0] < 0 or ends[1, 0] > crop.size[0]:
            return None
        if _CLIPPED_FRACTIONS[0] < visible_fraction < _CLIPPED_FRACTIONS[1]:
            text = ILLEGIBLE
        elif visible_fraction < _MIN_VISIBLE_FRACTION:
            return None
        if line_type in REFINEMENT_SPECS:
            margin = 12 if line_type == IFSC.key else 32  # Unconstrained, CTC emits an IFSC over its caption.
            text_steps = _convert_to_steps(ends[0, 0] - margin, ends[1, 0] + margin)
            geometry = None if is_real else _build_text_geometry(ends, height, step_count)
    image = pyramid.crop(crop.quad, crop.size)
    if ends is not None and line_type in HANDWRITTEN and len(text) > 3 and rng.sample_bernoulli(0.04):
        occluded = line_augmentation.strike_through(image, ends, line_type, rng)
    if line_type in TEXT_ROWS and not occluded and rng.sample_bernoulli(0.85):
        is_kept = select_time_steps(image, trim=True)
        if ends is not None:
            is_kept[_convert_to_steps(ends[0, 0] - 4, ends[1, 0] + 4)] = True
        if ends is not None or not text or is_real:
            image = np.ascontiguousarray(image[:, is_kept.repeat(OUTPUT_STRIDE)])
    image = line_augmentation.augment_line(image, line_type, is_real, rng)
    can_occlude = geometry is not None and not occluded and ILLEGIBLE not in text
    if (
        ends is not None
        and can_occlude
        and rng.sample_bernoulli(0.1 if line_type == ACCOUNT_NUMBER.key else 0.05)
    ):
        occluded = line_augmentation.occlude_characters(image, ends, len(text), line_type, rng)
    return LineExample(
        line_type, image, text, text_steps, geometry, _convert_to_steps(*occluded) if occluded else None
    )


def _convert_to_steps(left: float, right: float) -> slice:
    return slice(max(int(left) // OUTPUT_STRIDE, 0), max(int(right) // OUTPUT_STRIDE + 1, 1))


def _build_text_geometry(ends: FloatArray, height: float, step_count: int) -> FloatArray:
    """Return the geometry targets [T, 2] of a number with these `ends` and `height` in pixels."""
    centers = (np.arange(step_count) + 0.5) * OUTPUT_STRIDE
    geometry = encode_text_geometry(np.interp(centers, ends[:, 0], ends[:, 1]) / HEIGHT, height / HEIGHT)
    geometry[(centers < ends[0, 0] - 12) | (centers > ends[1, 0] + 12)] = np.nan
    return geometry
