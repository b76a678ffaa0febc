"""Labels without boxes: a CSV file or flat JSON Lines, with a row per cheque and a column per field."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from chequefields.datasets.formats import jsonl
from chequefields.datasets.formats.common import FILE_COLUMNS, get_file_name
from chequefields.datasets.images import ImageResolver
from chequefields.datasets.samples import LabelledCheque, Sample
from chequefields.datasets.validation import ErrorCollector, normalize_split
from chequefields.errors import InputError
from chequefields.fields.specs import ACCOUNT_NUMBER, FIELD_SPECS, PAYEE, FieldSpec
from chequefields.geometry import box_to_quad

FILE_NAME = "labels.csv"
UNFILLED = "-"
"""The cell of a field that is blank on the cheque. An empty CSV cell is an unlabelled field."""

_VALUE_SPECS = {key: spec for key, spec in FIELD_SPECS.items() if spec.parse_input}
COLUMN_KEYS = (*_VALUE_SPECS, *jsonl.ATTRIBUTES)
_ALIASES = {"payee": PAYEE.key, "account": ACCOUNT_NUMBER.key, "account_number": ACCOUNT_NUMBER.key}
_SAMPLE_COLUMNS = {*FILE_COLUMNS, *COLUMN_KEYS, "page", "split", "bank"}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_labels(
    path: Path, resolver: ImageResolver, errors: ErrorCollector, classes: Mapping[str, str]
) -> list[Sample]:
    """Read the table. Rows with the same file and page are several cheques in one image."""
    samples: dict[tuple[Path, int, str | None], Sample] = {}
    columns: set[str] = set()
    for location, row in _iter_rows(path):
        with errors.capture_errors(location):
            record = _normalize_columns(jsonl.parse_json(row) if isinstance(row, str) else row, classes)
            columns.update(record)
            sample = _parse_row(record, resolver)
            key = sample.path, sample.page, sample.split
            if earlier := samples.get(key):
                sample = replace(earlier, cheques=earlier.cheques + sample.cheques)
            samples[key] = sample
    if columns and columns.isdisjoint(COLUMN_KEYS):
        raise InputError(
            f"no column is a field: {', '.join(sorted(columns))}; expected {', '.join(COLUMN_KEYS)}"
        )
    return list(samples.values())


def _iter_rows(path: Path) -> Iterator[tuple[str, str | dict[Any, Any]]]:
    if path.suffix.lower() != ".csv":
        yield from jsonl.iter_lines(path)
        return
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        for row in reader:
            if any(row.values()):
                yield (
                    f"{path}, line {reader.line_num}",
                    {column: cell or None for column, cell in row.items()},
                )


def _normalize_columns(row: Mapping[str | None, Any], classes: Mapping[str, str]) -> jsonl.Record:
    record: jsonl.Record = {}
    for column, cell in row.items():
        if column is None:
            raise InputError("the row has more cells than the header; quote a cell that contains a comma")
        name = "_".join(column.lower().split())
        key = classes.get(column) or _ALIASES.get(name, name)
        if key in record and key in _SAMPLE_COLUMNS:
            raise InputError(f"two columns give {key}")
        record[key] = cell
    return record


def _parse_row(record: jsonl.Record, resolver: ImageResolver) -> Sample:
    values = {
        key: _parse_value(spec, record[key])
        for key, spec in _VALUE_SPECS.items()
        if record.get(key) is not None
    }
    signed, cancelled = (_parse_boolean(name, record.get(name)) for name in jsonl.ATTRIBUTES)
    cheque = LabelledCheque(
        box_to_quad((0, 0, 1, 1)), {}, signed, cancelled, unboxed_values=values, has_corners=False
    )
    return Sample(
        resolver.resolve_path(get_file_name(record)),
        width=1,
        height=1,
        cheques=(cheque,),
        split=normalize_split(record.get("split")),
        bank=record.get("bank"),
        extra={key: cell for key, cell in record.items() if key not in _SAMPLE_COLUMNS},
        page=int(record.get("page") or 1),
    )


def _parse_value(spec: FieldSpec, cell: object) -> str:
    if spec.value_type is str and not isinstance(cell, str):
        raise InputError(f"the value of {spec.key} must be in quotes, which keep its leading zeros")
    text = str(cell).strip().removeprefix("'")
    if text in ("", UNFILLED) or not spec.parse_input:
        return ""
    try:
        return str(spec.parse_input(text))
    except ValueError as error:
        raise InputError(f"the value of {spec.key} {error}") from error


def _parse_boolean(name: str, cell: object) -> bool | None:
    if cell is None:
        return None
    if (text := str(cell).strip().lower()) not in _BOOLEANS:
        raise InputError(f"{name} must be one of {', '.join(_BOOLEANS)}")
    return _BOOLEANS[text]
