"""The `evaluate` and `prior` commands."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chequefields.api import ChequeFields
from chequefields.cli import labels, options
from chequefields.cli.console import exit_with_usage_error, log_message, require_extra, track_progress
from chequefields.errors import InputError
from chequefields.results import Page

if TYPE_CHECKING:
    from chequefields.datasets import Sample


def evaluate(
    source: labels.Labels,
    results: Annotated[
        Path | None,
        typer.Option(exists=True, help="Score stored results, or another model's boxes in any label format."),
    ] = None,
    read: Annotated[bool, typer.Option("--read", help="Run `read`, and score the values too.")] = False,
    prior_labels: Annotated[
        Path | None, typer.Option("--prior", exists=True, help="Fit the prior on these labels' train split.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="KEY", help="Also group by split, bank or another label key.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", file_okay=False, help="A directory for the report and its plots."),
    ] = None,
    worst: Annotated[
        int, typer.Option(min=0, max=300, help="The number of cases in each error gallery.")
    ] = 24,
    overwrite: options.Overwrite = False,
    model: options.Model = None,
    trust_remote_code: options.TrustRemoteCode = False,
    on: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The presentation date, for --read.")
    ] = None,
    splits: labels.Splits = None,
    images: labels.Images = None,
    classes: labels.Classes = None,
    skip_faulty: labels.SkipFaulty = False,
) -> None:
    """Score a model, or its results, against labels. Labels without boxes may be CSV or JSON Lines."""
    from chequefields import datasets, evaluation
    from chequefields.evaluation.report_writer import write_report
    from chequefields.evaluation.tables import format_report

    if results and (model or read):
        exit_with_usage_error("--results cannot be combined with --model or --read")
    if output and output.exists() and any(output.iterdir()) and not overwrite:
        exit_with_usage_error(f"{output} is not empty: pass --overwrite to replace its report")
    all_samples = labels.load_labels(source, None, images, classes, skip_faulty, require_boxes=False)
    samples = datasets.select_splits(all_samples, splits)
    training = [sample for sample in all_samples if sample.split == "train"]
    if prior_labels:
        training = datasets.load(prior_labels, ["train"])
    if results:
        pages = _load_results(results, samples, images, labels.parse_classes(classes))
    else:
        read = read or not any(any(cheque.fields.values()) for sample in samples for cheque in sample.cheques)
        models = ChequeFields(model, trust_remote_code=trust_remote_code)
        with require_extra("train"):
            log_message(f"model: {models.get_version(read)}")
        run = partial(models.read, on=on) if read else models.locate
        pages = list(_run_model(run, sorted({sample.path for sample in samples})))
    comparisons = list(map(evaluation.compare, samples, evaluation.match_pages(samples, pages), strict=True))
    if not any(comparison.has_result for comparison in comparisons):
        raise InputError("none of the labelled images has a result; they are matched by file name")
    report = evaluation.evaluate(comparisons, training, by)
    print(format_report(report))
    if output:
        write_report(report, comparisons, pages, output, worst)


def prior(
    source: labels.Labels,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="A .json file.")],
    bank: Annotated[str | None, typer.Option(help="Use only this bank's images.")] = None,
    overwrite: options.Overwrite = False,
    splits: labels.Splits = None,
    images: labels.Images = None,
    classes: labels.Classes = None,
    skip_faulty: labels.SkipFaulty = False,
) -> None:
    """Save each field's mean box, by default over the train split, as a model for --model."""
    from chequefields.prior import Prior

    if output.suffix != ".json":
        exit_with_usage_error(f"--output must end in .json, got {output}")
    if output.exists() and not overwrite:
        exit_with_usage_error(f"{output} exists already: pass --overwrite to replace it")
    samples = labels.load_labels(source, splits, images, classes, skip_faulty)
    samples = [sample for sample in samples if splits or sample.split in ("train", None)]
    fitted = Prior.fit(sample for sample in samples if bank in (None, sample.bank))
    if not fitted.boxes:
        raise InputError("no field is labelled in the chosen split and bank")
    fitted.save(output)


def _load_results(
    path: Path, samples: list[Sample], images: Path | None, classes: dict[str, str]
) -> list[Page]:
    from chequefields.datasets.formats.predictions import is_results_file, load_pages
    from chequefields.datasets.io import load_detections
    from chequefields.evaluation.matching import convert_detections

    if is_results_file(path):
        return load_pages(path)
    return convert_detections(load_detections(path, images, classes), samples)


def _run_model(run: Callable[[Path], list[Page]], paths: list[Path]) -> Iterator[Page]:
    for path in track_progress(paths, len(paths), to_stdout=False):
        try:
            yield from run(path)
        except InputError as error:  # The report counts it among the images with no output.
            log_message(f"error: {path}: {error}")
