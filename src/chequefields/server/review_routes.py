"""The review page's own endpoints, which change with it. They are the only ones that store anything."""

import io
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response

from chequefields.api import ChequeFields
from chequefields.errors import InputError
from chequefields.export.table import escape_unprintable
from chequefields.register import ConflictError, ItemFilter, ItemNotFoundError, Register, StorageError
from chequefields.register.database import IN_MEMORY
from chequefields.register.export import iter_export_entries, write_export
from chequefields.results import Json, Page
from chequefields.server.errors import ApiError, ErrorCode
from chequefields.server.handlers import UploadedFile
from chequefields.server.job_queue import JobQueue
from chequefields.server.metrics import Metrics
from chequefields.server.openapi import describe_download, describe_upload
from chequefields.server.review_schemas import (
    CorrectionRequest,
    Day,
    ItemId,
    ItemResponse,
    QueueQuery,
    QueueResponse,
    RegisterUploadOptions,
    TabId,
    UndoRequest,
    UploadResponse,
)
from chequefields.server.review_session import ReviewSession
from chequefields.server.review_view import build_item_view, build_queue_entry
from chequefields.server.routes import create_download_response
from chequefields.server.settings import Settings
from chequefields.server.uploads import receive_upload

ITEMS_PER_PAGE = 25
MAX_DOWNLOAD_ITEMS = 20_000
"""A download is built in memory, so that no temporary file holds account numbers."""
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def create_review_router(job_queue: JobQueue, metrics: Metrics, settings: Settings) -> APIRouter:
    """Return the routes that the review page calls."""
    session = ReviewSession(settings.register)

    @asynccontextmanager
    async def close_session(app: FastAPI) -> AsyncIterator[None]:
        yield
        session.close()

    @contextmanager
    def use_register() -> Iterator[Register]:
        try:
            yield session.get_register()
        except ItemNotFoundError as error:
            raise ApiError(ErrorCode.NOT_FOUND, str(error)) from None
        except ConflictError as error:
            raise ApiError(ErrorCode.CONFLICT, str(error)) from None
        except InputError as error:
            raise ApiError(ErrorCode.INVALID_REQUEST, str(error)) from None
        except StorageError as error:
            raise ApiError(ErrorCode.STORAGE_FAILED, str(error)) from None

    def record_pages(pages: list[Page], options: RegisterUploadOptions) -> UploadResponse:
        with use_register() as register:
            recordings = [
                recording
                for page in pages
                for recording in register.record_page(page, settings.rules, options.payee, options.holder)
            ]
        notices = [f"page {page.page}: {page.error}" for page in pages if page.error]
        notices += [
            f"already in the register, as item {item.id}" for item, _, is_new in recordings if not is_new
        ]
        return UploadResponse(
            item_ids=[recording.item.id for recording in recordings],
            notices=notices if recordings or notices else ["no cheque was found"],
        )

    router = APIRouter(
        prefix="/v1/register",
        tags=["review page"],
        lifespan=close_session,
        generate_unique_id_function=lambda route: route.name,
    )

    @router.post("/uploads", **describe_upload(RegisterUploadOptions, UploadResponse))
    async def record_upload(request: Request) -> UploadResponse:
        """Read a file as `/v1/read` does, and record its cheques."""
        file, options = await receive_upload(request, RegisterUploadOptions)
        pages = await job_queue.run(request, partial(_read_with_images, file, options.model_dump()))
        metrics.count_verdicts({"pages": [page.to_dict() for page in pages]})
        return await run_in_threadpool(record_pages, pages, options)

    @router.get("/queue")
    def list_queue(query: Annotated[QueueQuery, Query()]) -> QueueResponse:
        """Return the counts, and one page of items in order of arrival."""
        session.claim_item(query.tab, query.open_item)
        with use_register() as register:
            item_filter = ItemFilter(query.queue, query.on, query.number)
            summaries = register.list_summaries(item_filter, query.after, ITEMS_PER_PAGE + 1)
            return QueueResponse(
                path=None if register.path == IN_MEMORY else escape_unprintable(register.path),
                max_file_bytes=settings.limits.file_bytes,
                counts=register.count_items(query.on),
                entries=[build_queue_entry(summary) for summary in summaries[:ITEMS_PER_PAGE]],
                has_more=len(summaries) > ITEMS_PER_PAGE,
            )

    @router.get("/next")
    def get_next_item(tab: TabId = "", after: ItemId = 0, on: Day | None = None) -> ItemResponse | None:
        """Return the next item in review, or null if there is none."""
        with use_register():
            item = session.claim_next_item(tab, after, on)
        return build_item_view(item) if item else None

    @router.get("/items/{item_id}")
    def get_item(item_id: ItemId) -> ItemResponse:
        """Return an item as the page shows it."""
        with use_register() as register:
            return build_item_view(register.get_item(item_id))

    @router.get("/items/{item_id}/image", **describe_download("image/jpeg"))
    def get_image(item_id: ItemId) -> Response:
        """Return the rectified cheque at full resolution."""
        with use_register() as register:
            if (jpeg := register.get_image(item_id)) is None:
                raise ApiError(ErrorCode.NOT_FOUND, f"item {item_id} has no image")
        return Response(jpeg, media_type="image/jpeg")

    @router.post("/items/{item_id}/corrections")
    def correct_item(item_id: ItemId, body: CorrectionRequest) -> ItemResponse:
        """Append a correction, unless the item has changed since `revision` (409)."""
        with use_register() as register:
            return build_item_view(register.correct_item(item_id, **body.model_dump()))

    @router.post("/items/{item_id}/undo")
    def undo_correction(item_id: ItemId, body: UndoRequest) -> ItemResponse:
        """Undo the latest correction, unless the item has changed since `revision` (409)."""
        with use_register() as register:
            return build_item_view(register.undo_correction(item_id, **body.model_dump()))

    @router.get("/export", **describe_download(*_MEDIA_TYPES.values()))
    def export_items(format: Literal["csv", "xlsx"], on: Day | None = None) -> Response:
        """Return the current results of one presentation date, or of all."""
        with use_register() as register:
            if (item_count := sum(register.count_items(on).values())) > MAX_DOWNLOAD_ITEMS:
                raise InputError(
                    f"a download holds at most {MAX_DOWNLOAD_ITEMS} items, not {item_count}:"
                    " filter by day, or run 'chequefields register export'"
                )
            write_export(iter_export_entries(register, ItemFilter(on=on)), format, content := io.BytesIO())
        return create_download_response(content.getvalue(), f"cheques.{format}", _MEDIA_TYPES[format])

    return router


def _read_with_images(file: UploadedFile, options: Json, models: ChequeFields) -> list[Page]:
    pages = models.read(file.content, **options, keep_images=True)
    return [replace(page, source=file.name) for page in pages]
