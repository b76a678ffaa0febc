"""Reception of request bodies, within limits on their size, their duration and their total memory."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chequefields.server.errors import ApiError, ErrorCode
from chequefields.server.job_queue import JobQueue
from chequefields.server.metrics import Metrics
from chequefields.server.settings import Settings

FORM_OVERHEAD_BYTES = 16_384
"""The part of a body that may be multipart boundaries, headers and options, beyond the file size limit."""


@dataclass(eq=False)
class _Upload:
    timeout: asyncio.Timeout
    last_chunk_time: float = field(default_factory=time.monotonic)
    messages: deque[Message] = field(default_factory=deque)
    byte_count: int = 0
    is_evicted: bool = False


class BodyBufferMiddleware:
    """Receives each body completely before its route runs, so that a slow client holds no queue slot.

    Incomplete bodies share a memory budget of one maximum-size body for each queue slot. When they exceed
    it, the longest idle are evicted, so stalled uploads cannot exclude a client that is still sending.
    """

    def __init__(self, app: ASGIApp, settings: Settings, job_queue: JobQueue, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._job_queue = job_queue
        self._budget_bytes = job_queue.capacity * (settings.limits.file_bytes + FORM_OVERHEAD_BYTES)
        self._buffered_bytes = 0
        self._uploads: set[_Upload] = set()
        metrics.upload_count.set_function(lambda: len(self._uploads))
        metrics.upload_bytes.set_function(lambda: self._buffered_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        self._check_body_size(int(headers.get("content-length", 0)))
        if headers.get("content-type", "").lower().startswith("multipart/"):
            self._job_queue.check_capacity()  # spares the client an upload that would be refused
        messages = await self._receive_body(receive)

        async def replay_body() -> Message:
            return messages.popleft() if messages else await receive()

        await self._app(scope, replay_body, send)

    async def _receive_body(self, receive: Receive) -> deque[Message]:
        upload = _Upload(asyncio.timeout(self._settings.timeout))
        self._uploads.add(upload)
        try:
            async with upload.timeout:
                while True:
                    message = await receive()
                    if upload.is_evicted:
                        raise TimeoutError
                    self._append_message(upload, message)
                    if not message.get("more_body"):
                        return upload.messages
                    self._enforce_budget()
        except TimeoutError:
            if upload.is_evicted:
                raise ApiError(
                    ErrorCode.QUEUE_FULL, "too many uploads are in progress, and this one was idle; retry"
                ) from None
            raise ApiError(
                ErrorCode.UPLOAD_TIMEOUT, f"the upload took longer than {self._settings.timeout:g} seconds"
            ) from None
        finally:
            self._release(upload)

    def _append_message(self, upload: _Upload, message: Message) -> None:
        if message["type"] == "http.disconnect":
            raise ApiError(ErrorCode.CLIENT_DISCONNECTED, "the client disconnected during the upload")
        chunk_size = len(message.get("body", b""))
        upload.messages.append(message)
        upload.last_chunk_time = time.monotonic()
        upload.byte_count += chunk_size
        self._buffered_bytes += chunk_size
        self._check_body_size(upload.byte_count)

    def _check_body_size(self, byte_count: int) -> None:
        self._settings.limits.check_file(byte_count - FORM_OVERHEAD_BYTES)

    def _enforce_budget(self) -> None:
        while self._buffered_bytes > self._budget_bytes:
            candidates = (upload for upload in self._uploads if upload.byte_count)
            evicted = min(candidates, key=lambda upload: upload.last_chunk_time)
            evicted.is_evicted = True
            self._release(evicted)
            if not evicted.timeout.expired():
                evicted.timeout.reschedule(0)

    def _release(self, upload: _Upload) -> None:
        if upload in self._uploads:
            self._uploads.remove(upload)
            self._buffered_bytes -= upload.byte_count
