"""Labelled images, independent of the format that they were stored in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chequefields.geometry import Quad


@dataclass(frozen=True)
class LabelledField:
    """The ground truth of one field.

    Attributes:
        quad: Its corners, in pixels.
        value: Its normalized value: "" for an unfilled field, None if unknown.
        text: Its literal transcription.
    """

    quad: Quad
    value: str | None = None
    text: str | None = None


@dataclass(frozen=True)
class LabelledCheque:
    """The ground truth of one cheque.

    Attributes:
        corners: Its corners, in pixels.
        fields: The fields by key. None marks a field that the cheque lacks; an unlabelled field has no key.
        signed: Whether it is signed; None if unknown.
        cancelled: Whether it is cancelled; None if unknown.
        extra: The other keys of its JSON object, among them "holder".
        unboxed_values: The values, by key, of fields that are labelled without a box.
        has_corners: False if the labels gave no corners, so that `corners` is the whole image.
    """

    corners: Quad
    fields: Mapping[str, LabelledField | None]
    signed: bool | None = None
    cancelled: bool | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    unboxed_values: Mapping[str, str] = field(default_factory=dict)
    has_corners: bool = True


@dataclass(frozen=True)
class Sample:
    """One labelled image, or one page of a multi-page file.

    Attributes:
        path: The image file.
        width: The width that the coordinates refer to; 1 if the labels have no coordinates.
        height: The height, likewise.
        cheques: Every cheque in the image.
        split: "train", "val", "test" or any other name.
        bank: A name for the cheque's bank, by which splits are stratified.
        extra: The other keys of its JSON object.
        page: The page number, from 1.
    """

    path: Path
    width: int
    height: int
    cheques: tuple[LabelledCheque, ...]
    split: str | None = None
    bank: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    page: int = 1
