"""The `fonts`, `synth` and `train` commands."""

import logging
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from chequefields.cli import labels
from chequefields.cli.console import exit_with_usage_error, log_message, require_extra, track_progress


class Capture(StrEnum):
    """The values of `synthesis.Capture`, because Typer takes no list of literals."""

    leaf = "leaf"
    scan = "scan"
    clearing = "clearing"
    page = "page"
    photo = "photo"


Architecture = Literal["convolutional", "small", "medium", "large"]
OutputDirectory = Annotated[
    Path, typer.Argument(file_okay=False, metavar="DIRECTORY", help="The output directory.")
]
Fonts = Annotated[Path | None, typer.Option(exists=True, help="A directory filled by `chequefields fonts`.")]
Handwriting = Annotated[Path | None, typer.Option(exists=True, help="A directory of handwriting datasets.")]
Seed = Annotated[int, typer.Option(min=0, help="The random seed.")]


def fonts(directory: OutputDirectory) -> None:
    """Download the generator's openly licensed fonts. Needs npm."""
    from chequefields.synthesis.rendering.fonts import fetch_fonts

    fetch_fonts(directory)


def synth(
    directory: OutputDirectory,
    count: Annotated[int, typer.Option(min=1, help="The number of images.")] = 10,
    seed: Seed = 0,
    capture: Annotated[
        list[Capture] | None, typer.Option(help="The image type; repeatable. Default: a mixture.")
    ] = None,
    no_cheque: Annotated[
        float, typer.Option(min=0, max=1, help="The fraction of images of other documents.")
    ] = 0,
    fonts: Fonts = None,
    handwriting: Handwriting = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Use the fonts and writers that training excludes.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Worker processes. Default: one for each core.")
    ] = None,
) -> None:
    """Generate labelled images of synthetic cheques. Run it again to resume."""
    from chequefields.synthesis.dataset import GenerationConfig, generate_dataset

    config = GenerationConfig(
        seed, no_cheque=no_cheque, fonts=fonts, handwriting=handwriting, held_out=held_out
    )
    if capture:
        config = replace(config, captures=tuple(item.value for item in capture))
    for _ in track_progress(generate_dataset(directory, count, config, workers), count, to_stdout=False):
        pass


def train(
    directory: OutputDirectory,
    part: Annotated[
        Literal["locator", "reader", "inspector"], typer.Option(help="The component to train.")
    ] = "locator",
    labels_path: Annotated[
        Path | None, typer.Option("--labels", exists=True, help="A labelled dataset.")
    ] = None,
    start: Annotated[
        Path | None, typer.Option(exists=True, help="The model to fine-tune. Default: the bundled one.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from random weights.")] = False,
    work: Annotated[
        Path | None, typer.Option(help="For checkpoints and logs. Default: DIRECTORY.work.")
    ] = None,
    fonts: Fonts = None,
    handwriting: Handwriting = None,
    steps: Annotated[int | None, typer.Option(min=1, help="The number of optimizer steps.")] = None,
    time_limit: Annotated[
        float | None, typer.Option(min=1, help="Compress the schedule into this many seconds.")
    ] = None,
    rate: Annotated[float | None, typer.Option(min=0, help="The peak learning rate.")] = None,
    pictures: Annotated[int | None, typer.Option(min=50, help="The number of images to generate.")] = None,
    real_share: Annotated[
        float | None, typer.Option(min=0, max=1, help="The fraction of cheques drawn from --labels.")
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Reader: packed rows in each step. Inspector: images.")
    ] = None,
    architecture: Annotated[
        Architecture | None, typer.Option(help="Reader, from scratch: the network.")
    ] = None,
    teacher: Annotated[
        Architecture | None, typer.Option(help="Reader, from scratch: a network to distill from.")
    ] = None,
    compiled: Annotated[
        bool, typer.Option("--compile", help="Reader: use torch.compile and a CUDA graph.")
    ] = False,
    seed: Seed = 0,
    images: labels.Images = None,
    classes: labels.Classes = None,
    skip_faulty: labels.SkipFaulty = False,
) -> None:
    """Fine-tune a component on your labels, or train it from scratch. Run it again to resume."""
    if from_scratch and start:
        exit_with_usage_error("--from-scratch and --start exclude each other")
    if not (from_scratch or labels_path or start):
        exit_with_usage_error(
            "give --labels to fine-tune on, --start to train a model further, or --from-scratch"
        )
    if (architecture or teacher) and not from_scratch:
        exit_with_usage_error("--architecture and --teacher need --from-scratch")
    if (architecture or teacher or compiled) and part != "reader":
        exit_with_usage_error("--architecture, --teacher and --compile need --part reader")
    if batch_size and part == "locator":
        exit_with_usage_error("--batch-size needs --part reader or --part inspector")
    with require_extra("train"):
        from chequefields.datasets.splits import assert_no_duplicates
        from chequefields.inference.model_config import BUNDLED_DIRECTORY
        from chequefields.training.config import FINE_TUNING, FROM_SCRATCH
        from chequefields.training.pipeline import TrainingData, train_component

    samples = labels.load_labels(labels_path, None, images, classes, skip_faulty) if labels_path else []
    assert_no_duplicates(samples)
    training_samples = [sample for sample in samples if sample.split in (None, "train")]
    if labels_path and not any(sample.cheques for sample in training_samples):
        exit_with_usage_error(
            f"{labels_path} has no cheque to train on: only the `train` split, or no split, is used"
        )
    data = TrainingData(
        fonts, handwriting, training_samples, [sample for sample in samples if sample.split == "val"]
    )
    config = (FROM_SCRATCH if from_scratch else FINE_TUNING)[part]
    config = _override_fields(
        config,
        schedule=_override_fields(
            config.schedule, steps=steps, learning_rate=rate, time_limit_seconds=time_limit
        ),
        image_count=pictures,
        real_share=real_share,
        seed=seed,
        batch_size=batch_size,
        architecture=architecture,
        teacher=teacher,
        compiled=compiled,
    )
    work = work or directory.resolve().with_name(directory.resolve().name + ".work")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("chequefields.training").setLevel(logging.INFO)
    train_component(config, data, None if from_scratch else start or BUNDLED_DIRECTORY, directory, work)
    log_message(f"Use it with --model {directory}. {work} can be deleted.")


def _override_fields(instance: Any, **values: object) -> Any:
    """Return a copy of the dataclass `instance` with those `values` that are not None."""
    return replace(instance, **{name: value for name, value in values.items() if value is not None})
