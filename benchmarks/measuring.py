"""Timing, peak memory and table formatting."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from chequefields.evaluation.tables import format_table

Work = Callable[[], object]

COMMAND = (sys.executable, "-m", "chequefields")
_ROUND_COUNT = 3
# A child's peak memory starts at its parent's, so a bare interpreter launches the command.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
sys.exit(status != 0)
"""


def measure_milliseconds(work: Work, seconds: float) -> list[float]:
    """Call `work` for `seconds`, at least once, and return the milliseconds of each call."""
    samples: list[float] = []
    while not samples or sum(samples) < 1000 * seconds:
        start = time.perf_counter()
        work()
        samples.append(1000 * (time.perf_counter() - start))
    return samples


def measure_interleaved(functions: Mapping[str, Work], seconds: float) -> dict[str, float]:
    """Return the warm median milliseconds of each. Rounds are interleaved, since a machine's speed drifts."""
    samples: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(_ROUND_COUNT):
        for name, work in functions.items():
            work()
            samples[name] += measure_milliseconds(work, seconds / _ROUND_COUNT)
    return {name: statistics.median(times) for name, times in samples.items()}


def run_command(*arguments: object) -> tuple[float, float]:
    """Run `chequefields`, and return its seconds and the peak megabytes of its largest process."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *COMMAND, *map(str, arguments)]
    result = subprocess.run(launch, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"chequefields {arguments[0]} failed: {result.stderr.strip()}")
    seconds, megabytes = map(float, result.stdout.split())
    return seconds, megabytes


def format_section(title: str, note: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return f"## {title}\n\n{note}\n\n{format_table(headings, rows)}\n"
