"""The service as an ASGI application."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.routing import iter_route_contexts
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from chequefields.api import ChequeFields
from chequefields.results import FORMAT_VERSION
from chequefields.server.access_control import AccessControlMiddleware
from chequefields.server.body_buffer import BodyBufferMiddleware
from chequefields.server.handlers import load_models
from chequefields.server.job_queue import JobQueue
from chequefields.server.metrics import Metrics
from chequefields.server.openapi import ERROR_RESPONSES, add_security_requirements, describe_download
from chequefields.server.request_reporting import REQUEST_LOGGER, RequestReportingMiddleware
from chequefields.server.response_schemas import HealthResponse
from chequefields.server.review_routes import create_review_router
from chequefields.server.routes import create_inference_router
from chequefields.server.settings import Settings
from chequefields.workers import AsyncWorkerPool

_STATIC_DIRECTORY = Path(__file__).with_name("static")
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'"
)


def run_server(models: ChequeFields, settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, then answer every accepted request and return."""
    REQUEST_LOGGER.addHandler(logging.StreamHandler())
    REQUEST_LOGGER.setLevel(logging.INFO)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its warnings quote bytes of the body
    app = create_app(models, settings)
    uvicorn.run(app, host=settings.host, port=settings.port, access_log=False, ws="none")


def create_app(models: ChequeFields, settings: Settings) -> FastAPI:
    """Return the application. Each worker loads `models`, with the limits and rules of `settings`."""
    models = replace(models, limits=settings.limits, rules=settings.rules)
    workers = AsyncWorkerPool(models, settings.workers, settings.timeout, load_models)
    metrics = Metrics()
    job_queue = JobQueue(workers, settings.workers + settings.queue, metrics)

    @asynccontextmanager
    async def run_workers(app: FastAPI) -> AsyncIterator[None]:
        async with workers:
            app.state.model_version = await workers.run(load_models)
            yield

    app = FastAPI(
        title="chequefields",
        summary="Offline OCR and validation of Indian bank cheques.",
        version=str(FORMAT_VERSION),
        lifespan=run_workers,
        responses=ERROR_RESPONSES,
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), _propagate_exception),
        # FastAPI's documentation pages load scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # Its spans record query strings and its logs record exception messages; both may quote a cheque.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.include_router(create_inference_router(job_queue, metrics))
    app.include_router(create_review_router(job_queue, metrics, settings))
    _add_page_routes(app)
    _add_monitoring_routes(app, metrics)
    if settings.api_key:
        add_security_requirements(app.openapi())

    # The middleware that is added last runs first.
    app.add_middleware(BodyBufferMiddleware, settings, job_queue, metrics)
    app.add_middleware(AccessControlMiddleware, settings)
    path_templates = [route.path for route in iter_route_contexts(app.routes) if route.path]
    app.add_middleware(RequestReportingMiddleware, metrics, path_templates)
    return app


async def _propagate_exception(request: Request, error: Exception) -> NoReturn:
    """Replace FastAPI's own handlers, so that `RequestReportingMiddleware` writes every error response."""
    raise error


def _add_page_routes(app: FastAPI) -> None:
    app.mount("/static", StaticFiles(directory=_STATIC_DIRECTORY))

    @app.get("/", include_in_schema=False)
    async def get_page() -> Response:
        headers = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY}
        return FileResponse(_STATIC_DIRECTORY / "index.html", headers=headers)


def _add_monitoring_routes(app: FastAPI, metrics: Metrics) -> None:
    @app.get("/health", operation_id="health_health_get")
    async def get_health() -> HealthResponse:
        """Respond once the models are loaded, even when the queue is full."""
        return HealthResponse(status="ok", model=app.state.model_version)

    @app.get("/metrics", operation_id="prometheus_metrics_get", **describe_download("text/plain"))
    async def get_metrics() -> Response:
        """Return the metrics in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)
