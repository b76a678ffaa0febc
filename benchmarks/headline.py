"""The latency of one 300 dpi scan: warm beside the peers, and from a cold start."""

import statistics
from collections.abc import Callable, Mapping
from pathlib import Path

import chequefields
from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.measuring import Work, format_section, measure_interleaved, run_command
from chequefields.results import Page


def measure_locate(inputs: Inputs, duration_scale: float) -> str:
    baselines = {
        "decode + YOLO11n at 640 x 320, onnxruntime": peers.build_yolo(inputs.scan),
        "ResNet-50 baseline, PyTorch": peers.build_resnet_baseline(inputs.scan),
    }
    return _measure_with_peers(chequefields.locate, baselines, inputs.scan, duration_scale)


def measure_read(inputs: Inputs, duration_scale: float) -> str:
    baselines = {"RapidOCR, whole page": peers.build_rapidocr(inputs.scan)}
    return _measure_with_peers(chequefields.read, baselines, inputs.scan, duration_scale)


def measure_cold_start(inputs: Inputs, duration_scale: float) -> str:
    repeats = max(1, round(5 * duration_scale))
    rows = []
    for command in ("locate", "read"):
        seconds, megabytes = zip(*(run_command(command, inputs.scan) for _ in range(repeats)), strict=True)
        rows.append(
            (f"`chequefields {command}`", f"{statistics.median(seconds):.2f}", f"{max(megabytes):.0f}")
        )
    note = f"A new process for one scan, from its start to its exit; the median of {repeats}."
    return format_section("Cold start", note, ("command", "seconds", "peak MB"), rows)


def _measure_with_peers(
    function: Callable[[Path], list[Page]], baselines: Mapping[str, Work], scan: Path, duration_scale: float
) -> str:
    (page,) = function(scan)
    if not page.cheques:
        raise SystemExit(f"{scan}: no cheque was found, so the times would be too low")
    name = f"`chequefields.{function.__name__}`"
    medians = measure_interleaved(
        {name: lambda: function(scan), **baselines, "decoding alone": peers.build_decoder(scan)},
        2 * duration_scale,
    )
    note = (
        f"File to result, warm, one call at a time: a {page.width} x {page.height} JPEG"
        f" of {scan.stat().st_size / 1000:.0f} KB."
    )
    rows = [(work, f"{ms:.1f}", f"{ms / medians[name]:.1f}") for work, ms in medians.items()]
    return format_section(f"{name} and its peers", note, ("work", "median ms", "time ratio"), rows)
