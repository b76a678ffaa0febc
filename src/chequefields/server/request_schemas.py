"""The options that accompany an uploaded file."""

import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from chequefields.checks import ExpectedNames
from chequefields.export import crops, redaction
from chequefields.results import Purpose

_MAX_MARGIN_MM = 50


def _check_field_list(names: str) -> str:
    redaction.check_field_names(names.split(","))
    return names


def _check_expected_names(names: list[str]) -> list[str]:
    ExpectedNames(names)
    return names


class RequestSchema(BaseModel):
    """Rejects unknown keys: ignoring a misspelt option would validate the cheque with other parameters."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class UploadOptions(RequestSchema):
    """The options of every upload."""

    password: str | None = Field(None, repr=False, json_schema_extra={"format": "password"})
    """The password of an encrypted PDF."""


class ReadOptions(UploadOptions):
    """The keyword arguments of `ChequeFields.read`."""

    on: Annotated[datetime.date, BeforeValidator(datetime.date.fromisoformat)] | None = None
    """The presentation date; by default today in India."""
    purpose: Purpose = "payment"
    """Which set of checks to run."""
    clearing: bool = False
    """Whether the file holds the images of one clearing item, which are merged into one page."""
    payee: Annotated[list[str], AfterValidator(_check_expected_names)] = Field(default_factory=list)
    """The expected payee; adds the check `payee_matches`. Repeat the field to accept any of several."""
    holder: Annotated[list[str], AfterValidator(_check_expected_names)] = Field(default_factory=list)
    """The expected account holder; adds the check `holder_matches`. Repeatable."""


class CropOptions(UploadOptions):
    margin: float = Field(crops.MARGIN, ge=0, le=_MAX_MARGIN_MM)
    """Millimetres kept around each field."""


class RedactOptions(UploadOptions):
    hide: Annotated[str, AfterValidator(_check_field_list)] = ",".join(redaction.HIDDEN)
    """The fields to hide, separated by commas."""
    margin: float = Field(redaction.MARGIN, ge=0, le=_MAX_MARGIN_MM)
    """Millimetres hidden around each hidden field."""
