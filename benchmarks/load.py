"""The service under load, beside a batch of the same file."""

import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.measuring import format_section, run_command
from benchmarks.serving import running_service

CLIENT_COUNT = 8


def measure_throughput(inputs: Inputs, duration_scale: float) -> str:
    count = max(CLIENT_COUNT, round(250 * duration_scale))
    one_worker, _ = _measure_batch(inputs, count // 2, "--workers", "1")
    batch, batch_megabytes = _measure_batch(inputs, count)
    with running_service() as service, ThreadPoolExecutor(CLIENT_COUNT) as clients:

        def send_requests(requests: int) -> Counter[int]:
            return Counter(
                clients.map(lambda _: service.post("read", inputs.scan).status_code, range(requests))
            )

        send_requests(max(CLIENT_COUNT, count // 10))
        before, start = service.measure_megabytes(), time.perf_counter()
        statuses = send_requests(count)
        rate, after = statuses[200] / (time.perf_counter() - start), service.measure_megabytes()
    replies = ", ".join(f"{number} x {status}" for status, number in sorted(statuses.items()))
    rates = {
        "batch, one worker": (one_worker, ""),
        "batch, all cores": (batch, f"{batch_megabytes:.0f} at peak in the largest process"),
        f"service, {CLIENT_COUNT} clients": (
            rate,
            f"{before:.0f} before and {after:.0f} after, in all processes",
        ),
    }
    note = (
        f"`read` of the scan, {count} times, without start-up. The clients share the {os.cpu_count()} cores"
        f" with the service. Replies: {replies}."
    )
    rows = [(mode, f"{rate:.1f}", f"{rate / batch:.0%}", memory) for mode, (rate, memory) in rates.items()]
    return format_section(
        "Batch and service", note, ("mode", "files a second", "of the batch rate", "MB"), rows
    )


def _measure_batch(inputs: Inputs, count: int, *options: str) -> tuple[float, float]:
    """Return files per second and peak megabytes. A short run is subtracted, to exclude start-up."""
    short_count = 2 * (os.cpu_count() or 1)
    start_up, _ = run_command("read", _create_copies(inputs, short_count), *options)
    seconds, megabytes = run_command("read", _create_copies(inputs, short_count + count), *options)
    return count / (seconds - start_up), megabytes


def _create_copies(inputs: Inputs, count: int) -> Path:
    directory = inputs.directory / f"batch-{count}"
    if not directory.exists():
        directory.mkdir()
        original = shutil.copy(inputs.scan, directory / "0.jpg")
        for number in range(1, count):
            (directory / f"{number}.jpg").hardlink_to(original)
    return directory
