"""The published baseline's format, `columns`: one JSON object per image, with a box for each field."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from chequefields.datasets.formats import jsonl
from chequefields.datasets.formats.common import (
    EDGES,
    BoxAnnotation,
    ImageAnnotations,
    build_annotations,
    get_file_name,
)
from chequefields.datasets.images import ImageResolver, read_image_size
from chequefields.datasets.samples import Sample
from chequefields.datasets.validation import ErrorCollector, validate_size
from chequefields.errors import InputError

FILE_NAME = "metadata.jsonl"


def read_labels(path: Path, resolver: ImageResolver, errors: ErrorCollector) -> list[ImageAnnotations]:
    images = []
    for location, line in jsonl.iter_lines(path):
        with errors.capture_errors(location):
            row = jsonl.parse_json(line)
            image_path = resolver.resolve_path(get_file_name(row))
            size = (
                validate_size(row["width"], row["height"]) if "width" in row else read_image_size(image_path)
            )
            boxes = [_parse_box(column, cell) for column, cell in row.items() if is_box(cell)]
            images.append(
                ImageAnnotations(location, image_path, size, boxes, row.get("split"), row.get("bank"))
            )
    return images


def write_labels(samples: Sequence[Sample], output_directory: Path, class_names: Mapping[str, str]) -> None:
    rows = [_build_row(sample, output_directory, class_names) for sample in samples]
    jsonl.write_records(rows, output_directory / FILE_NAME)


def is_box(cell: object) -> bool:
    return isinstance(cell, dict) and any(cell.get(edge) is not None for edge in EDGES)


def _parse_box(column: str, cell: Mapping[str, Any]) -> BoxAnnotation:
    if missing := [edge for edge in EDGES if cell.get(edge) is None]:
        raise InputError(f"{column} has no {missing[0]}")
    left, top, right, bottom = (float(cell[edge]) for edge in EDGES)
    return BoxAnnotation(column, (left, top, right, bottom))


def _build_row(sample: Sample, output_directory: Path, class_names: Mapping[str, str]) -> jsonl.Record:
    if len(sample.cheques) > 1:
        raise InputError(f"{sample.path.name} has several cheques, and the columns format holds only one")
    boxes = {
        annotation.class_name: {
            edge: round(value, 2) for edge, value in zip(EDGES, annotation.box, strict=True)
        }
        for annotation in build_annotations(sample, class_names)
    }
    return {
        "file_name": jsonl.get_relative_path(sample.path, output_directory),
        "width": sample.width,
        "height": sample.height,
        **jsonl.omit_none(split=sample.split, bank=sample.bank),
        **dict.fromkeys(class_names.values()),
        **boxes,
    }
