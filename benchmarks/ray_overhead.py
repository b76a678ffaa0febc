"""Compare the CPU time of `cluster` on a local Ray with that of `read`, on the same files. Linux only.

python -m benchmarks.ray_overhead [--image FILE] [--files N]

Both run in the network namespace of the Ray tests, which needs `unshare` and `ip`.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measuring import COMMAND, format_section

_ROOT = Path(__file__).parents[1]
_ISOLATION_WRAPPER = _ROOT / "tests/batch/isolated/run"
_SAMPLING_INTERVAL = 0.2
_SMALL_FILE_COUNT = 8


def measure_command(*arguments: object) -> tuple[float, float]:
    """Run `chequefields`, and return the CPU seconds of all its processes and the elapsed seconds.

    The times are sampled, because Ray does not wait for its workers, so no resource usage includes them.
    """
    cpu_seconds: dict[psutil.Process, float] = {}
    start_time = time.perf_counter()
    with subprocess.Popen([_ISOLATION_WRAPPER, *COMMAND, *map(str, arguments)]) as launcher:
        root = psutil.Process(launcher.pid)
        while launcher.poll() is None:
            for process in root.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    times = process.cpu_times()
                    cpu_seconds[process] = times.user + times.system
            time.sleep(_SAMPLING_INTERVAL)
    if launcher.returncode:
        raise RuntimeError(f"chequefields {arguments[0]} exited with status {launcher.returncode}")
    return sum(cpu_seconds.values()), time.perf_counter() - start_time


def measure_batch(command: str, image: Path, file_count: int) -> tuple[float, float]:
    """Return `measure_command` for a batch of `file_count` copies of `image`."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        (directory := Path(temporary_directory, "in")).mkdir()
        original = shutil.copy(image, directory / f"0{image.suffix}")
        for index in range(1, file_count):
            (directory / f"{index}{image.suffix}").hardlink_to(original)
        options = ["--address", "local"] if command == "cluster" else ["--format", "jsonl"]
        return measure_command(command, directory, "--output", directory.with_name("out"), *options)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.ray_overhead", description=__doc__)
    parser.add_argument(
        "--image", type=Path, default=_ROOT / "examples/cheque.jpg", help="the file to repeat"
    )
    parser.add_argument("--files", type=int, default=1000, help="the files that the larger batch adds")
    arguments = parser.parse_args()
    file_counts = _SMALL_FILE_COUNT, _SMALL_FILE_COUNT + arguments.files
    rows = []
    for command in ("read", "cluster"):
        small, large = (np.array(measure_batch(command, arguments.image, count)) for count in file_counts)
        per_file = (large - small) / arguments.files
        start_up = small - _SMALL_FILE_COUNT * per_file
        rows.append([f"`{command}`", *(f"{value:.1f}" for value in (*start_up, *1000 * per_file))])
    note = (
        f"A line through batches of {file_counts[0]} and {file_counts[1]} files,"
        f" on {os.process_cpu_count()} cores with a load average of {os.getloadavg()[1]:.1f}."
    )
    headings = (
        "command",
        "start-up, CPU s",
        "start-up, elapsed s",
        "each file, CPU ms",
        "each file, elapsed ms",
    )
    print(format_section("Ray's overhead", note, headings, rows))


if __name__ == "__main__":
    main()
