"""The study's results as data, tables and a plot."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from matplotlib.figure import Figure

from chequefields.baseline.training_config import TrainingConfig
from chequefields.errors import InputError
from chequefields.evaluation.confidence_intervals import Estimate
from chequefields.evaluation.detection_metrics import BoxScore
from chequefields.evaluation.report import BoxScores
from chequefields.evaluation.tables import format_table
from chequefields.fields.specs import SIX_FIELDS


@dataclass(frozen=True)
class Run:
    """One trained or reference model. The attribute names are keys of `results.json`."""

    arm: str
    scores: Mapping[str, BoxScores]
    """By test set."""
    seed: int | None = None
    steps: int | None = None
    val_iou: float | None = None


Arms = Mapping[str, Sequence[Run]]


def write_report(runs: Sequence[Run], config: TrainingConfig, directory: Path) -> str:
    """Write `results.json`, `.md` and `.png`, and return the tables of the test sets that every run has."""
    arms = defaultdict(list)
    for run in runs:
        arms[run.arm].append(run)
    tests = [test for test in runs[0].scores if all("six" in run.scores.get(test, ()) for run in runs)]
    text = "\n\n".join(part for test in tests for part in _format_section(arms, test)) + "\n"
    partial = directory / "results.partial"
    partial.write_text(json.dumps({"recipe": asdict(config), "runs": list(map(asdict, runs))}) + "\n")
    partial.replace(directory / "results.json")
    (directory / "results.md").write_text(text, encoding="utf-8")
    _plot_arms(arms, tests).savefig(directory / "results.png", dpi=120)
    return text


def load_runs(config: TrainingConfig, directory: Path) -> list[Run]:
    """Return the runs in the directory's `results.json`, if it exists."""

    path = directory / "results.json"
    if not path.exists():
        return []
    report = json.loads(path.read_bytes())
    if report["recipe"] != asdict(config):
        raise InputError(f"{path} holds runs with other settings")
    return list(map(_parse_run, report["runs"]))


def _parse_run(record: dict[str, Any]) -> Run:
    def parse_score(score: dict[str, Any]) -> BoxScore:
        iou, acc50, acc75 = (Estimate(**score[key]) for key in ("iou", "acc50", "acc75"))
        return BoxScore(score["boxes"], iou, acc50, acc75, score["mae"] and Estimate(**score["mae"]))

    scores = {
        test: {row: parse_score(score) for row, score in rows.items()}
        for test, rows in record["scores"].items()
    }
    return Run(record["arm"], scores, record["seed"], record["steps"], record["val_iou"])


def _format_section(arms: Arms, test: str) -> Iterator[str]:
    best = {arm: max(runs, key=lambda run: run.val_iou or 0) for arm, runs in arms.items()}
    yield f"## {test}"
    yield "Mean ± standard deviation over the seeds. The best seed is the best on val."
    header = ("model", "steps", "seeds", "mIoU", "mAcc@0.5", "MAE", "best seed", "its mIoU")
    yield format_table(header, [_format_summary(runs, best[arm], test) for arm, runs in arms.items()])
    yield "IoU and Acc@0.5 by field, for the best seed."
    rows = [
        (arm, *(_format_field_cell(run.scores[test], name) for name in SIX_FIELDS))
        for arm, run in best.items()
    ]
    yield format_table(("model", *SIX_FIELDS), rows)


def _format_summary(runs: Sequence[Run], best: Run, test: str) -> list[str]:
    six = [run.scores[test]["six"] for run in runs]
    is_trained = best.seed is not None
    return [
        best.arm,
        str(best.steps or "-"),
        str(len(runs)) if is_trained else "-",
        _format_mean_and_deviation([score.iou.value for score in six], ".3f"),
        _format_mean_and_deviation([score.acc50.value for score in six], ".1%"),
        _format_mean_and_deviation([score.mae.value for score in six if score.mae], ".4f"),
        *([str(best.seed), f"{best.scores[test]['six'].iou.value:.3f}"] if is_trained else ["-", "-"]),
    ]


def _format_mean_and_deviation(values: Sequence[float], number_format: str) -> str:
    if len(values) > 1:
        return f"{fmean(values):{number_format}} ± {stdev(values):{number_format}}"
    return f"{values[0]:{number_format}}" if values else "-"


def _format_field_cell(scores: BoxScores, name: str) -> str:
    return f"{scores[name].iou.value:.3f} / {scores[name].acc50.value:.0%}" if name in scores else "-"


def _plot_arms(arms: Arms, tests: Sequence[str]) -> Figure:
    figure = Figure(figsize=(2 + 3.5 * len(tests), 1.2 + 0.4 * len(arms)), layout="constrained")
    for axes, test in zip(figure.subplots(1, len(tests), sharey=True, squeeze=False)[0], tests, strict=True):
        for arm, runs in arms.items():
            ious = [run.scores[test]["six"].iou.value for run in runs]
            axes.barh(arm, fmean(ious), color="#bbbbbb" if runs[0].seed is None else "#56b4e9")
            axes.plot(ious, [arm] * len(ious), "k.")
        axes.set(title=test, xlim=(0, 1), xlabel="mIoU (a dot for each seed)", ylim=(len(arms) - 0.5, -0.5))
    return figure
