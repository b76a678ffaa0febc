"""Matching of predictions to ground truth: pages by file name, cheques by IoU, fields by key."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

import numpy as np

from chequefields.datasets.images import load_page_image, normalize_file_name
from chequefields.datasets.samples import LabelledCheque, LabelledField, Sample
from chequefields.errors import InputError
from chequefields.fields.specs import FIELD_SPECS, FIELDS, HOLDER
from chequefields.geometry import (
    FloatArray,
    Quad,
    as_quad,
    box_to_quad,
    compute_bounding_box,
    compute_intersection_area,
    is_convex_clockwise,
)
from chequefields.results import Cheque, Field, Page, format_value

if TYPE_CHECKING:
    from chequefields.detector_loading import Detector

MIN_CHEQUE_IOU = 0.3
_UNIT_SQUARE = box_to_quad((0, 0, 1, 1))
_Size = tuple[int, int]


@dataclass(frozen=True)
class FieldPair:
    """One field's ground truth and prediction.

    Attributes:
        sample: The image that it is in.
        name: The field's key.
        ground_truth: The labelled box, if there is one.
        expected_value: The labelled value: "" for an unfilled or absent field, None if unknown.
        prediction: The predicted field, if there is one.
        predicted_quad: [4, 2] its corners, normalized by the image's size.
        iou: The IoU of the two quads; 0 unless both exist.
        coordinate_error: The mean absolute error of the axis-aligned box's normalized edges.
    """

    sample: Sample
    name: str
    ground_truth: LabelledField | None
    expected_value: str | None
    prediction: Field | None
    predicted_quad: FloatArray | None
    iou: float
    coordinate_error: float | None


@dataclass(frozen=True)
class ChequePair:
    """A matched, missed or extra cheque. As in results, the holder is beside the eight `fields`."""

    ground_truth: LabelledCheque | None
    prediction: Cheque | None
    fields: tuple[FieldPair, ...]
    holder: FieldPair


@dataclass(frozen=True)
class Comparison:
    """One labelled image and its result. `has_result` is False if the result is missing or an error."""

    sample: Sample
    has_result: bool
    cheques: tuple[ChequePair, ...]

    @property
    def fields(self) -> list[FieldPair]:
        return [field for cheque in self.cheques for field in cheque.fields]

    @property
    def fields_with_holders(self) -> list[FieldPair]:
        return [*self.fields, *(cheque.holder for cheque in self.cheques)]


def compare(sample: Sample, page: Page | None) -> Comparison:
    """Match the cheques and fields of `page`, which may be of another resolution, to those of `sample`."""
    size = (page.width, page.height) if page and page.width and page.height else (1, 1)
    pairs = []
    for label, prediction in _match_cheques(sample, page.cheques if page else (), size):
        keys = [*label.fields, *label.unboxed_values] if label else FIELDS
        fields = tuple(_pair_field(sample, key, label, prediction, size) for key in keys if key != HOLDER.key)
        holder = _pair_field(sample, HOLDER.key, label, prediction, size)
        pairs.append(ChequePair(label, prediction, fields, holder))
    return Comparison(sample, page is not None and page.status != "error", tuple(pairs))


def match_pages(samples: Sequence[Sample], pages: Iterable[Page]) -> list[Page | None]:
    """Return each sample's page, or None.

    File names are compared without their directory, suffix, case and spaces. Where that is ambiguous the
    exact name decides, and then the whole path.

    Raises:
        InputError: If a sample's page is still ambiguous.
    """
    pages_by_key = defaultdict(list)
    for page in pages:
        pages_by_key[normalize_file_name(page.source), page.page or 1].append(page)
    key_counts = Counter((normalize_file_name(sample.path.name), sample.page) for sample in samples)
    name_counts = Counter((sample.path.name, sample.page) for sample in samples)
    matches: list[Page | None] = []
    for sample in samples:
        candidates = pages_by_key[key := (normalize_file_name(sample.path.name), sample.page)]
        if len(candidates) > 1 or key_counts[key] > 1:
            candidates = [
                page for page in candidates if PureWindowsPath(page.source).name == sample.path.name
            ]
        if candidates and (len(candidates) > 1 or name_counts[sample.path.name, sample.page] > 1):
            candidates = [page for page in candidates if Path(page.source).resolve() == sample.path.resolve()]
            if len(candidates) != 1:
                raise InputError(f"cannot tell which result is for {sample.path}: its name is used twice")
        matches.append(candidates[0] if candidates else None)
    return matches


def locate_all(model: Detector, samples: Iterable[Sample]) -> Iterator[Page]:
    """Run a detector, such as a `Prior`, on each sample's image."""
    for sample in samples:
        image = load_page_image(sample)
        yield build_page(sample, model.locate(image), (image.width, image.height))


def build_page(sample: Sample, cheques: Sequence[Cheque], size: _Size) -> Page:
    """Return the result for `sample` of `cheques` predicted in an image of `size` (width, height)."""
    return Page(
        str(sample.path), sample.page, *size, "ok" if cheques else "no_cheque", cheques=tuple(cheques)
    )


def convert_detections(detections: Sequence[Sample], samples: Sequence[Sample]) -> list[Page]:
    """Convert another model's boxes, from `datasets.io.load_detections`, to results for `samples`.

    A model that predicts no box for the cheque itself is given the label's, if the image has only one.
    """
    size_by_source, pages = {}, []
    for detection in detections:
        cheques = [
            Cheque(
                cheque.corners,
                1.0,
                {key: Field(box.quad, 1.0) if box else None for key, box in cheque.fields.items()},
            )
            for cheque in detection.cheques
        ]
        pages.append(page := build_page(detection, cheques, (detection.width, detection.height)))
        if cheques and not detection.cheques[0].has_corners:
            size_by_source[page.source] = detection.width, detection.height
    results = []
    for sample, match in zip(samples, match_pages(samples, pages), strict=True):
        if match and len(sample.cheques) == 1 and (size := size_by_source.get(match.source)):
            corners = normalize_quad(sample.cheques[0].corners, (sample.width, sample.height)) * size
            results.append(build_page(sample, [Cheque(as_quad(corners), 1.0, match.cheques[0].fields)], size))
        elif match:
            results.append(match)
    return results


def normalize_quad(quad: Quad, size: _Size) -> FloatArray:
    """Return `quad` as [4, 2] fractions of an image of `size` (width, height)."""
    return np.asarray(np.asarray(quad, float) / size)


def compute_iou(ground_truth: FloatArray, prediction: FloatArray) -> float:
    """Return the IoU of two normalized quads [4, 2], within the image.

    It is 0 if `prediction` is not convex and clockwise, or is rotated by 90 degrees or more.
    """
    alignment = np.dot(prediction[1] - prediction[0], ground_truth[1] - ground_truth[0])
    if not is_convex_clockwise(prediction) or alignment <= 0:
        return 0.0
    intersection = compute_intersection_area(ground_truth, prediction, _UNIT_SQUARE)
    areas = sum(compute_intersection_area(quad, _UNIT_SQUARE) for quad in (ground_truth, prediction))
    return intersection / (areas - intersection) if intersection else 0.0


def normalize_value(key: str, text: str) -> str:
    """Return the form in which values are compared: an amount as a number, others as letters and digits."""
    if FIELD_SPECS[key].value_type is not Decimal:
        return "".join(filter(str.isalnum, text)).upper()
    try:
        return format(Decimal(text).normalize(), "f")
    except InvalidOperation:
        return text


def is_same_value(key: str, actual: str | None, expected: str | None) -> bool:
    """Return whether two values of the field `key` are both non-empty, and equal once normalized."""
    return bool(actual and expected and normalize_value(key, actual) == normalize_value(key, expected))


def _match_cheques(
    sample: Sample, predictions: Sequence[Cheque], size: _Size
) -> Iterator[tuple[LabelledCheque | None, Cheque | None]]:
    """Match greedily, in descending order of score."""
    candidates = []
    for label_index, label in enumerate(sample.cheques):
        for prediction_index, prediction in enumerate(predictions):
            if (score := _score_match(sample, label, prediction, size)) is not None:
                candidates.append((-score, label_index, prediction_index))
    matches: dict[int, Cheque] = {}
    unmatched = dict(enumerate(predictions))
    for _, label_index, prediction_index in sorted(candidates):
        if label_index not in matches and prediction_index in unmatched:
            matches[label_index] = unmatched.pop(prediction_index)
    yield from ((label, matches.get(index)) for index, label in enumerate(sample.cheques))
    yield from ((None, prediction) for prediction in unmatched.values())


def _score_match(sample: Sample, label: LabelledCheque, prediction: Cheque, size: _Size) -> float | None:
    """Return the cheques' IoU, or None if it is too low; without labelled corners, the fields' agreement."""
    if label.has_corners:
        corners = normalize_quad(label.corners, (sample.width, sample.height))
        iou = compute_iou(corners, normalize_quad(prediction.corners, size))
        return iou if iou > MIN_CHEQUE_IOU else None
    pairs = (
        _pair_field(sample, key, label, prediction, size) for key in (*label.fields, *label.unboxed_values)
    )
    return sum(
        pair.iou + is_same_value(pair.name, format_value(pair.prediction.guess), pair.expected_value)
        for pair in pairs
        if pair.prediction
    )


def _pair_field(
    sample: Sample, key: str, label: LabelledCheque | None, cheque: Cheque | None, size: _Size
) -> FieldPair:
    ground_truth = label.fields.get(key) if label else None
    prediction = dict(cheque.iter_fields()).get(key) if cheque else None
    predicted_quad = normalize_quad(prediction.quad, size) if prediction else None
    iou, coordinate_error = 0.0, None
    if ground_truth and predicted_quad is not None:
        expected_quad = normalize_quad(ground_truth.quad, (sample.width, sample.height))
        iou = compute_iou(expected_quad, predicted_quad)
        edge_errors = np.subtract(compute_bounding_box(expected_quad), compute_bounding_box(predicted_quad))
        coordinate_error = float(np.abs(edge_errors).mean())
    expected_value = _get_expected_value(label, key) if label else ""
    return FieldPair(
        sample, key, ground_truth, expected_value, prediction, predicted_quad, iou, coordinate_error
    )


def _get_expected_value(label: LabelledCheque, key: str) -> str | None:
    if key in label.fields:
        return field.value if (field := label.fields[key]) else ""
    if key == HOLDER.key and key in label.extra:
        holder = label.extra[key]
        value = holder.get("value") if isinstance(holder, dict) else holder or ""
        return value if isinstance(value, str) else None
    return label.unboxed_values.get(key)
