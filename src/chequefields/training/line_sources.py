"""Rectified cheques with line-level labels, from the generator or from a labelled dataset.

All coordinates are millimeters on the cheque.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from chequefields.datasets import LabelledCheque, Sample
from chequefields.datasets.images import load_page_image
from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, DATE
from chequefields.geometry import (
    CHEQUE_BOX,
    CHEQUE_HEIGHT,
    CHEQUE_WIDTH,
    Box,
    FloatArray,
    ImageArray,
    Quad,
    as_quad,
    box_to_quad,
    cheque_to_image,
    measure_sides,
    transform_points,
)
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition import crops, ctc
from chequefields.recognition.charset import filter_to_charset
from chequefields.recognition.crops import FIRST_ROW, SECOND_ROW, TEXT_ROWS
from chequefields.recognition.refinement import find_digit_span
from chequefields.synthesis.rendering.canvas import PIXELS_PER_MM
from chequefields.synthesis.template.state import ChequeState

CHEQUE_CORNERS = box_to_quad(CHEQUE_BOX)
HANDWRITTEN = (*TEXT_ROWS, DATE.key, AMOUNT_DIGITS.key)
LineReader = Callable[[Sequence[ImageArray], Sequence[str]], list[tuple[FloatArray, FloatArray]]]
"""Maps line images and their types to each one's probabilities [T, classes] and text geometry [T, 2]."""
_RECTIFIED_SIZE = round(CHEQUE_WIDTH * PIXELS_PER_MM), round(CHEQUE_HEIGHT * PIXELS_PER_MM)


@dataclass(frozen=True)
class LineLabel:
    """One line of a cheque.

    Attributes:
        quad: The box of the field that contains it.
        ends: [2, 2], the centers of a number's first and last characters, or the two ends of other text.
        height: The height of a number's digits, or of other text's ink.
    """

    line_type: str
    quad: Quad
    text: str
    ends: FloatArray | None = None
    height: float | None = None


@dataclass(frozen=True)
class LineSource:
    """A cheque's labelled lines and its gray image: pixels, or for a real cheque, JPEG bytes."""

    image: ImageArray | bytes
    lines: tuple[LineLabel, ...]

    @property
    def is_real(self) -> bool:
        return isinstance(self.image, bytes)

    def decode_image(self) -> ImageArray:
        if isinstance(self.image, bytes):
            return np.asarray(cv2.imdecode(np.frombuffer(self.image, np.uint8), cv2.IMREAD_GRAYSCALE))
        return self.image


def build_pyramid(image: ImageArray) -> ImagePyramid:
    """Return a pyramid of a rectified cheque that is addressed in millimeters."""
    return ImagePyramid(image, (round(CHEQUE_WIDTH), round(CHEQUE_HEIGHT)))


def build_generated_source(cheque: ChequeState) -> LineSource:
    """Omits lines under a stamp, except for handwritten text, which stays legible from its context."""
    annotations, lines = cheque.annotations, []
    for line_type, spec in crops.CROP_SPECS.items():
        if spec.field not in annotations.boxes or spec.field not in annotations.texts:
            continue
        first, _, second = annotations.texts[spec.field].partition("\n")
        text = filter_to_charset(second if line_type == SECOND_ROW else first)
        line = LineLabel(line_type, box_to_quad(annotations.boxes[spec.field]), text)
        if line_type in annotations.ends:
            line = replace(
                line, ends=np.array(annotations.ends[line_type]), height=annotations.heights[line_type]
            )
        elif line_type in annotations.ink_boxes:
            left, top, right, bottom = annotations.ink_boxes[line_type]
            ends = np.array([(left, (top + bottom) / 2), (right, (top + bottom) / 2)])
            line = replace(line, ends=ends, height=bottom - top)
        if line_type in TEXT_ROWS or not _is_overprinted(line, annotations.stamp_boxes):
            lines.append(line)
    return LineSource(np.asarray(cv2.cvtColor(cheque.canvas.image, cv2.COLOR_RGB2GRAY)), tuple(lines))


def _is_overprinted(line: LineLabel, stamp_boxes: Iterable[Box]) -> bool:
    if line.ends is None:
        return False
    (first_x, y), (last_x, _) = line.ends
    return any(
        left < last_x and first_x < right and top < y < bottom for left, top, right, bottom in stamp_boxes
    )


def load_real_sources(samples: Iterable[Sample], read_lines: LineReader) -> list[LineSource]:
    """Rectify each cheque of `samples` that has a transcribed date, amount or payee.

    Printed fields are omitted: a network would memorize the few account numbers and IFSCs of a dataset.

    Args:
        read_lines: Estimates what labels lack: where a number lies in its box, and where the amount in
            words breaks between its rows.
    """
    sources = []
    for sample in samples:
        for cheque in sample.cheques:
            if not (lines := list(_extract_handwritten_lines(cheque))):
                continue
            scale = _RECTIFIED_SIZE[0] / measure_sides(cheque.corners)[0]
            gray = load_page_image(sample).decode_gray(round(max(sample.width, sample.height) * scale))
            image = ImagePyramid(gray, (sample.width, sample.height)).crop(cheque.corners, _RECTIFIED_SIZE)
            encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
            sources.append(LineSource(encoded, _align_lines(lines, build_pyramid(image), read_lines)))
    return sources


def _extract_handwritten_lines(cheque: LabelledCheque) -> Iterator[LineLabel]:
    """Yield each line with its field's whole text."""
    to_cheque = np.linalg.inv(cheque_to_image(cheque.corners))
    for line_type in HANDWRITTEN:
        if not (field := cheque.fields.get(crops.CROP_SPECS[line_type].field)):
            continue
        is_value_text = line_type == AMOUNT_DIGITS.key or field.value == ""
        if (text := field.value if field.text is None and is_value_text else field.text) is not None:
            yield LineLabel(line_type, as_quad(transform_points(to_cheque, field.quad)), text)


def _align_lines(
    lines: list[LineLabel], pyramid: ImagePyramid, read_lines: LineReader
) -> tuple[LineLabel, ...]:
    line_crops = [crops.build_line_crop(line.line_type, line.quad, CHEQUE_CORNERS) for line in lines]
    outputs = read_lines(
        [pyramid.crop(c.quad, c.size) for c in line_crops], [line.line_type for line in lines]
    )
    predictions = {
        line.line_type: ctc.decode_greedy(output[0]) for line, output in zip(lines, outputs, strict=True)
    }
    aligned = []
    for line, crop, (probabilities, geometry) in zip(lines, line_crops, outputs, strict=True):
        text = line.text
        if crops.CROP_SPECS[line.line_type].field == AMOUNT_WORDS.key:
            rows = split_rows(text, predictions[FIRST_ROW], predictions[SECOND_ROW])
            text = rows[1] if line.line_type == SECOND_ROW else rows[0]
        line = replace(line, text=filter_to_charset(text))
        span = find_digit_span(crop, probabilities, geometry)
        if span and abs(span.count - len(line.text)) <= 1:
            line = replace(
                line, ends=crop.to_image(span.ends), height=span.height * measure_sides(crop.quad)[1]
            )
        aligned.append(line)
    return tuple(aligned)


def split_rows(text: str, first_prediction: str, second_prediction: str) -> tuple[str, str]:
    """Split `text` at its newline, or else between the words where it best matches the predicted rows."""
    if "\n" in text:
        first, _, second = text.partition("\n")
        return first, second
    words = text.split()
    splits = [(" ".join(words[:index]), " ".join(words[index:])) for index in range(len(words), -1, -1)]
    return min(
        splits,
        key=lambda rows: (
            Levenshtein.distance(rows[0], first_prediction) + Levenshtein.distance(rows[1], second_prediction)
        ),
    )
