"""The JSON responses, for the OpenAPI description. `Page.to_dict` produces them."""

import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from chequefields.fields.specs import FIELD_SPECS, FIELDS, MICR, FieldSpec
from chequefields.results import FORMAT_VERSION, AccountType, Purpose, QualityCode, State
from chequefields.server.errors import ALL_ERROR_CODES

Probability = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[list[float], Field(min_length=2, max_length=2)]
Quad = Annotated[list[Point], Field(min_length=4, max_length=4)]


class ResponseSchema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class LocatedFieldSchema(ResponseSchema):
    """The position of a field."""

    quad: Quad
    """Corners in pixels: top left, top right, bottom right, bottom left, as the cheque reads."""
    box: Annotated[list[float], Field(min_length=4, max_length=4)]
    """The axis-aligned bounds of `quad`: left, top, right, bottom."""
    score: Probability
    """The detection confidence."""


class FieldSchema(LocatedFieldSchema):
    """The position and the content of a field. Dates are ISO 8601; amounts are rupees, as decimals."""

    state: State
    value: str | None
    """Set only when `state` is "read". The only reading that a program should act on."""
    guess: str | None
    """The top candidate, for a person to confirm."""
    own_value: str | None
    """The field's accepted value when read alone, even if another field contradicts it."""
    confidence: Probability | None
    """The probability that `guess` is correct."""
    text: str | None
    """The transcription, made without help from other fields."""
    invalid: bool
    """Whether the writing is legible but is no valid value, such as 31 February."""


class MicrPartsSchema(ResponseSchema):
    """The digit groups of the MICR line."""

    serial: str | None
    city: str | None
    bank: str | None
    branch: str | None
    account: str | None
    transaction_code: str | None


class MicrFieldSchema(FieldSchema):
    """The position and the content of the MICR line."""

    parts: MicrPartsSchema | None = None


def _select_field_schema(spec: FieldSpec) -> type[LocatedFieldSchema]:
    if spec is MICR:
        return MicrFieldSchema
    return FieldSchema if spec.value_type else LocatedFieldSchema


def _create_fields_schema(name: str, schemas: dict[str, type[LocatedFieldSchema]]) -> Any:
    definitions: dict[str, Any] = {
        key: (schema | None, Field(description=f"The {FIELD_SPECS[key].label}; null if it was not found."))
        for key, schema in schemas.items()
    }
    return create_model(name, __base__=ResponseSchema, **definitions)


LocatedFieldsSchema = _create_fields_schema("LocatedFieldsSchema", dict.fromkeys(FIELDS, LocatedFieldSchema))
FieldsSchema = _create_fields_schema(
    "FieldsSchema", {key: _select_field_schema(FIELD_SPECS[key]) for key in FIELDS}
)


class CheckSchema(ResponseSchema):
    """The outcome of one check."""

    name: str
    outcome: Literal["passed", "failed", "unknown"]
    reason: str
    """An explanation for people; its wording may change."""
    return_code: int | None
    """The clearing house's return reason code."""


class QualityIssueSchema(ResponseSchema):
    """A defect of the image that a new photo or scan could remove."""

    code: QualityCode
    field: str | None
    """The key of the affected field; null for the whole cheque."""
    message: str
    """An instruction for the person who takes the image."""


class LocatedChequeSchema(ResponseSchema):
    """The position of a cheque and its fields."""

    corners: Quad
    """Corners in pixels: top left, top right, bottom right, bottom left, as the cheque reads."""
    score: Probability
    """The detection confidence."""
    fields: LocatedFieldsSchema  # type: ignore[valid-type]


class ChequeSchema(LocatedChequeSchema):
    """A cheque that was read and checked. Its boolean attributes are null when unsure."""

    fields: FieldsSchema  # type: ignore[valid-type]
    holder: FieldSchema | None
    """The printed name of the account holder."""
    signed: bool | None
    cancelled: bool | None
    cts: bool | None
    """Whether the cheque has the CTS-2010 layout."""
    legible: bool | None
    """Whether the image quality is sufficient for reading."""
    altered: bool | None
    """Whether the payee, an amount or the date is struck out, overwritten, painted over or added to."""
    intact: bool | None
    """Whether the cheque is untorn and does not overlap another."""
    bank: str | None
    """The name of the bank that the IFSC belongs to."""
    account_type: AccountType | None
    """Derived from the MICR transaction code."""
    quality_issues: list[QualityIssueSchema]
    verdict: Literal["pass", "review", "fail"]
    checks: list[CheckSchema]


class _BasePageSchema(ResponseSchema):
    source: str
    """The uploaded file's name, or "-"."""
    page: int | None
    """The page number, from 1."""
    member: str | None = None
    """The file within a ZIP archive that holds this page; otherwise absent."""
    width: int | None
    """In pixels, after EXIF orientation."""
    height: int | None
    status: Literal["ok", "no_cheque", "error"]
    error: str | None
    """The cause, when `status` is "error"."""
    model: str | None
    """The version of the models."""
    format_version: int = Field(json_schema_extra={"const": FORMAT_VERSION})


class LocatedPageSchema(_BasePageSchema):
    """One page, as a line of the JSON Lines output of `locate`."""

    cheques: list[LocatedChequeSchema]


class PageSchema(_BasePageSchema):
    """One page, as a line of the JSON Lines output of `read`."""

    cheques: list[ChequeSchema]
    on: datetime.date
    """The presentation date that the checks used."""
    purpose: Purpose
    clearing: bool
    options: str | None
    """Any other settings of a batch that affect the verdict."""


class LocateResponse(ResponseSchema):
    pages: list[LocatedPageSchema]


class ReadResponse(ResponseSchema):
    pages: list[PageSchema]


class HealthResponse(ResponseSchema):
    status: Literal["ok"]
    model: str
    """The version of the models."""


class ErrorSchema(ResponseSchema):
    error: str
    """The cause, for people; its wording may change."""
    code: str = Field(json_schema_extra={"enum": list(ALL_ERROR_CODES)})
    """The cause, for programs. Later releases may add codes."""
