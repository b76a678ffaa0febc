"""Writing a report, its results and its plots to a directory."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from chequefields.evaluation.error_galleries import render_box_errors, render_value_errors
from chequefields.evaluation.matching import Comparison
from chequefields.evaluation.plots import plot_risk_coverage
from chequefields.evaluation.report import Report
from chequefields.results import Page


def write_report(
    report: Report,
    comparisons: Sequence[Comparison],
    pages: Sequence[Page],
    output_directory: Path,
    gallery_size: int,
) -> None:
    """Write the report, replacing every file of an earlier one. A new directory is private to its owner."""
    output_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    (output_directory / "report.json").write_text(json.dumps(asdict(report)) + "\n")
    (output_directory / "results.jsonl").write_text("".join(page.to_json() + "\n" for page in pages))
    with_images = [comparison for comparison in comparisons if comparison.sample.path.is_file()]
    images = {
        "worst-boxes.jpg": render_box_errors(with_images, gallery_size),
        "worst-values.jpg": render_value_errors(with_images, gallery_size) if report.values else None,
        "coverage.png": plot_risk_coverage(report.values) if report.values else None,
    }
    for file_name, image in images.items():
        if image:
            image.save(output_directory / file_name, quality=90)
        else:
            (output_directory / file_name).unlink(missing_ok=True)
