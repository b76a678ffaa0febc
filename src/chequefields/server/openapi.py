"""The parts of the OpenAPI description that FastAPI cannot infer from a route's signature."""

from typing import Any

from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel

from chequefields.results import Json
from chequefields.server.access_control import is_public_path
from chequefields.server.request_schemas import UploadOptions
from chequefields.server.response_schemas import ErrorSchema
from chequefields.server.uploads import FILE_FIELD

_BINARY_SCHEMA = {"type": "string", "format": "binary"}
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "api_key_header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}
ERROR_RESPONSES: dict[int | str, Json] = {
    "4XX": {"model": ErrorSchema, "description": "The request was refused; `code` names the cause."},
    "5XX": {"model": ErrorSchema, "description": "The service failed. After 503, wait for Retry-After."},
}
"""The responses that every route may give."""


def describe_download(*media_types: str) -> dict[str, Any]:
    """Return the route arguments for a binary response that has one of `media_types`."""
    content = {media_type: {"schema": _BINARY_SCHEMA} for media_type in media_types}
    # Without a media type of its own, the response class leaves the error responses as JSON.
    return {"response_class": Response, "responses": {200: {"content": content}}}


def describe_upload(options_type: type[UploadOptions], response: type[BaseModel] | str) -> dict[str, Any]:
    """Return the arguments for a route that calls `receive_upload`.

    Args:
        options_type: The form fields beside the file.
        response: The model of a JSON response, or the media type of a binary one.
    """
    options_schema = options_type.model_json_schema()
    form_schema = {
        "type": "object",
        "properties": {FILE_FIELD: _BINARY_SCHEMA, **options_schema["properties"]},
        "required": [FILE_FIELD, *options_schema.get("required", ())],
        "additionalProperties": False,
    }
    request_body = {"required": True, "content": {"multipart/form-data": {"schema": form_schema}}}
    if isinstance(response, str):
        arguments = describe_download(response)
    else:
        arguments = {"response_class": JSONResponse, "response_model": response}
    return arguments | {"openapi_extra": {"requestBody": request_body}}


def add_security_requirements(description: Json) -> None:
    """Mark the operations of an OpenAPI `description` that require the API key."""
    description["components"]["securitySchemes"] = _SECURITY_SCHEMES
    for path, operations in description["paths"].items():
        if not is_public_path(path):
            for operation in operations.values():
                operation["security"] = [{name: []} for name in _SECURITY_SCHEMES]
