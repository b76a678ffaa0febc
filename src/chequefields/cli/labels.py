"""The options shared by the commands that take labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chequefields.cli.console import exit_with_usage_error

if TYPE_CHECKING:
    from chequefields.datasets import Sample

_PANEL = "Labels"

Labels = Annotated[
    Path, typer.Argument(exists=True, help="JSON Lines, COCO, YOLO or VOC labels: the file or its directory.")
]
Splits = Annotated[
    list[str] | None, typer.Option("--split", help="Use only this split; repeatable.", rich_help_panel=_PANEL)
]
Images = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="The directory of the images.", rich_help_panel=_PANEL),
]
Classes = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="NAME=FIELD",
        help="Map a class or column name to a field; repeatable.",
        rich_help_panel=_PANEL,
    ),
]
SkipFaulty = Annotated[
    bool, typer.Option("--skip-faulty", help="Skip images whose labels are invalid.", rich_help_panel=_PANEL)
]


def load_labels(
    path: Path,
    splits: list[str] | None,
    images: Path | None,
    classes: list[str] | None,
    skip_faulty: bool,
    require_boxes: bool = True,
) -> list[Sample]:
    from chequefields.datasets import load

    return load(
        path,
        splits,
        images=images,
        classes=parse_classes(classes),
        skip_faulty=skip_faulty,
        require_boxes=require_boxes,
    )


def parse_classes(classes: list[str] | None) -> dict[str, str]:
    """Convert the values of `--class` to a mapping from external names to field keys."""
    pairs = [text.rpartition("=") for text in classes or ()]
    if not all(name and key for name, _, key in pairs):
        exit_with_usage_error(f"--class must be NAME=FIELD, as in payee=name, got {' '.join(classes or ())}")
    return {name: key for name, _, key in pairs}
