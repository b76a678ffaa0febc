"""The bounded queue in front of the worker processes."""

import asyncio
from collections.abc import Callable

from starlette.requests import Request

from chequefields.api import ChequeFields
from chequefields.server.errors import ApiError, ErrorCode
from chequefields.server.metrics import Metrics
from chequefields.workers import AsyncWorkerPool


class JobQueue:
    """Admits at most `capacity` jobs, waiting and running together."""

    def __init__(self, workers: AsyncWorkerPool[ChequeFields], capacity: int, metrics: Metrics) -> None:
        self.capacity = capacity
        self._workers = workers
        self._in_flight_count = 0
        metrics.in_flight_count.set_function(lambda: self._in_flight_count)

    def check_capacity(self) -> None:
        """Raise `ApiError` if the queue is full."""
        if self._in_flight_count >= self.capacity:
            raise ApiError(ErrorCode.QUEUE_FULL, f"the queue is full, with {self.capacity} requests; retry")

    async def run[T](self, request: Request, job: Callable[[ChequeFields], T]) -> T:
        """Run `job` in a worker process and return its result.

        Args:
            request: The request that the job serves. Its body must have been read.
            job: A picklable function of the worker's models.

        Raises:
            ApiError: The queue is full, or the client disconnected, in which case the job is cancelled.
        """
        self.check_capacity()
        self._in_flight_count += 1
        job_task = asyncio.create_task(self._workers.run(job))
        disconnect_task = asyncio.create_task(_wait_for_disconnect(request))
        try:
            await asyncio.wait((job_task, disconnect_task), return_when=asyncio.FIRST_COMPLETED)
            if not job_task.done():
                raise ApiError(ErrorCode.CLIENT_DISCONNECTED, "the client disconnected before the response")
            return job_task.result()
        finally:
            job_task.cancel()
            disconnect_task.cancel()
            self._in_flight_count -= 1


async def _wait_for_disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
