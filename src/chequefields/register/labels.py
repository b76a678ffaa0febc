"""Reviewed cheques as a labelled data set."""

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from chequefields.checks.corrections import BLANK, INVALID_DATE
from chequefields.datasets import LabelledCheque, LabelledField, Sample
from chequefields.datasets.formats import jsonl
from chequefields.errors import InputError
from chequefields.fields import parsers
from chequefields.fields.specs import DATE, HOLDER, PAYEE
from chequefields.register.images import map_to_image
from chequefields.register.items import Item
from chequefields.register.store import Register
from chequefields.results import Field, format_value
from chequefields.system import create_private_directory, open_private_file


def write_labels(register: Register, output_directory: Path) -> int:
    """Write the image and the labels of each reviewed item, and return their number.

    The boxes are the detector's. Only what a reviewer typed or confirmed becomes a value. A field that
    was not detected has no box to train on, and is left unlabelled.

    Raises:
        InputError: If `output_directory` is not new or empty, or no reviewed item has an image.
    """
    if output_directory.exists() and (output_directory.is_file() or any(output_directory.iterdir())):
        raise InputError(f"{output_directory} exists and is not an empty directory")
    samples = list(_write_images(register, output_directory / "images"))
    if not samples:
        raise InputError("the register has no reviewed cheque with an image")
    open_private_file(output_directory / jsonl.FILE_NAME).close()
    jsonl.write_labels(samples, output_directory)
    return len(samples)


def _write_images(register: Register, image_directory: Path) -> Iterator[Sample]:
    for item in filter(_is_reviewed, register.iter_items()):
        if jpeg := register.get_image(item.id):
            create_private_directory(image_directory)
            with open_private_file(path := image_directory / f"{item.id}.jpg") as file:
                file.write(jpeg)
            size = Image.open(io.BytesIO(jpeg)).size
            yield Sample(path, *size, (_build_label(item, size),), bank=item.result.bank)


def _is_reviewed(item: Item) -> bool:
    has_answers = any(correction.kind in ("field", "attribute") for correction in item.effective_corrections)
    return has_answers and item.queue not in ("review", "removed")


def _build_label(item: Item, image_size: tuple[int, int]) -> LabelledCheque:
    reading = item.reading.cheques[0]
    values, attributes = item.get_corrected_values("field"), item.get_corrected_values("attribute")
    values = {key: value for key, value in values.items() if (key, value) != (DATE.key, INVALID_DATE)}
    fields = {
        key: LabelledField(
            map_to_image(reading, field.quad, image_size),
            values.get(key),
            _get_transcription(key, field, values.get(key)),
        )
        for key, field in reading.iter_fields()
    }
    extra = {}
    if holder := fields.pop(HOLDER.key, None):
        extra[HOLDER.key] = {"quad": jsonl.round_quad(holder.quad), **jsonl.omit_none(value=holder.value)}
    return LabelledCheque(
        map_to_image(reading, reading.corners, image_size),
        fields,
        attributes.get("signed"),
        attributes.get("cancelled"),
        extra,
    )


def _get_transcription(key: str, field: Field, value: str | None) -> str | None:
    """Return the literal text where the reviewer's value determines it. An amount in words never does."""
    if value == BLANK or key == PAYEE.key:
        return value
    if key == DATE.key and value and field.text and format_value(parsers.parse_date(field.text)) == value:
        return field.text
    return None
