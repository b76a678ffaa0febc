"""The `study` command."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from chequefields.cli import labels, options
from chequefields.cli.console import exit_with_usage_error, require_extra
from chequefields.detector_loading import load_detector


def study(
    source: labels.Labels,
    output: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="The study's directory.")],
    preset: Annotated[
        Literal["card", "cpu"], typer.Option(help="The input size: card is 512 x 1024, cpu is 128 x 256.")
    ] = "card",
    arms: Annotated[list[str] | None, typer.Option("--arm", help="Run only this arm; repeatable.")] = None,
    seeds: Annotated[
        list[int] | None, typer.Option("--seed", min=0, help="A seed; repeatable. By default 42, 43 and 44.")
    ] = None,
    also: Annotated[Path | None, typer.Option(exists=True, help="Labels of another test set.")] = None,
    height: Annotated[
        int | None, typer.Option(min=32, help="The input height; the width is twice that.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="The epoch count; by default 150.")] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Train without ImageNet weights.")
    ] = False,
    bf16: Annotated[bool, typer.Option("--bf16", help="Train in bfloat16.")] = False,
    compiled: Annotated[bool, typer.Option("--compile", help="Train with torch.compile.")] = False,
    fonts: Annotated[Path | None, typer.Option(help="The font directory, for the procedural arm.")] = None,
    handwriting: Annotated[
        Path | None, typer.Option(help="The handwriting directory, for the procedural arm.")
    ] = None,
    model: options.Model = None,
    images: labels.Images = None,
    classes: labels.Classes = None,
    skip_faulty: labels.SkipFaulty = False,
) -> None:
    """Rerun the published baseline's study beside the bundled detector or --model. Run again to resume."""
    with require_extra("train"):
        import torch

        from chequefields.baseline.study import ARMS, PRESETS, SEEDS, Study
        from chequefields.training.trainer import has_bf16

    if unknown := set(arms or ()) - set(ARMS):
        exit_with_usage_error(f"{min(unknown)} is not an arm; they are {', '.join(ARMS)}")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    config = replace(PRESETS[preset], bf16=bf16 or (preset == "cpu" and has_bf16(device)))
    config = replace(config, height=height, width=2 * height) if height else config
    config = replace(
        config, epochs=epochs or config.epochs, backbone=None if from_scratch else config.backbone
    )
    other_tests = defaultdict(list)
    for sample in labels.load_labels(also, None, None, classes, skip_faulty) if also else ():
        other_tests[f"also: {sample.split or 'all'}"].append(sample)
    samples = labels.load_labels(source, None, images, classes, skip_faulty)
    peer = load_detector(model, None)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("chequefields").setLevel(logging.INFO)
    torch.backends.cudnn.benchmark = True  # Every step has the same shapes.
    runner = Study(samples, output, config, device, fonts, handwriting, compiled)
    print(runner.run(arms or list(ARMS), seeds or SEEDS, other_tests, {f"beside: {peer.version}": peer}))
