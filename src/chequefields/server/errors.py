"""Stable error codes, and the conversion of exceptions to them."""

import traceback
from collections.abc import Mapping
from enum import StrEnum
from typing import Self, get_args

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from chequefields import errors, workers


class ErrorCode(StrEnum):
    """The causes that the HTTP layer detects, each with its status. Codes are added, but never changed."""

    status: int

    def __new__(cls, code: str, status: int) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.status = status
        return member

    MALFORMED_REQUEST = "malformed_request", 400
    UNAUTHORIZED = "unauthorized", 401
    FORBIDDEN_HOST = "forbidden_host", 403
    FORBIDDEN_ORIGIN = "forbidden_origin", 403
    NOT_FOUND = "not_found", 404
    METHOD_NOT_ALLOWED = "method_not_allowed", 405
    UPLOAD_TIMEOUT = "upload_timeout", 408
    CONFLICT = "conflict", 409
    UNSUPPORTED_MEDIA_TYPE = "unsupported_media_type", 415
    INVALID_REQUEST = "invalid_request", 422
    CLIENT_DISCONNECTED = "client_disconnected", 499  # nginx's convention; seen only in the log and metrics
    QUEUE_FULL = "queue_full", 503
    STORAGE_FAILED = "storage_failed", 507


ALL_ERROR_CODES: list[str] = [*ErrorCode, *get_args(errors.ErrorCode), *get_args(workers.WorkerErrorCode)]
"""The codes of the HTTP layer, of `InputError` and of `WorkerError`."""
_HEADERS_BY_CODE = {
    ErrorCode.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    ErrorCode.UPLOAD_TIMEOUT: {"Connection": "close"},
    ErrorCode.QUEUE_FULL: {"Retry-After": "1"},
}
_CODE_BY_FRAMEWORK_STATUS = {
    code.status: code for code in (ErrorCode.NOT_FOUND, ErrorCode.METHOD_NOT_ALLOWED)
}


class ApiError(Exception):
    """Raised by a route or a middleware to respond with `{"error": message, "code": code}`."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class ErrorResponse(JSONResponse):
    """The response `{"error": message, "code": code}`."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__({"error": message, "code": code}, status, headers)
        self.code = code
        self.message = message


def create_error_response(error: Exception) -> ErrorResponse:
    """Return the response that reports `error`. An unexpected exception's message is withheld."""
    match error:
        case ApiError():
            return ErrorResponse(error.code.status, error.code, str(error), _HEADERS_BY_CODE.get(error.code))
        case HTTPException():
            code = _CODE_BY_FRAMEWORK_STATUS.get(error.status_code, ErrorCode.MALFORMED_REQUEST)
            return ErrorResponse(code.status, code, error.detail, error.headers)
        case ValidationError() | RequestValidationError():
            messages = (
                f"{'.'.join(map(str, detail['loc'])) or 'body'}: {detail['msg']}" for detail in error.errors()
            )
            return create_error_response(ApiError(ErrorCode.INVALID_REQUEST, "; ".join(messages)))
        case errors.InputError():
            return ErrorResponse(413 if isinstance(error, errors.LimitError) else 422, error.code, str(error))
        case workers.WorkerError():
            return ErrorResponse(500, error.code, str(error))
        case _:
            # The message, and so a full traceback, might quote the cheque.
            function_name = traceback.extract_tb(error.__traceback__)[-1].name
            return ErrorResponse(
                500, "internal_error", f"unexpected {type(error).__name__} in {function_name}"
            )
