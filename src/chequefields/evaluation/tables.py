"""A report as aligned Markdown tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from chequefields.evaluation.confidence_intervals import Estimate
from chequefields.evaluation.detection_metrics import BoxScore
from chequefields.evaluation.metrics import get_coverage_at_risk
from chequefields.evaluation.recognition_metrics import ValueScore
from chequefields.evaluation.report import Report

_ERROR_RATES = (0.0, 0.005, 0.01, 0.05, 0.2)
_BOX_HEADER = ("boxes", "IoU", "Acc@0.5", "Acc@0.75", "MAE")
_PRIOR_HEADER = ("prior IoU", "prior Acc@0.5", "bank prior IoU")
_VALUE_HEADER = (
    "filled",
    "right",
    "wrong",
    "unsure",
    "invented",
    "guess right",
    "errors among sure",
    "CER",
    "ECE",
)


def format_report(report: Report) -> str:
    return "\n\n".join(_iter_sections(report))


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines)


def _iter_sections(report: Report) -> Iterator[str]:
    yield ", ".join(f"{name}: {count}" for name, count in report.counts.items())
    if report.boxes:
        rows = [
            (name, *_format_box_cells(score), *_format_prior_cells(report, name))
            for name, score in report.boxes.items()
        ]
        yield format_table(("field", *_BOX_HEADER, *_PRIOR_HEADER), rows)
        yield f"Brackets hold 95% intervals. The prior is fitted on {report.prior_fitted_on}."
    if rows := [
        (name, *_format_box_cells(row["six"])) for name, row in report.groups.items() if "six" in row
    ]:
        yield format_table(("six fields of", *_BOX_HEADER), rows)
    if report.values:
        yield _format_value_table("field", report.values)
        rows = [
            (name, *(f"{get_coverage_at_risk(score.curve, rate):.1%}" for rate in _ERROR_RATES))
            for name, score in report.values.items()
        ]
        yield format_table(("coverage at errors of", *(f"{rate:.1%}" for rate in _ERROR_RATES)), rows)
    if report.value_groups:
        yield _format_value_table("all fields of", report.value_groups)


def _format_box_cells(score: BoxScore) -> list[str]:
    iou = f"{score.iou.value:.3f} [{score.iou.low:.3f}, {score.iou.high:.3f}]"
    mae = f"{score.mae.value:.4f}" if score.mae else "-"
    return [str(score.boxes), iou, _format_percentage(score.acc50), _format_percentage(score.acc75), mae]


def _format_prior_cells(report: Report, name: str) -> list[str]:
    prior, per_bank = report.prior[name], report.prior_per_bank[name]
    return [f"{prior.iou.value:.3f}", f"{prior.acc50.value:.1%}", f"{per_bank.iou.value:.3f}"]


def _format_value_table(title: str, scores: Mapping[str, ValueScore]) -> str:
    rows = [(name, *_format_value_cells(score)) for name, score in scores.items()]
    return format_table((title, *_VALUE_HEADER), rows)


def _format_value_cells(score: ValueScore) -> list[str]:
    def format_count(count: int) -> str:
        return f"{count}: {count / score.filled:.1%}" if score.filled else "-"

    return [
        str(score.filled),
        f"{score.right}: {_format_percentage(score.share_right)}",
        format_count(score.wrong),
        format_count(score.unsure),
        str(score.invented),
        format_count(score.best_guess_right),
        _format_percentage(score.error_rate),
        "-" if score.character_error_rate is None else f"{score.character_error_rate:.1%}",
        "-" if score.calibration_error is None else f"{score.calibration_error:.3f}",
    ]


def _format_percentage(estimate: Estimate | None) -> str:
    return f"{estimate.value:.1%} [{100 * estimate.low:.1f}, {100 * estimate.high:.1f}]" if estimate else "-"
