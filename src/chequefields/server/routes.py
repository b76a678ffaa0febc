"""The stateless endpoints under /v1. Each submits one job to the workers."""

from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from chequefields.export.images import CropRenderer, DrawingRenderer, RedactionRenderer, Renderer
from chequefields.server import handlers
from chequefields.server.job_queue import JobQueue
from chequefields.server.metrics import Metrics
from chequefields.server.openapi import describe_upload
from chequefields.server.request_schemas import CropOptions, ReadOptions, RedactOptions, UploadOptions
from chequefields.server.response_schemas import LocateResponse, ReadResponse
from chequefields.server.uploads import receive_upload

_ZIP = "application/zip"


def create_inference_router(job_queue: JobQueue, metrics: Metrics) -> APIRouter:
    """Return the routes for locate, read, crop, draw and redact. Generated clients use the operation ids."""
    router = APIRouter(prefix="/v1")

    async def render_archive(
        request: Request, file: handlers.UploadedFile, options: UploadOptions, renderer: Renderer
    ) -> Response:
        job = partial(handlers.render_archive, file, renderer, options.password)
        return create_download_response(await job_queue.run(request, job), "cheques.zip", _ZIP)

    @router.post(
        "/locate", operation_id="locate_v1_locate_post", **describe_upload(UploadOptions, LocateResponse)
    )
    async def locate_cheques(request: Request) -> Response:
        """Detect each cheque and its fields."""
        file, options = await receive_upload(request, UploadOptions)
        job = partial(handlers.locate_cheques, file, options.model_dump())
        return JSONResponse(await job_queue.run(request, job))

    @router.post("/read", operation_id="read_v1_read_post", **describe_upload(ReadOptions, ReadResponse))
    async def read_cheques(request: Request) -> Response:
        """Detect, read and check each cheque."""
        file, options = await receive_upload(request, ReadOptions)
        result = await job_queue.run(request, partial(handlers.read_cheques, file, options.model_dump()))
        metrics.count_verdicts(result)
        return JSONResponse(result)

    @router.post("/crop", operation_id="crop_v1_crop_post", **describe_upload(CropOptions, _ZIP))
    async def crop_fields(request: Request) -> Response:
        """Return a ZIP of each field, rectified, at full resolution, with `pages.json`."""
        file, options = await receive_upload(request, CropOptions)
        return await render_archive(request, file, options, CropRenderer(margin=options.margin))

    @router.post("/draw", operation_id="draw_v1_draw_post", **describe_upload(UploadOptions, _ZIP))
    async def draw_fields(request: Request) -> Response:
        """Return a ZIP of each page with its fields outlined, with `pages.json`."""
        file, options = await receive_upload(request, UploadOptions)
        return await render_archive(request, file, options, DrawingRenderer())

    @router.post("/redact", operation_id="redact_v1_redact_post", **describe_upload(RedactOptions, _ZIP))
    async def redact_cheques(request: Request) -> Response:
        """Return a ZIP of each cheque, rectified and black except for its kept fields, with `pages.json`."""
        file, options = await receive_upload(request, RedactOptions)
        renderer = RedactionRenderer(hide=options.hide.split(","), margin=options.margin)
        return await render_archive(request, file, options, renderer)

    return router


def create_download_response(content: bytes, filename: str, media_type: str) -> Response:
    """Return a response that a browser saves as `filename`, which must not come from a client."""
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return Response(content, headers=headers, media_type=media_type)
