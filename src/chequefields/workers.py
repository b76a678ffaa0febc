"""Crash isolation: a worker process that runs one task at a time under a timeout.

The standard pools do not fit: one crash breaks a `ProcessPoolExecutor` and hangs a `Pool`, and neither can
stop a running task. `batch.scheduler` schedules workers for the commands, and `AsyncWorkerPool` for the
service.
"""

import asyncio
import atexit
import faulthandler
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, Any, Literal, Self

import cv2

from chequefields.errors import InputError
from chequefields.system import configure_worker_process

if TYPE_CHECKING:
    from multiprocessing.context import ForkContext, SpawnContext

WorkerErrorCode = Literal["timeout", "worker_crashed", "internal_error"]

_MAX_POLL_INTERVAL = 0.25
"""Seconds. Bounds how late a deadline that another thread has shortened is noticed."""
_CANCELLATION_GRACE_PERIOD = 1.0
"""Seconds that a cancelled task may still run. Restarting its worker would cost about as long."""


class WorkerError(Exception):
    """A task timed out, crashed its worker or raised an unexpected exception. It never quotes the cheque."""

    def __init__(self, message: str, code: WorkerErrorCode = "internal_error") -> None:
        super().__init__(message)
        self.code: WorkerErrorCode = code


def create_timeout_error(timeout: float) -> WorkerError:
    """Return the error for a file that exceeded `timeout` seconds."""
    return WorkerError(f"the file took too long: the timeout is {timeout:g} seconds", "timeout")


class Worker[State]:
    """A process that holds `state` and calls each task with it. It restarts after a crash or a timeout.

    Args:
        state: Copied to each new process.
        initialize: Called with `state` in each new process, outside any timeout, to load models.
        allow_fork: Fork where that is safe, which saves importing and loading again. The state must own
            no threads.
    """

    def __init__(
        self, state: State, initialize: Callable[[State], object] | None = None, allow_fork: bool = False
    ) -> None:
        self._arguments = state, initialize
        self._allow_fork = allow_fork
        self._is_initialized = False
        self._timeout = math.inf
        self._cancellation_deadline = math.inf
        self._start_process()

    @property
    def is_alive(self) -> bool:
        """Whether the next task goes to the same process as the last."""
        return not self.connection.closed and self._process.is_alive()

    @property
    def elapsed_time(self) -> float:
        """Seconds since the current task started, excluding the process's initialization."""
        return time.monotonic() - self._task_start_time if self._is_initialized else 0.0

    @property
    def remaining_time(self) -> float:
        """Seconds until the current task is stopped."""
        return min(self._timeout - self.elapsed_time, self._cancellation_deadline - time.monotonic())

    def submit(self, task: Callable[[State], object], timeout: float) -> None:
        """Start `task`, which must be picklable. Call `receive` before submitting another."""
        if not self.is_alive:
            self.close()
            self._start_process()
        self._timeout = timeout
        with suppress(OSError):  # `receive` reports the crash.
            self.connection.send(task)
        self._task_start_time = time.monotonic()

    def poll(self) -> bool:
        """Return whether `receive` would return without blocking."""
        if not self._is_initialized and self.connection.poll():
            with suppress(EOFError, OSError):
                self.connection.recv()
            self._is_initialized = True
            self._task_start_time = time.monotonic()
        return (self._is_initialized and self.connection.poll()) or self.remaining_time <= 0

    def receive(self) -> Any:
        """Wait for the current task and return its result.

        Raises:
            InputError: The task raised it.
            WorkerError: The task timed out, crashed or raised any other exception.
        """
        wait_for_workers([self])
        if not (self._is_initialized and self.connection.poll()):
            self.close()
            raise create_timeout_error(self._timeout)
        try:
            result = self.connection.recv()
        except EOFError, OSError:
            self.close()
            message = "the worker died on this file: it crashed or ran out of memory"
            raise WorkerError(message, "worker_crashed") from None
        if isinstance(result, InputError | WorkerError):
            raise result
        return result

    def set_cancellation_delay(self, delay: float) -> None:
        """Stop any task `delay` seconds from now; `math.inf` withdraws that. Callable from any thread."""
        self._cancellation_deadline = time.monotonic() + delay

    def close(self) -> None:
        """Kill the process."""
        atexit.unregister(self.close)
        self._process.kill()
        self._process.join()
        self.connection.close()

    def _start_process(self) -> None:
        context: SpawnContext | ForkContext = multiprocessing.get_context("spawn")
        if self._allow_fork and _is_fork_safe():
            cv2.setNumThreads(1)  # Stops OpenCV's thread pool, which the child would wait for.
            context = multiprocessing.get_context("fork")
        self.connection, child_connection = context.Pipe()
        self._process = context.Process(
            target=_serve_tasks, args=(child_connection, *self._arguments), daemon=True
        )
        self._process.start()
        child_connection.close()
        self._is_initialized = False
        self._task_start_time = time.monotonic()
        # multiprocessing's own exit handler sends SIGTERM, which the worker ignores.
        atexit.register(self.close)


def wait_for_workers[State](workers: Collection[Worker[State]]) -> list[Worker[State]]:
    """Block until at least one of the busy `workers` has finished or timed out, and return those."""
    while not (finished := [worker for worker in workers if worker.poll()]):
        timeout = min(_MAX_POLL_INTERVAL, *(worker.remaining_time for worker in workers))
        wait([worker.connection for worker in workers], max(0.0, timeout))
    return finished


class AsyncWorkerPool[State]:
    """Workers for asyncio, first come first served. `async with` starts and stops the processes.

    Args:
        state: What each task is called with, such as a `ChequeFields`.
        worker_count: The number of processes.
        timeout: Seconds allowed for each task, excluding its time in the queue.
        initialize: See `Worker`. Entering the pool waits for it in every process, and raises its error.
    """

    def __init__(
        self, state: State, worker_count: int, timeout: float, initialize: Callable[[State], object]
    ) -> None:
        self._state = state
        self._worker_count = worker_count
        self._timeout = timeout
        self._initialize = initialize
        self._workers: list[Worker[State]] = []
        self._idle_workers: asyncio.Queue[Worker[State]] = asyncio.Queue()
        self._threads = ThreadPoolExecutor(worker_count)

    async def __aenter__(self) -> Self:
        for _ in range(self._worker_count):
            self._workers.append(Worker(self._state, self._initialize))
            self._idle_workers.put_nowait(self._workers[-1])
        try:
            await asyncio.gather(*(self.run(self._initialize) for _ in self._workers))
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception_info: object) -> None:
        for worker in self._workers:
            worker.set_cancellation_delay(0)
        await asyncio.to_thread(self._threads.shutdown)
        for worker in self._workers:
            worker.close()

    async def run[Result](self, task: Callable[[State], Result]) -> Result:
        """Run `task` in the next idle worker. Raises as `Worker.receive` does.

        Cancelling the call drops a queued task, and stops a running one within about a second.
        """
        worker = await self._idle_workers.get()
        worker.set_cancellation_delay(math.inf)

        def run_in_thread() -> Result:
            worker.submit(task, self._timeout)
            result: Result = worker.receive()
            return result

        def release_worker(future: asyncio.Future[Result]) -> None:
            future.exception()  # Marks it as retrieved, in case the caller was cancelled.
            self._idle_workers.put_nowait(worker)

        future = asyncio.get_running_loop().run_in_executor(self._threads, run_in_thread)
        future.add_done_callback(release_worker)
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError:
            if not future.done():
                worker.set_cancellation_delay(_CANCELLATION_GRACE_PERIOD)
            raise
        return future.result()


def _is_fork_safe() -> bool:
    """Return whether no other thread could hold a lock. torch and Ray have native threads of their own."""
    has_threads = threading.active_count() > 1 or "torch" in sys.modules or "ray" in sys.modules
    return sys.platform == "linux" and not has_threads


def _serve_tasks[State](
    connection: Connection, state: State, initialize: Callable[[State], object] | None
) -> None:
    """The worker's main loop. It ignores signals to the process group, so that accepted work can finish."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    configure_worker_process()
    faulthandler.disable()  # The parent reports a crash.
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore")  # Pillow warns of damage that the result reports anyway.
    if initialize:
        _run_task(initialize, state)  # If it fails, so does each task, with the same error.
    with suppress(EOFError, OSError):  # The parent has exited.
        connection.send(None)
        while True:
            connection.send(_run_task(connection.recv(), state))


def _run_task[State](task: Callable[[State], object], state: State) -> object:
    """Return the task's result, or the exception for `Worker.receive` to raise."""
    try:
        return task(state)
    except InputError as error:
        return error
    except MemoryError:
        return WorkerError("the worker ran out of memory on this file", "worker_crashed")
    except Exception as error:
        # The message might quote the cheque, so only the type and the function are passed on.
        function_name = traceback.extract_tb(error.__traceback__)[-1].name
        return WorkerError(f"unexpected {type(error).__name__} in {function_name}")


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
