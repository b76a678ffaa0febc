import asyncio
import operator
import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from chequefields.workers import AsyncWorkerPool, Worker, WorkerError


def run_task(worker, task, timeout=60):
    worker.submit(task, timeout)
    return worker.receive()


def test_worker_reports_each_failure_and_recovers():
    with closing(Worker(7)) as worker:
        for task, timeout, code in [
            (operator.methodcaller("SECRET"), 60, "internal_error"),
            (time.sleep, 0.05, "timeout"),
            (os._exit, 60, "worker_crashed"),
        ]:
            with pytest.raises(WorkerError) as raised:
                run_task(worker, task, timeout)
            assert raised.value.code == code
            assert "SECRET" not in str(raised.value)
        assert run_task(worker, str) == "7"


def test_worker_timeout_excludes_initialization():
    with closing(Worker(1.5, time.sleep)) as worker:
        assert run_task(worker, str, timeout=1) == "1.5"


def test_async_pool_cancellation_stops_running_and_drops_queued_tasks(tmp_path):
    marker = tmp_path / "marker"

    async def cancel_and_reuse():
        async with AsyncWorkerPool(0o600, 1, 600, str) as pool:
            running = asyncio.create_task(pool.run(time.sleep))
            queued = asyncio.create_task(pool.run(partial(Path.touch, marker)))
            await asyncio.sleep(0.1)
            running.cancel()
            queued.cancel()
            return await asyncio.wait_for(pool.run(oct), 60)

    assert asyncio.run(cancel_and_reuse()) == "0o600"
    assert not marker.exists()
