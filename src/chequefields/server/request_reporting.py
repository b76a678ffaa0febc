"""The outcome of each request: its error response, common headers, log line and metrics."""

import datetime
import json
import logging
import time
import uuid
from collections.abc import Iterable
from http import HTTPMethod

from starlette.datastructures import MutableHeaders
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chequefields.results import Json
from chequefields.server.errors import create_error_response
from chequefields.server.metrics import Metrics

REQUEST_LOGGER = logging.getLogger("chequefields.requests")
_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class RequestReportingMiddleware:
    """Converts every exception to an error response, and records each request once.

    The log and the metrics hold no text that a client chose: a path is reported as the template in
    `path_templates` that matches it, or as "other".
    """

    def __init__(self, app: ASGIApp, metrics: Metrics, path_templates: Iterable[str]) -> None:
        self._app = app
        self._metrics = metrics
        self._path_patterns = {template: compile_path(template)[0] for template in path_templates}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time = time.perf_counter()
        record: Json = {
            "time": datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds"),
            "request_id": uuid.uuid4().hex,
            "method": scope["method"] if scope["method"] in HTTPMethod else "other",
            "endpoint": self._match_endpoint(scope["path"]),
            "status": None,
        }

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                record["status"] = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in (_DEFAULT_HEADERS | {"X-Request-ID": record["request_id"]}).items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            response = create_error_response(error)
            record["code"] = response.code
            if response.status_code == 500:  # Other messages may quote the request.
                record["error"] = response.message
            if record["status"] is None:
                await response(scope, receive, send_with_headers)
        finally:
            self._report(record, time.perf_counter() - start_time)

    def _match_endpoint(self, path: str) -> str:
        matches = (template for template, pattern in self._path_patterns.items() if pattern.fullmatch(path))
        return next(matches, "other")

    def _report(self, record: Json, duration_seconds: float) -> None:
        self._metrics.request_count.labels(record["endpoint"], record["status"]).inc()
        self._metrics.request_duration.labels(record["endpoint"]).observe(duration_seconds)
        REQUEST_LOGGER.info(json.dumps(record | {"duration_ms": round(1000 * duration_seconds, 1)}))
