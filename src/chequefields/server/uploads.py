"""Parsing of multipart uploads, in memory."""

import sys
from collections.abc import Iterable
from contextlib import aclosing
from typing import get_origin

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from chequefields.results import Json
from chequefields.server.errors import ApiError, ErrorCode
from chequefields.server.handlers import UploadedFile
from chequefields.server.request_schemas import UploadOptions

FILE_FIELD = "file"
_MAX_FORM_FIELDS = 1000


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize  # never spool a cheque to disk; `BodyBufferMiddleware` bounds the size
    has_closing_boundary = False

    def on_end(self) -> None:
        self.has_closing_boundary = True


async def receive_upload[T: UploadOptions](request: Request, options_type: type[T]) -> tuple[UploadedFile, T]:
    """Return the request's file, and its options from the form fields and the query string.

    Raises:
        ApiError: The body is not a complete multipart form with one file.
        pydantic.ValidationError: An option is unknown or invalid.
    """
    form = await _parse_form(request)
    try:
        file = form.get(FILE_FIELD)
        if not isinstance(file, UploadFile):
            raise ApiError(ErrorCode.INVALID_REQUEST, f"the form has no file in the field '{FILE_FIELD}'")
        items = [*request.query_params.multi_items(), *form.multi_items()]
        options = _collect_options(
            ((name, value) for name, value in items if value is not file), options_type
        )
        return UploadedFile(file.filename or "-", await file.read()), options_type.model_validate(options)
    finally:
        await form.close()


async def _parse_form(request: Request) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise ApiError(
            ErrorCode.UNSUPPORTED_MEDIA_TYPE,
            f"send multipart/form-data, with the cheque in the field '{FILE_FIELD}'",
        )
    async with aclosing(request.stream()) as stream:
        parser = _InMemoryParser(request.headers, stream, max_files=1, max_fields=_MAX_FORM_FIELDS)
        try:
            form = await parser.parse()
        except MultiPartException as error:
            raise ApiError(ErrorCode.MALFORMED_REQUEST, error.message) from None
    # Starlette accepts a truncated body, and silently omits its last part.
    if not parser.has_closing_boundary:
        await form.close()
        raise ApiError(
            ErrorCode.MALFORMED_REQUEST, "the multipart body is truncated: it has no closing boundary"
        )
    return form


def _collect_options(items: Iterable[tuple[str, object]], options_type: type[UploadOptions]) -> Json:
    """Gather repeatable options into lists. An empty value of any other option selects its default."""
    options: Json = {}
    for name, value in items:
        field = options_type.model_fields.get(name)
        if field and get_origin(field.annotation) is list:
            options.setdefault(name, []).append(value)
        elif value and options.setdefault(name, value) != value:
            raise ApiError(ErrorCode.INVALID_REQUEST, f"{name}: given more than once, with different values")
    return options
