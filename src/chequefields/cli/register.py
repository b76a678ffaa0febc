"""The `register` commands."""

import datetime
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from chequefields.batch.summary import format_count
from chequefields.checks import get_today_in_india
from chequefields.cli import options
from chequefields.cli.console import exit_with_usage_error, log_message
from chequefields.cli.inference import FormatOption, OutputFormat, OutputOption, select_output_format
from chequefields.register import Item, ItemFilter, Register
from chequefields.register.export import ExportFormat, iter_export_entries, write_export
from chequefields.register.items import Queue
from chequefields.results import Page
from chequefields.system import create_private_directory, replace_atomically

app = typer.Typer(no_args_is_help=True, help="Export, list or purge the cheques in a register.")

RegisterPath = Annotated[
    Path,
    typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="A register of `read` or `serve`."),
]


def _create_date_option(description: str) -> Any:
    return typer.Option(parser=datetime.date.fromisoformat, metavar="YYYY-MM-DD", help=description)


@app.command("export")
def export_items(
    path: RegisterPath,
    output_format: FormatOption = None,
    output_path: OutputOption = None,
    on: Annotated[datetime.date | None, _create_date_option("Only this presentation date.")] = None,
    verdict: Annotated[
        Queue | None, typer.Option(help="Only this verdict or status. By default all but removed items.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write each cheque's current result, with its corrections applied."""
    with Register(path) as register:
        entries = iter_export_entries(register, ItemFilter(verdict, on))
        _write_entries(entries, path, output_format, output_path, overwrite)


@app.command("due")
def list_due_items(
    path: RegisterPath,
    output_format: FormatOption = None,
    output_path: OutputOption = None,
    on: Annotated[datetime.date | None, _create_date_option("The day; by default today in India.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List the post-dated cheques that are payable by a day, judged for that day."""
    with Register(path) as register:
        entries = register.iter_due_items(on or get_today_in_india())
        _write_entries(entries, path, output_format, output_path, overwrite)


@app.command("labels")
def export_labels(
    path: RegisterPath,
    output_directory: Annotated[Path, typer.Option("--output", "-o", help="A new or empty directory.")],
) -> None:
    """Write the reviewed cheques as a data set for `train` and `evaluate`."""
    from chequefields.register.labels import write_labels

    with Register(path) as register:
        log_message(f"wrote {format_count(write_labels(register, output_directory), 'reviewed cheque')}")


@app.command("purge")
def purge_items(
    path: RegisterPath,
    before: Annotated[datetime.date, _create_date_option("Purge the cheques presented before this day.")],
    images_only: Annotated[
        bool, typer.Option("--images-only", help="Keep the results, and so the duplicate detection.")
    ] = False,
    is_confirmed: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
) -> None:
    """Erase old cheques for good: their images, results and corrections, or only their images."""
    noun = "image" if images_only else "item"
    if not is_confirmed:
        typer.confirm(f"Erase every {noun} presented before {before}?", abort=True, err=True)
    with Register(path) as register:
        log_message(f"erased {format_count(register.purge_items(before, images_only=images_only), noun)}")


def _write_entries(
    entries: Iterable[tuple[Item, Page]],
    register_path: Path,
    output_format: OutputFormat | None,
    output_path: Path | None,
    overwrite: bool,
) -> None:
    export_format = cast(ExportFormat, select_output_format(output_path, output_format))
    if output_path is None:
        write_export(entries, export_format, sys.stdout.buffer)
        return
    if output_path.is_file() and output_path.samefile(register_path):
        exit_with_usage_error("--output is the register itself")
    if output_path.is_file() and not overwrite:
        exit_with_usage_error("the output exists already: pass --overwrite to replace it")
    create_private_directory(output_path.parent)
    with replace_atomically(output_path) as file:
        write_export(entries, export_format, file, output_path.parent)
