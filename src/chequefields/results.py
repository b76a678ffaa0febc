"""The result types of `locate` and `read`, and their JSON serialization."""

import dataclasses
import datetime
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Any, Literal, Self

from chequefields.fields.specs import FIELD_SPECS, FIELDS, HOLDER, Value
from chequefields.geometry import Box, Quad, as_quad, compute_bounding_box
from chequefields.result_html import render_page_html

FORMAT_VERSION = 1
"""Incremented when a JSON key is removed or changes its meaning, but not when one is added."""

State = Literal["read", "unsure", "empty"]
Purpose = Literal["payment", "kyc"]
AccountType = Literal["savings", "current", "cash_credit", "other"]
QualityCode = Literal["blurred", "low_resolution", "glare", "truncated", "occluded", "overlapping"]
Json = dict[str, Any]
TimeStep = tuple[float, dict[str, float]]
"""One step of CTC output: the probability of the blank, and of each character that is not negligible."""

_VALUE_KEYS = ("value", "guess", "own_value")
_PAGE_KEYS = ("source", "page", "width", "height", "status", "error")
_OPTIONAL_PAGE_KEYS = ("member", "fingerprint")
_ATTRIBUTE_KEYS = (
    "signed",
    "cancelled",
    "cts",
    "legible",
    "altered",
    "intact",
    "bank",
    "account_type",
    "verdict",
)


@dataclass(frozen=True)
class Field:
    """A detected field and, after `read`, its recognized value."""

    quad: Quad
    """Corners in page pixels: top left, top right, bottom right, bottom left, in reading orientation."""
    score: float
    """The detection confidence."""
    state: State | None = None
    value: Value | None = None
    """Set only when `state` is "read"."""
    guess: Value | None = None
    """The top candidate, whether or not it reached the confidence threshold."""
    confidence: float | None = None
    """The calibrated probability that `guess` is correct."""
    text: str | None = None
    """The raw OCR text, decoded without a grammar, a prior or any other field."""
    own_value: Value | None = None
    """The value accepted from this field alone, even if another field contradicts it."""
    invalid: bool = False
    """Whether the text was recognized confidently but is not a valid value, such as 31 February."""
    parts: Mapping[str, str | None] | None = None
    """The MICR line's serial, city, bank, branch, account and transaction_code."""
    time_steps: tuple[TimeStep, ...] | None = dataclasses.field(default=None, compare=False, repr=False)
    """The recognizer's output for the payee and the holder, for scoring an expected name. Not in the JSON."""

    @property
    def box(self) -> Box:
        """The axis-aligned bounding box of `quad`: left, top, right, bottom."""
        return compute_bounding_box(self.quad)

    def to_dict(self) -> Json:
        """Return the JSON form, with coordinates rounded to 0.1 pixel and probabilities to 4 decimals."""
        box = [round(edge, 1) for edge in self.box]
        data: Json = {"quad": _round_quad(self.quad), "box": box, "score": _round_probability(self.score)}
        if self.state is not None:
            data["state"] = self.state
            data |= {key: format_value(getattr(self, key)) for key in _VALUE_KEYS}
            data["confidence"] = None if self.confidence is None else _round_probability(self.confidence)
            data |= {"text": self.text, "invalid": bool(self.invalid)}
        if self.parts is not None:
            data["parts"] = dict(self.parts)
        return data

    @classmethod
    def from_dict(cls, data: Json, name: str) -> Self:
        """Deserialize the output of `to_dict`. `name` is the field's key, which determines the value type."""
        stored: Json = {key: FIELD_SPECS[name].deserialize_value(data.get(key)) for key in _VALUE_KEYS}
        stored |= {
            key: data[key] for key in ("state", "confidence", "text", "invalid", "parts") if key in data
        }
        return cls(as_quad(data["quad"]), data["score"], **stored)


@dataclass(frozen=True)
class Check:
    """The outcome of one validation rule for one cheque."""

    name: str
    outcome: Literal["passed", "failed", "unknown"]
    reason: str
    return_code: int | None = None
    """The clearing return code; None if the check passed or has no code."""


@dataclass(frozen=True)
class QualityIssue:
    """A defect of the image that a new photo or scan could remove."""

    code: QualityCode
    field: str | None
    """The key of the affected field; None for the whole cheque."""
    message: str
    """An instruction for the person who takes the image."""


@dataclass(frozen=True)
class Cheque:
    """One cheque. `read` sets the attributes after `fields`; a boolean attribute is None when unsure."""

    corners: Quad
    score: float
    fields: Mapping[str, Field | None]
    holder: Field | None = None
    signed: bool | None = None
    cancelled: bool | None = None
    cts: bool | None = None
    """Whether the cheque has the CTS-2010 layout."""
    legible: bool | None = None
    """Whether the image quality is sufficient for recognition."""
    bank: str | None = None
    checks: tuple[Check, ...] = ()
    verdict: Literal["pass", "review", "fail"] | None = None
    altered: bool | None = None
    """Whether the payee, an amount or the date is struck out, overwritten, painted over or added to."""
    intact: bool | None = None
    """Whether the cheque is untorn and does not overlap another."""
    quality_issues: tuple[QualityIssue, ...] = ()
    account_type: AccountType | None = None
    """Derived from the MICR transaction code."""

    def iter_fields(self) -> Iterator[tuple[str, Field]]:
        """Yield the key and the field of each field that is present, the holder included."""
        for key, field in (*self.fields.items(), (HOLDER.key, self.holder)):
            if field:
                yield key, field

    def replace_fields(self, changes: Mapping[str, Field | None]) -> Self:
        """Return a copy with the fields in `changes`, whose keys may include "holder"."""
        fields = {**self.fields, **changes}
        holder = fields.pop(HOLDER.key, self.holder)
        return replace(self, fields=fields, holder=holder)

    def to_dict(self) -> Json:
        """Return the JSON form. A result of `locate` has only `corners`, `score` and `fields`."""
        fields = {key: field.to_dict() if (field := self.fields.get(key)) else None for key in FIELDS}
        data: Json = {
            "corners": _round_quad(self.corners),
            "score": _round_probability(self.score),
            "fields": fields,
        }
        if self.verdict or any(field and field.state for field in self.fields.values()):
            data["holder"] = self.holder.to_dict() if self.holder else None
            data |= {key: getattr(self, key) for key in _ATTRIBUTE_KEYS}
            data["quality_issues"] = [asdict(issue) for issue in self.quality_issues]
            data["checks"] = [asdict(check) for check in self.checks]
        return data

    @classmethod
    def from_dict(cls, data: Json) -> Self:
        """Deserialize the output of `to_dict`. An attribute whose key is absent gets its default."""

        def load_field(key: str, parent: Json) -> Field | None:
            return Field.from_dict(parent[key], key) if parent.get(key) else None

        return cls(
            as_quad(data["corners"]),
            data["score"],
            {key: load_field(key, data["fields"]) for key in FIELDS},
            holder=load_field(HOLDER.key, data),
            quality_issues=tuple(QualityIssue(**issue) for issue in data.get("quality_issues", ())),
            checks=tuple(Check(**check) for check in data.get("checks", ())),
            **{key: data.get(key) for key in _ATTRIBUTE_KEYS},
        )


@dataclass(frozen=True)
class Page:
    """One page of one input: a line of the JSON Lines output."""

    source: str
    page: int | None
    """The page number, from 1; None when the file could not be opened."""
    width: int | None
    height: int | None
    status: Literal["ok", "no_cheque", "error"]
    error: str | None = None
    cheques: tuple[Cheque, ...] = ()
    model: str | None = None
    on: datetime.date | None = None
    purpose: Purpose | None = None
    clearing: bool = False
    options: str | None = None
    """A batch's other options that affect the verdict, which `--resume` requires to be unchanged."""
    member: str | None = None
    """The name of the page's file within a ZIP."""
    fingerprint: str | None = None
    """The input file's size and hash, which a batch records in an `--output` for `--resume`."""
    file_digest: str | None = dataclasses.field(default=None, compare=False, repr=False)
    """The SHA-256 of the file, by which the register identifies it. Not in the JSON."""
    cheque_images: tuple[bytes, ...] = dataclasses.field(default=(), compare=False, repr=False)
    """Each cheque rectified, as JPEG, on its way to the register. Not in the JSON."""

    def to_dict(self) -> Json:
        """Return the JSON form."""
        data: Json = {key: getattr(self, key) for key in _PAGE_KEYS}
        data["cheques"] = [cheque.to_dict() for cheque in self.cheques]
        if self.on is not None:
            data |= {"on": self.on.isoformat(), "purpose": self.purpose}
            data |= {"clearing": self.clearing, "options": self.options}
        data |= {key: value for key in _OPTIONAL_PAGE_KEYS if (value := getattr(self, key)) is not None}
        return data | {"model": self.model, "format_version": FORMAT_VERSION}

    @classmethod
    def from_dict(cls, data: Json) -> Self:
        """Deserialize the output of `to_dict`. Raises `ValueError` for an unknown `format_version`."""
        if data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise ValueError(f"results of format version {data['format_version']} need a newer chequefields")
        return cls(
            **{key: data[key] for key in _PAGE_KEYS},
            cheques=tuple(map(Cheque.from_dict, data["cheques"])),
            on=datetime.date.fromisoformat(data["on"]) if data.get("on") else None,
            **{key: data[key] for key in ("model", "purpose", "clearing", "options") if key in data},
            **{key: data[key] for key in _OPTIONAL_PAGE_KEYS if key in data},
        )

    def to_json(self) -> str:
        """Return one line of JSON, without a trailing newline."""
        return json.dumps(self.to_dict(), allow_nan=False)

    @classmethod
    def from_json(cls, line: str | bytes) -> Self:
        """Deserialize one line of the JSON Lines output."""
        return cls.from_dict(json.loads(line))

    def _repr_html_(self) -> str:
        return render_page_html(self.to_dict())


def format_value(value: Value | None) -> str | None:
    """Serialize `value` as an ISO 8601 date, a decimal without an exponent, or unchanged text."""
    if value is None:
        return None
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def _round_quad(quad: Quad) -> list[list[float]]:
    return [[round(float(x), 1), round(float(y), 1)] for x, y in quad]


def _round_probability(score: float) -> float:
    return round(float(score), 4)
