"""How a batch's rate grows with cores, and its memory with files. Linux only.

python benchmarks/batch_scaling.py DIRECTORY [--command read]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from chequefields.pages.formats import has_image_suffix


def measure_batch(command: str, images: list[Path], files: int, cores: list[int]) -> tuple[float, float]:
    """Return files per second, start-up included, and the peak megabytes of the largest process."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        (directory := Path(temporary_directory, "in")).mkdir()
        for number, image in enumerate(islice(cycle(images), files)):
            (directory / f"{number:07}{image.suffix}").symlink_to(image.resolve())
        command_line = [
            sys.executable,
            "-m",
            "chequefields",
            command,
            directory,
            "--output",
            f"{temporary_directory}/out.jsonl",
        ]
        start = time.perf_counter()
        process = subprocess.Popen(command_line, preexec_fn=lambda: os.sched_setaffinity(0, cores))
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("the batch did not finish cleanly")
        return files / (time.perf_counter() - start), usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="images, which are repeated as needed")
    parser.add_argument("--command", choices=["locate", "read"], default="locate")
    parser.add_argument("--files", type=int, default=1000, help="the last run has ten times as many")
    arguments = parser.parse_args()
    images = sorted(path for path in arguments.directory.rglob("*") if has_image_suffix(path.name))
    every_core = sorted(os.sched_getaffinity(0))
    runs = [
        (arguments.files, every_core[:1]),
        (arguments.files, every_core),
        (arguments.files * 10, every_core),
    ]
    results = [measure_batch(arguments.command, images, files, cores) for files, cores in runs]
    print(
        "| files | cores | files a second | against one core | peak MB of a process |\n|---|---|---|---|---|"
    )
    for (files, cores), (rate, memory) in zip(runs, results, strict=True):
        print(f"| {files} | {len(cores)} | {rate:.1f} | {rate / results[0][0]:.2f}x | {memory:.0f} |")


if __name__ == "__main__":
    main()
