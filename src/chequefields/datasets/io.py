"""Loading and saving labels in any supported format."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from chequefields.datasets.formats import coco, jsonl, metadata_jsonl, predictions, value_table, voc, yolo
from chequefields.datasets.formats.common import CLASSES, build_samples
from chequefields.datasets.images import ImageResolver, copy_images
from chequefields.datasets.samples import Sample
from chequefields.datasets.splits import assert_no_duplicates, assert_no_repeated_paths, select_splits
from chequefields.datasets.validation import ErrorCollector, convert_file_errors, format_message_list
from chequefields.errors import InputError

_BOX_FORMATS = {"coco": coco, "yolo": yolo, "voc": voc, "columns": metadata_jsonl}
FORMATS = ("jsonl", *_BOX_FORMATS)
"""The formats that `save` writes."""
_DEFAULT_FILE_NAMES = (
    jsonl.FILE_NAME,
    metadata_jsonl.FILE_NAME,
    coco.FILE_NAME,
    yolo.FILE_NAME,
    yolo.CLASS_LIST_NAME,
    voc.ANNOTATION_DIRECTORY,
    value_table.FILE_NAME,
)


def load(
    path: str | Path,
    splits: Collection[str] | None = None,
    *,
    images: Path | None = None,
    classes: Mapping[str, str] | None = None,
    skip_faulty: bool = False,
    require_boxes: bool = True,
) -> list[Sample]:
    """Load labels in any supported format.

    Args:
        path: A labels file, or a directory that holds one under its usual name.
        splits: The splits to return; by default all.
        images: The image directory, if the paths in the labels do not lead to it.
        classes: Maps the file's class or column names to field keys.
        skip_faulty: Whether to skip an image with invalid labels, with a warning, instead of raising.
        require_boxes: Whether to reject labels that give a value without a box. Only evaluation can use them.

    Raises:
        InputError: If the labels cannot be read, are invalid, or lack one of `splits`.
    """
    errors = ErrorCollector()
    with convert_file_errors(path):
        samples = _read_samples(Path(path), images, _validate_classes(classes), errors)
    errors.report_errors(as_warnings=skip_faulty)
    assert_no_repeated_paths(samples)
    if not samples:
        raise InputError(f"{path} has no labels")
    if require_boxes:
        _assert_boxed(samples, path)
    return select_splits(samples, splits)


def load_detections(
    path: Path, images: Path | None = None, classes: Mapping[str, str] | None = None
) -> list[Sample]:
    """Load another model's boxes from any label format. The arguments are those of `load`.

    Unlike labels, detections may repeat a field, of which the highest score is kept, or be degenerate.
    """
    errors = ErrorCollector()
    with convert_file_errors(path):
        samples = _read_samples(path, images, _validate_classes(classes), errors, are_detections=True)
    errors.report_errors()
    _assert_boxed(samples, path)
    return samples


def save(
    samples: Sequence[Sample],
    output_directory: Path,
    label_format: str = "jsonl",
    classes: Mapping[str, str] | None = None,
) -> None:
    """Write labels, and copies of their images, into a new or empty directory.

    Args:
        samples: The labels, whose images must exist.
        output_directory: Where to write.
        label_format: One of `FORMATS`.
        classes: Maps the class names to write to field keys, as in `load`.
    """
    if label_format not in FORMATS:
        raise InputError(f"the label format must be one of {', '.join(FORMATS)}, got {label_format}")
    if output_directory.exists() and (output_directory.is_file() or any(output_directory.iterdir())):
        raise InputError(f"{output_directory} exists and is not an empty directory")
    if missing := [str(sample.path) for sample in samples if not sample.path.is_file()]:
        raise InputError(format_message_list("images not found; pass their directory as --images", missing))
    assert_no_duplicates(samples)
    class_names = {key: key for key in CLASSES}
    class_names |= {key: name for name, key in _validate_classes(classes).items() if key in CLASSES}
    copies = list(copy_images(samples, output_directory))
    if label_format == "jsonl":
        jsonl.write_labels(copies, output_directory)
    else:
        _BOX_FORMATS[label_format].write_labels(copies, output_directory, class_names)


def _detect_format(path: Path) -> str:
    """Return the format of the labels at `path`: one of `FORMATS`, "values" or "results"."""
    if not path.exists():
        raise InputError("no such file or directory")
    match path.suffix.lower():
        case ".jsonl":
            return _detect_jsonl_format(path)
        case ".csv":
            return "values"
        case ".json":
            return "coco"
        case ".yaml" | ".yml" | ".txt":
            return "yolo"
        case suffix if suffix == ".xml" or any(path.glob("*.xml")):
            return "voc"
    raise InputError("expected labels as JSON Lines, CSV, COCO JSON, YOLO's data.yaml or VOC XML")


def _detect_jsonl_format(path: Path) -> str:
    """Only a row with a box tells the two flat formats apart, and that need not be the first."""
    has_values = False
    for location, line in jsonl.iter_lines(path):
        try:
            with convert_file_errors(location.removeprefix(f"{path}, ")):
                record = dict(jsonl.parse_json(line))
        except InputError:
            if has_values:
                continue  # The reader reports this line.
            raise
        if predictions.is_result(record):
            return "results"
        if "cheques" in record:
            return "jsonl"
        if any(map(metadata_jsonl.is_box, record.values())):
            return "columns"
        has_values = True
    return "values"


def _find_label_file(path: Path) -> Path:
    return next((path / name for name in _DEFAULT_FILE_NAMES if (path / name).exists()), path)


def _read_samples(
    path: Path,
    image_directory: Path | None,
    classes: Mapping[str, str],
    errors: ErrorCollector,
    are_detections: bool = False,
) -> list[Sample]:
    path = _find_label_file(path)
    resolver = ImageResolver(path if path.is_dir() else path.parent, image_directory)
    match _detect_format(path):
        case "jsonl":
            return jsonl.read_labels(path, resolver, errors)
        case "results":
            return predictions.read_labels(path, resolver, errors)
        case "values":
            return value_table.read_labels(path, resolver, errors, classes)
        case box_format:
            annotations = _BOX_FORMATS[box_format].read_labels(path, resolver, errors)
            return build_samples(annotations, classes, errors, are_detections)


def _validate_classes(classes: Mapping[str, str] | None) -> Mapping[str, str]:
    keys = dict.fromkeys((*CLASSES, *value_table.COLUMN_KEYS))
    if classes and (unknown := set(classes.values()) - keys.keys()):
        raise InputError(f"a class must be mapped to one of {', '.join(keys)}, got {min(unknown)}")
    return classes or {}


def _assert_boxed(samples: Sequence[Sample], path: str | Path) -> None:
    for sample in samples:
        for cheque in sample.cheques:
            if cheque.unboxed_values or not (cheque.has_corners or cheque.fields):
                name = min(cheque.unboxed_values, default="the cheque")
                raise InputError(
                    f"{path}: the box of {name} is missing for {sample.path.name};"
                    " labels without boxes can only be the ground truth of evaluate"
                )
