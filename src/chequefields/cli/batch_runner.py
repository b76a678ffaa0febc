"""The steps that the commands that process files have in common."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import typer

from chequefields.batch.inputs import STDIN, InputList
from chequefields.batch.jobs import Job, PagesJob
from chequefields.batch.locking import OutputError
from chequefields.batch.outputs import Output
from chequefields.batch.runner import Executor, run_batch
from chequefields.batch.scheduler import PageScheduler
from chequefields.batch.summary import Summary, format_count
from chequefields.checks import DuplicateTracker
from chequefields.cli.console import exit_with_usage_error, log_message, require_extra, track_progress
from chequefields.cli.option_groups import ModelOptions, ValidationOptions
from chequefields.errors import InputError
from chequefields.pages import Limits
from chequefields.register import BatchRecorder
from chequefields.system import get_cpu_count


@contextmanager
def list_inputs(paths: Sequence[str], limits: Limits) -> Iterator[InputList]:
    """Yield the input files that the command's arguments name."""
    with closing(InputList(limits)) as inputs:
        for path in paths:
            inputs.add_path(path)
        if inputs.skipped_count:
            log_message(f"skipping {format_count(inputs.skipped_count, 'hidden or unrelated file')}")
        yield inputs


def load_models[Result](job: Job[Result]) -> None:
    """Load the job's models now, so that a bad `--model` is one usage error and not one for each file."""
    try:
        with require_extra("train"):
            job.load_models()
    except InputError as error:
        exit_with_usage_error(str(error))


def execute_locally[Result](
    job: Job[Result], inputs: InputList, worker_count: int | None, timeout: float | None, to_stdout: bool
) -> Iterator[Iterable[Result]]:
    """Yield each input's results from worker processes, with a progress bar; see `track_progress`."""
    with closing(PageScheduler(job, worker_count or get_cpu_count(), timeout)) as scheduler:
        yield from track_progress(scheduler.map(inputs), len(inputs), to_stdout)


def write_results(
    model_options: ModelOptions,
    validation_options: ValidationOptions | None,
    inputs: InputList,
    output: Output,
    executor: Executor,
    resume: bool,
    overwrite: bool,
    register: Path | None = None,
) -> None:
    """Run `read` or, without `validation_options`, `locate` on `inputs`, and exit with the run's status."""
    if resume and overwrite:
        exit_with_usage_error("--resume and --overwrite exclude each other")
    try:
        with output.lock():
            if resume and output.exists() and STDIN in inputs:
                raise OutputError("--resume cannot tell whether standard input is what the first run read")
            if output.exists() and not (resume or overwrite):
                raise OutputError(
                    "the output exists already: pass --resume to continue it, or --overwrite to replace it"
                )
            summary = _run_job(model_options, validation_options, inputs, output, executor, resume, register)
    except (OutputError, InputError) as error:
        exit_with_usage_error(str(error))
    except BrokenPipeError:
        raise  # The reader of standard output has closed it; Typer exits quietly.
    except OSError as error:
        log_message(f"error: stopped early: {error}. Once that is fixed, --resume continues an --output.")
        raise typer.Exit(1) from None
    raise typer.Exit(1 if summary.error_count else 0)


def _run_job(
    model_options: ModelOptions,
    validation_options: ValidationOptions | None,
    inputs: InputList,
    output: Output,
    executor: Executor,
    resume: bool,
    register: Path | None,
) -> Summary:
    first_page = output.read_first_page() if resume and output.exists() else None
    models, params, issued = model_options.create_models(), None, None
    if validation_options:
        models = model_options.create_models(validation_options.rules)
        params = validation_options.create_params(first_page, has_register=register is not None)
        issued = validation_options.load_issued_cheques()
        if first_page and first_page.on and not validation_options.on:
            log_message(f"checking cheques as presented on {first_page.on}, the first run's date")
    job = PagesJob(models, params, output.is_resumable, password=model_options.password)
    load_models(job)
    duplicates = (
        BatchRecorder(register, models.rules, payee=params.payees, holder=params.holders)
        if register and params
        else DuplicateTracker()
    )
    with closing(duplicates):
        summary = run_batch(job, inputs, output, executor, duplicates, issued, resume)
    log_message(str(summary))
    if issued and (missing_cheques := issued.describe_missing()):
        log_message(missing_cheques)
    return summary
