"""The `draw`, `crop` and `redact` commands."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chequefields.batch.image_output import ImageOutput, find_common_directory
from chequefields.batch.jobs import ImagesJob
from chequefields.batch.summary import format_count
from chequefields.cli import options
from chequefields.cli.batch_runner import execute_locally, list_inputs, load_models
from chequefields.cli.console import exit_with_usage_error, log_message
from chequefields.cli.option_groups import ModelOptions, expand_option_groups
from chequefields.errors import InputError
from chequefields.export import crops, redaction
from chequefields.export.images import (
    CropRenderer,
    DrawingRenderer,
    RedactionRenderer,
    RenderedPage,
    Renderer,
    describe_error,
)
from chequefields.export.table import escape_unprintable


class ImageFormat(StrEnum):
    PNG = "png"
    JPG = "jpg"


FormatOption = Annotated[ImageFormat, typer.Option("--format", help="The format of images in a directory.")]
OutputOption = Annotated[
    Path,
    typer.Option("--output", "-o", help="A directory or, for one input, a .png, .jpg, .tif or .pdf file."),
]
DirectoryOption = Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="A directory.")]
MarginOption = Annotated[
    float, typer.Option("--margin", min=0, max=50, help="Millimetres around each field, for overflowing ink.")
]
HideOption = Annotated[
    list[str] | None,
    typer.Option("--hide", help=f"Comma-separated fields to hide; by default {','.join(redaction.HIDDEN)}."),
]


@expand_option_groups
def draw(
    paths: options.Paths,
    *,
    output_path: OutputOption = Path("drawn"),
    image_format: FormatOption = ImageFormat.JPG,
    overwrite: options.Overwrite = False,
    worker_count: options.WorkerCount = None,
    model_options: ModelOptions,
) -> None:
    """Save each page with its fields outlined and labelled."""
    output = ImageOutput(output_path, find_common_directory(paths), overwrite)
    renderer = DrawingRenderer(suffix=_get_suffix(output, image_format))
    _run_command(renderer, paths, output, worker_count, model_options)


@expand_option_groups
def crop(
    paths: options.Paths,
    *,
    output_path: DirectoryOption = Path("crops"),
    margin: MarginOption = crops.MARGIN,
    image_format: FormatOption = ImageFormat.PNG,
    overwrite: options.Overwrite = False,
    worker_count: options.WorkerCount = None,
    model_options: ModelOptions,
) -> None:
    """Save each field as a rectified image at full resolution."""
    output = ImageOutput(output_path, find_common_directory(paths), overwrite)
    if output.is_single_file:
        exit_with_usage_error(f"--output must be a directory, got {output_path}")
    renderer = CropRenderer(margin=margin, suffix=_get_suffix(output, image_format))
    _run_command(renderer, paths, output, worker_count, model_options)


@expand_option_groups
def redact(
    paths: options.Paths,
    *,
    output_path: OutputOption = Path("redacted"),
    hide: HideOption = None,
    margin: MarginOption = redaction.MARGIN,
    image_format: FormatOption = ImageFormat.PNG,
    overwrite: options.Overwrite = False,
    worker_count: options.WorkerCount = None,
    model_options: ModelOptions,
) -> None:
    """Save each cheque as a new image that shows only the fields that are not hidden."""
    hidden_keys = [key.strip() for key in ",".join(hide or redaction.HIDDEN).split(",")]
    try:
        redaction.check_field_names(hidden_keys)
    except ValueError as error:
        exit_with_usage_error(str(error))
    output = ImageOutput(output_path, find_common_directory(paths), overwrite)
    renderer = RedactionRenderer(hide=hidden_keys, margin=margin, suffix=_get_suffix(output, image_format))
    _run_command(renderer, paths, output, worker_count, model_options)


def _get_suffix(output: ImageOutput, image_format: ImageFormat) -> str:
    return output.path.suffix.lower() if output.is_single_file else f".{image_format}"


def _run_command(
    renderer: Renderer,
    paths: list[str],
    output: ImageOutput,
    worker_count: int | None,
    model_options: ModelOptions,
) -> None:
    job = ImagesJob(model_options.create_models(), renderer, password=model_options.password)
    counts: Counter[str] = Counter()
    with list_inputs(paths, model_options.limits) as inputs:
        if output.is_single_file and len(inputs) > 1:
            exit_with_usage_error("for several inputs, --output must be a directory")
        load_models(job)
        for rendered_pages in execute_locally(job, inputs, worker_count, model_options.timeout, True):
            counts += _save_images(renderer, rendered_pages, output)
        totals = f"{format_count(len(inputs), 'file')}, {format_count(counts['images'], 'image')} written"
        log_message(f"{totals}; {format_count(counts['errors'], 'error')}")
    raise typer.Exit(1 if counts["errors"] else 0)


def _save_images(
    renderer: Renderer, rendered_pages: Iterable[RenderedPage], output: ImageOutput
) -> Counter[str]:
    """Save one file's images and print their paths. Returns the counts of "images" and "errors"."""
    counts: Counter[str] = Counter()
    source = ""
    if renderer.all_or_nothing:
        rendered_pages = list(rendered_pages)
        try:
            renderer.check_result(rendered_pages)
        except InputError as error:
            log_message(f"error: {rendered_pages[0].page.source}: {error}; nothing was written")
            return Counter(errors=1)
    try:
        for rendered in rendered_pages:
            source = rendered.page.source
            if rendered.page.error:
                log_message(f"error: {source}: {describe_error(rendered.page)}")
                counts["errors"] += 1
            for file_name, content in rendered.files.items():
                path = output.get_path(source, file_name, counts["images"])
                output.save(path, content)
                print(escape_unprintable(str(path)), flush=True)
                counts["images"] += 1
    except InputError as error:
        log_message(f"error: {source}: {error}")
        counts["errors"] += 1
    if not counts.total():
        log_message(f"{source}: no cheque was found")
    return counts
