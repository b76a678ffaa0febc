"""The `convert` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from chequefields.cli import labels
from chequefields.cli.console import log_message

LabelFormat = Literal["jsonl", "coco", "yolo", "voc", "columns"]


def convert(
    source: labels.Labels,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A new directory for the labels and images.")
    ],
    to: Annotated[LabelFormat, typer.Option(help="The format to write.")] = "jsonl",
    resplit: Annotated[
        bool, typer.Option("--resplit", help="Assign new train, val and test splits, stratified by bank.")
    ] = False,
    leave_out: Annotated[
        str | None, typer.Option(metavar="BANK", help="Make this bank the test split.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of --resplit and --leave-out.")] = 0,
    val: Annotated[float, typer.Option(min=0, max=1, help="The fraction of images for val.")] = 0.1,
    test: Annotated[float, typer.Option(min=0, max=1, help="The fraction of images for test.")] = 0.15,
    splits: labels.Splits = None,
    images: labels.Images = None,
    classes: labels.Classes = None,
    skip_faulty: labels.SkipFaulty = False,
) -> None:
    """Write labels, or the results of `locate` or `read`, in another label format or with new splits."""
    from chequefields.datasets import save
    from chequefields.datasets.splits import leave_bank_out, split_by_bank

    samples = labels.load_labels(source, splits, images, classes, skip_faulty)
    if leave_out:
        samples = leave_bank_out(samples, leave_out, seed, val)
    elif resplit:
        samples = split_by_bank(samples, seed, val, test)
    save(samples, output, to, labels.parse_classes(classes))
    counts = Counter(sample.split or "no split" for sample in samples)
    log_message(
        f"images written to {output}: " + ", ".join(f"{count} in {name}" for name, count in counts.items())
    )
