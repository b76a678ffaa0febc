"""The native label format: one JSON object per image, in the shape of the product's output."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from chequefields.datasets.images import ImageResolver
from chequefields.datasets.samples import LabelledCheque, LabelledField, Sample
from chequefields.datasets.validation import ErrorCollector, normalize_split, validate_quad, validate_size
from chequefields.errors import InputError
from chequefields.fields.specs import FIELD_SPECS, FIELDS, HOLDER
from chequefields.geometry import Quad, box_to_quad

FILE_NAME = "labels.jsonl"
ATTRIBUTES = ("signed", "cancelled")
Record = dict[str, Any]

_SAMPLE_KEYS = {"file", "width", "height", "cheques", "split", "bank", "page"}
_CHEQUE_KEYS = {"corners", "fields", *ATTRIBUTES}
_VALUE_PATTERNS: Mapping[type | None, tuple[re.Pattern[str], str]] = {
    date: (re.compile(r"\d{4}-\d\d-\d\d", re.ASCII), "2025-01-31"),
    Decimal: (re.compile(r"\d+(\.\d+)?", re.ASCII), "125000.50"),
}


def iter_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the location, for error messages, and the text of each non-blank line."""
    with path.open(encoding="utf-8-sig") as file:
        yield from ((f"{path}, line {number}", line) for number, line in enumerate(file, 1) if line.strip())


def parse_json(text: str) -> Any:
    """Parse JSON, raising `InputError` for a repeated key."""
    return json.loads(text, object_pairs_hook=_build_unique_dict)


def read_labels(path: Path, resolver: ImageResolver, errors: ErrorCollector) -> list[Sample]:
    samples = []
    for location, line in iter_lines(path):
        with errors.capture_errors(location):
            samples.append(_parse_sample(parse_json(line), resolver))
    return samples


def write_labels(samples: Iterable[Sample], output_directory: Path) -> None:
    """Write `labels.jsonl`, with each image's path relative to `output_directory`."""
    write_records((to_record(sample, output_directory) for sample in samples), output_directory / FILE_NAME)


def write_records(records: Iterable[Record], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def to_record(sample: Sample, label_directory: Path) -> Record:
    """Return the JSON object of `sample`, for a labels file in `label_directory`."""
    return {
        "file": get_relative_path(sample.path, label_directory),
        **omit_none(page=sample.page if sample.page > 1 else None, split=sample.split, bank=sample.bank),
        "width": sample.width,
        "height": sample.height,
        "cheques": [_serialize_cheque(cheque) for cheque in sample.cheques],
        **sample.extra,
    }


def get_relative_path(path: Path, directory: Path) -> str:
    return Path(os.path.relpath(path, directory)).as_posix()


def omit_none(**values: object) -> Record:
    return {key: value for key, value in values.items() if value is not None}


def round_quad(quad: Quad) -> list[list[float]]:
    return [[round(float(x), 2), round(float(y), 2)] for x, y in quad]


def _build_unique_dict(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"{key} is a duplicate")
    return record


def _parse_sample(record: Record, resolver: ImageResolver) -> Sample:
    has_coordinates = any(map(_has_coordinates, record["cheques"]))
    size = (
        validate_size(record["width"], record["height"]) if has_coordinates or "width" in record else (1, 1)
    )
    return Sample(
        resolver.resolve_path(record["file"]),
        *size,
        cheques=tuple(_parse_cheque(cheque, size) for cheque in record["cheques"]),
        split=normalize_split(record.get("split")),
        bank=record.get("bank"),
        extra={key: value for key, value in record.items() if key not in _SAMPLE_KEYS},
        page=int(record.get("page") or 1),
    )


def _has_coordinates(cheque: Record) -> bool:
    return "corners" in cheque or any(map(_has_quad, cheque["fields"].values()))


def _has_quad(field: object) -> bool:
    return isinstance(field, dict) and field.get("quad") is not None


def _parse_cheque(record: Record, image_size: tuple[int, int]) -> LabelledCheque:
    if unknown := record["fields"].keys() - FIELD_SPECS.keys():
        raise InputError(f"{min(unknown)} is not a field; they are {', '.join(FIELDS)}")
    for attribute in ATTRIBUTES:
        if not isinstance(record.get(attribute), bool | None):
            raise InputError(f"{attribute} must be true, false or null")
    extra = {key: value for key, value in record.items() if key not in _CHEQUE_KEYS}
    fields: dict[str, LabelledField | None] = {}
    unboxed_values = {}
    for key, field in record["fields"].items():
        if key == HOLDER.key:
            extra[key] = field
        elif field is None:
            fields[key] = None
        elif _has_quad(field):
            fields[key] = LabelledField(
                validate_quad(key, field["quad"]), _parse_value(key, field), field.get("text")
            )
        elif (value := _parse_value(key, field)) is not None:
            unboxed_values[key] = value
        elif _has_coordinates(record):
            raise InputError(f"the box of {key} is missing")
    has_corners = "corners" in record
    corners = validate_quad("corners", record["corners"]) if has_corners else box_to_quad((0, 0, *image_size))
    return LabelledCheque(
        corners, fields, record.get("signed"), record.get("cancelled"), extra, unboxed_values, has_corners
    )


def _parse_value(key: str, field: object) -> str | None:
    """Return the value of a field that is given as an object, or as a bare value."""
    value = field.get("value") if isinstance(field, dict) else field
    if not isinstance(value, str | None):
        raise InputError(f"the value of {key} must be in quotes, which keep its leading zeros")
    if value and (value_type := FIELD_SPECS[key].value_type) in _VALUE_PATTERNS:
        pattern, example = _VALUE_PATTERNS[value_type]
        if not pattern.fullmatch(value):
            raise InputError(f"the value of {key} must be written like {example}")
    return value


def _serialize_cheque(cheque: LabelledCheque) -> Record:
    fields = {
        key: field and {"quad": round_quad(field.quad), **omit_none(text=field.text, value=field.value)}
        for key, field in cheque.fields.items()
    }
    return {
        "corners": round_quad(cheque.corners),
        "fields": fields | {key: {"value": value} for key, value in cheque.unboxed_values.items()},
        **omit_none(signed=cheque.signed, cancelled=cheque.cancelled),
        **cheque.extra,
    }
