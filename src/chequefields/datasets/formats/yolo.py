"""YOLO text labels: a `labels` directory that mirrors `images`, and a file of class names beside them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from chequefields.datasets.formats import jsonl
from chequefields.datasets.formats.common import BoxAnnotation, ImageAnnotations, build_annotations
from chequefields.datasets.images import ImageResolver, is_image_file, read_image_size
from chequefields.datasets.samples import Sample
from chequefields.datasets.validation import ErrorCollector
from chequefields.errors import InputError

FILE_NAME = "data.yaml"
CLASS_LIST_NAME = "classes.txt"
_MAX_FRACTION = 1.001


def read_labels(path: Path, resolver: ImageResolver, errors: ErrorCollector) -> list[ImageAnnotations]:
    """Read the dataset whose class names are in `path`. An image without a label file has no cheque."""
    root, class_names = path.parent, _read_class_names(path)
    image_paths = filter(is_image_file, sorted([*root.glob("images/**/*"), *root.glob("*/images/*")]))
    pairs = [(image_path, _get_label_path(image_path, root)) for image_path in image_paths]
    label_paths = {*root.glob("labels/**/*.txt"), *root.glob("*/labels/*.txt")}
    for label_path in sorted(label_paths - {label_path for _, label_path in pairs}):
        if label_path.name == CLASS_LIST_NAME:
            continue
        if (image_path := resolver.resolve_path(f"{label_path.stem}.jpg")).is_file():
            pairs.append((image_path, label_path))
        else:
            errors.add_error(label_path, "its image is missing")
    images = []
    for image_path, label_path in pairs:
        with errors.capture_errors(label_path):
            size = read_image_size(image_path)
            lines = jsonl.iter_lines(label_path) if label_path in label_paths else ()
            boxes = [_parse_line(line, class_names, size) for _, line in lines]
            split = next((part for part in label_path.relative_to(root).parts[:-1] if part != "labels"), None)
            images.append(ImageAnnotations(str(label_path), image_path, size, boxes, split))
    return images


def write_labels(samples: Sequence[Sample], output_directory: Path, class_names: Mapping[str, str]) -> None:
    classes = list(class_names.values())
    for sample in samples:
        label_path = _get_label_path(sample.path, output_directory)
        label_path.parent.mkdir(parents=True, exist_ok=True)
        annotations = build_annotations(sample, class_names)
        label_path.write_text("".join(_format_line(box, classes, sample) for box in annotations))
    split_directories = {
        sample.split or "train": jsonl.get_relative_path(sample.path.parent, output_directory)
        for sample in samples
    }
    config = {**split_directories, "names": dict(enumerate(classes))}
    (output_directory / FILE_NAME).write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")


def _read_class_names(path: Path) -> dict[int, str]:
    text = path.read_text(encoding="utf-8-sig")
    try:
        names = text.splitlines() if path.suffix == ".txt" else yaml.safe_load(text)["names"]
    except yaml.YAMLError as error:
        raise InputError(str(error)) from error
    indexed_names = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(index): str(name).strip() for index, name in indexed_names}


def _get_label_path(image_path: Path, root: Path) -> Path:
    parts = ("labels" if part == "images" else part for part in image_path.relative_to(root).parts)
    return root.joinpath(*parts).with_suffix(".txt")


def _parse_line(line: str, class_names: Mapping[int, str], size: tuple[int, int]) -> BoxAnnotation:
    """Parse "class x y width height", with a score after it if the line is a detection."""
    class_index, *columns = line.split()
    if not class_index.isdigit() or int(class_index) not in class_names:
        raise InputError(f"class {class_index} has no name")
    name, fractions = class_names[int(class_index)], list(map(float, columns))
    if len(fractions) not in (4, 5) or max(fractions) > _MAX_FRACTION:
        raise InputError(f"the box of {name} is not four fractions: center x, center y, width, height")
    x, y, width, height = (fraction * side for fraction, side in zip(fractions[:4], size * 2, strict=True))
    box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return BoxAnnotation(name, box, score=fractions[4] if len(fractions) == 5 else 1.0)


def _format_line(annotation: BoxAnnotation, classes: list[str], sample: Sample) -> str:
    left, top, right, bottom = annotation.box
    x, width = (left + right) / 2 / sample.width, (right - left) / sample.width
    y, height = (top + bottom) / 2 / sample.height, (bottom - top) / sample.height
    return f"{classes.index(annotation.class_name)} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
