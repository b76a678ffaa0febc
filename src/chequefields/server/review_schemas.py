"""The requests and responses of the review page's endpoints. Dates are text, day first."""

import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from chequefields.fields.input_parsers import parse_date
from chequefields.geometry import Box
from chequefields.register.items import Kind, Queue, Status
from chequefields.results import Purpose, State
from chequefields.server.request_schemas import ReadOptions, RequestSchema
from chequefields.server.response_schemas import ResponseSchema

Day = Annotated[datetime.date, BeforeValidator(parse_date)]
ItemId = Annotated[int, Field(ge=0, lt=2**63)]
TabId = Annotated[str, Field(max_length=64)]


class RegisterUploadOptions(ReadOptions):
    on: Day | None = None
    """The presentation date, as YYYY-MM-DD or day first; by default today in India."""


class QueueQuery(RequestSchema):
    queue: Queue | None = None
    on: Day | None = None
    number: str | None = None
    """A cheque's serial number or its account number."""
    after: ItemId = 0
    tab: TabId = ""
    open_item: ItemId = 0
    """The item that the browser tab `tab` has open, which other tabs are given last."""


class UndoRequest(RequestSchema):
    revision: int
    """The item's revision that the user saw."""
    user: str = Field(max_length=100)


class CorrectionRequest(UndoRequest):
    kind: Kind
    name: str
    value: Annotated[str, Field(max_length=500)] | bool | list[str]


class UploadResponse(ResponseSchema):
    item_ids: list[int]
    notices: list[str]
    """Pages that failed, cheques that were recorded before, or the absence of any cheque."""


class _ItemHeadingSchema(ResponseSchema):
    id: int
    queue: Queue
    title: str
    on: str


class QueueEntrySchema(_ItemHeadingSchema):
    summary: str
    """The amount if it was read, or "KYC"."""


class QueueResponse(ResponseSchema):
    path: str | None
    """The register's file; null if it is in memory."""
    max_file_bytes: int
    counts: dict[Queue, int]
    entries: list[QueueEntrySchema]
    has_more: bool


class ControlSchema(ResponseSchema):
    """An input of the page: text for a field, and yes or no for an attribute or an unknown check."""

    kind: Kind
    name: str
    label: str
    state: State | Literal["missing", "invalid"] | None = None
    text: str = ""
    value: bool | None = None
    box: Box | None = None
    """Left, top, right and bottom, as fractions of the item's image."""
    is_open: bool = False
    is_confirmed: bool = False


class ItemResponse(_ItemHeadingSchema):
    revision: int
    status: Status
    purpose: Purpose
    payee: list[str]
    holder: list[str]
    bank: str | None
    checks: dict[str, list[str]]
    """The reasons for each outcome."""
    retake_reasons: list[str]
    controls: list[ControlSchema]
    log: list[str]
