"""The `locate` and `read` commands."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from chequefields.batch.outputs import Output, TextOutput, WorkbookOutput
from chequefields.cli import options
from chequefields.cli.batch_runner import execute_locally, list_inputs, write_results
from chequefields.cli.console import exit_with_usage_error
from chequefields.cli.option_groups import ModelOptions, ValidationOptions, expand_option_groups
from chequefields.export.rows import LOCATE_COLUMNS, READ_COLUMNS, Columns
from chequefields.export.text_formats import Csv, JsonLines, Table


class OutputFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"


_FORMATS_BY_SUFFIX = {
    ".txt": OutputFormat.TABLE,
    ".jsonl": OutputFormat.JSONL,
    ".ndjson": OutputFormat.JSONL,
    ".csv": OutputFormat.CSV,
    ".xlsx": OutputFormat.XLSX,
}

FormatOption = Annotated[
    OutputFormat | None,
    typer.Option(
        "--format", help="By default from --output's extension; else table on a terminal, else jsonl."
    ),
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="A .jsonl, .csv, .xlsx or .txt file.")
]


@expand_option_groups
def locate(
    paths: options.Paths,
    *,
    output_format: FormatOption = None,
    output_path: OutputOption = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    worker_count: options.WorkerCount = None,
    model_options: ModelOptions,
) -> None:
    """Detect each cheque and the boxes of its eight fields, without OCR."""
    _run_command(model_options, None, paths, output_format, output_path, resume, overwrite, worker_count)


@expand_option_groups
def read(
    paths: options.Paths,
    *,
    output_format: FormatOption = None,
    output_path: OutputOption = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    worker_count: options.WorkerCount = None,
    register: options.Register = None,
    validation_options: ValidationOptions,
    model_options: ModelOptions,
) -> None:
    """OCR each cheque's fields and check it. Signatures are not verified, and forgery is not detected."""
    _run_command(
        model_options,
        validation_options,
        paths,
        output_format,
        output_path,
        resume,
        overwrite,
        worker_count,
        register,
    )


def _run_command(
    model_options: ModelOptions,
    validation_options: ValidationOptions | None,
    paths: list[str],
    output_format: OutputFormat | None,
    output_path: Path | None,
    resume: bool,
    overwrite: bool,
    worker_count: int | None,
    register: Path | None = None,
) -> None:
    if resume and output_path is None:
        exit_with_usage_error("--resume needs --output")
    if register and output_path and register.resolve() == output_path.resolve():
        exit_with_usage_error("--output is the register itself")
    output = _create_output(
        output_path, output_format, READ_COLUMNS if validation_options else LOCATE_COLUMNS
    )
    executor = partial(
        execute_locally, worker_count=worker_count, timeout=model_options.timeout, to_stdout=not output_path
    )
    with list_inputs(paths, model_options.limits) as inputs:
        write_results(
            model_options, validation_options, inputs, output, executor, resume, overwrite, register
        )


def select_output_format(path: Path | None, output_format: OutputFormat | None) -> OutputFormat:
    """Return `output_format`, or else the format that `path` implies. Exit if they are not usable."""
    if path is None:
        if output_format is OutputFormat.XLSX:
            exit_with_usage_error("--format xlsx needs --output")
        return output_format or (OutputFormat.TABLE if sys.stdout.isatty() else OutputFormat.JSONL)
    return (
        output_format
        or _FORMATS_BY_SUFFIX.get(path.suffix.lower())
        or exit_with_usage_error(f"pass --format, or end --output in one of {', '.join(_FORMATS_BY_SUFFIX)}")
    )


def _create_output(path: Path | None, output_format: OutputFormat | None, columns: Columns) -> Output:
    match select_output_format(path, output_format):
        case OutputFormat.TABLE:
            return TextOutput(path, Table())
        case OutputFormat.JSONL:
            return TextOutput(path, JsonLines())
        case OutputFormat.CSV:
            return TextOutput(path, Csv(columns))
        case OutputFormat.XLSX:
            assert path is not None
            return WorkbookOutput(path, columns)
