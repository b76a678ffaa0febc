"""Conversion between samples and the flat lists of boxes that COCO, YOLO, VOC and `columns` store."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from chequefields.datasets.samples import LabelledCheque, LabelledField, Sample
from chequefields.datasets.validation import (
    ErrorCollector,
    format_message_list,
    logger,
    normalize_split,
    validate_quad,
)
from chequefields.errors import InputError
from chequefields.fields.specs import FIELDS
from chequefields.geometry import (
    Box,
    Quad,
    box_to_quad,
    compute_area,
    compute_bounding_box,
    compute_intersection_area,
)

CHEQUE_CLASS = "cheque"
CLASSES = (*FIELDS, CHEQUE_CLASS)
EDGES = ("xmin", "ymin", "xmax", "ymax")
FILE_COLUMNS = ("file_name", "filename", "file", "image", "path", "source")
"""The names under which a flat record may give its image."""
_DUPLICATE_CHEQUE_OVERLAP = 0.7


@dataclass(frozen=True)
class BoxAnnotation:
    """One box in pixels, with its quad if the format keeps one and its score if it is a detection."""

    class_name: str
    box: Box
    quad: Quad | None = None
    score: float = 1.0


@dataclass(frozen=True)
class ImageAnnotations:
    """The boxes of one image. `location` is the file, and the line or entry, that error messages name."""

    location: str
    path: Path
    size: tuple[int, int]
    boxes: Sequence[BoxAnnotation]
    split: str | None = None
    bank: str | None = None


def get_file_name(record: Mapping[str, object]) -> str:
    """Return the image's name from the first of `FILE_COLUMNS` that `record` has."""
    for column in FILE_COLUMNS:
        if isinstance(file_name := record.get(column), str) and file_name:
            return file_name
    raise InputError(f"no column names the image; expected one of {', '.join(FILE_COLUMNS)}")


def build_annotations(sample: Sample, class_names: Mapping[str, str]) -> list[BoxAnnotation]:
    """Return the boxes of a sample's cheques and fields, clipped to the image and named by `class_names`."""
    quads = []
    for cheque in sample.cheques:
        quads.append((CHEQUE_CLASS, cheque.corners))
        quads += [(key, field.quad) for key, field in cheque.fields.items() if field]
    return [
        BoxAnnotation(class_names[key], _clip_box(compute_bounding_box(quad), sample), quad)
        for key, quad in quads
    ]


def build_samples(
    images: Sequence[ImageAnnotations],
    classes: Mapping[str, str],
    errors: ErrorCollector,
    are_detections: bool = False,
) -> list[Sample]:
    """Group each image's boxes into cheques. A field that no image has is unlabelled, rather than absent.

    Args:
        images: The boxes as read.
        classes: Maps their class names to field keys.
        errors: Receives the error of each image that is left out.
        are_detections: Whether to drop invalid and duplicate boxes, lowest score first, without an error.
    """
    class_names = {box.class_name for image in images for box in image.boxes}
    keys = {name: classes.get(name, name.lower()) for name in class_names}
    labelled_keys = [key for key in FIELDS if key in keys.values()]
    if ignored := sorted(name for name, key in keys.items() if key not in CLASSES):
        advice = f"{', '.join(ignored)}; map them to {', '.join(CLASSES)}"
        if not labelled_keys:
            raise InputError(f"no class is a field: {advice}")
        logger.warning("ignored the classes %s", advice)
    keys = {name: key for name, key in keys.items() if key in CLASSES}

    samples, warnings = [], []
    for image in images:
        with errors.capture_errors(image.location):
            cheques = _group_boxes(image, keys, labelled_keys, are_detections)
            samples.append(Sample(image.path, *image.size, cheques, normalize_split(image.split), image.bank))
            if absent := [key for key in labelled_keys if any(not cheque.fields[key] for cheque in cheques)]:
                warnings.append(f"{image.location}: {', '.join(absent)}")
    if warnings and not are_detections:
        logger.warning("%s", format_message_list("missing boxes, treated as absent fields", warnings))
    return samples


def _clip_box(box: Box, sample: Sample) -> Box:
    return max(box[0], 0), max(box[1], 0), min(box[2], sample.width), min(box[3], sample.height)


def _validate_box(key: str, annotation: BoxAnnotation, image_quad: Quad) -> Quad:
    left, top, right, bottom = annotation.box
    if not (left < right and top < bottom):
        raise InputError(f"the box of {key} is inverted or empty")
    if right - left <= 1 and bottom - top <= 1:
        raise InputError(f"the box of {key} is no larger than a pixel; coordinates must be in pixels")
    if not compute_intersection_area(box_to_quad(annotation.box), image_quad):
        raise InputError(f"the box of {key} lies outside the image")
    return validate_quad(key, annotation.quad or box_to_quad(annotation.box))


def _group_boxes(
    image: ImageAnnotations, keys: Mapping[str, str], labelled_keys: Collection[str], are_detections: bool
) -> tuple[LabelledCheque, ...]:
    """Assign each field's box to the cheque that it overlaps most."""
    image_quad = box_to_quad((0, 0, *image.size))
    annotations = [box for box in image.boxes if box.class_name in keys]
    annotations.sort(key=lambda box: (keys[box.class_name] != CHEQUE_CLASS, -box.score))
    fields_by_cheque: dict[Quad, dict[str, LabelledField | None]] = {}
    has_corners = False
    for annotation in annotations:
        key = keys[annotation.class_name]
        try:
            quad = _validate_box(key, annotation, image_quad)
            if key != CHEQUE_CLASS and not fields_by_cheque:
                fields_by_cheque[image_quad] = dict.fromkeys(labelled_keys)
            overlaps = {corners: compute_intersection_area(quad, corners) for corners in fields_by_cheque}
            overlap = max(overlaps.values(), default=0) / compute_area(quad)
            if key == CHEQUE_CLASS:
                if quad in fields_by_cheque or (are_detections and overlap > _DUPLICATE_CHEQUE_OVERLAP):
                    raise InputError(f"the box of {key} is a duplicate")
                fields_by_cheque[quad], has_corners = dict.fromkeys(labelled_keys), True
                continue
            if not overlap:
                raise InputError(f"the box of {key} lies on no {CHEQUE_CLASS}")
            fields = fields_by_cheque[max(overlaps, key=overlaps.__getitem__)]
            if fields[key]:
                raise InputError(f"the box of {key} is a duplicate")
            fields[key] = LabelledField(quad)
        except InputError:
            if not are_detections:
                raise
    return tuple(
        LabelledCheque(corners, fields, has_corners=has_corners)
        for corners, fields in fields_by_cheque.items()
    )
