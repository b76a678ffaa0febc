"""The `cluster` command."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from typing import Annotated

import typer

from chequefields.batch.inputs import InputList, require_nonempty
from chequefields.batch.jobs import PagesJob
from chequefields.cli import options
from chequefields.cli.batch_runner import write_results
from chequefields.cli.console import exit_with_usage_error, require_extra, track_progress
from chequefields.cli.option_groups import ModelOptions, ValidationOptions, expand_option_groups
from chequefields.export.rows import LOCATE_COLUMNS, READ_COLUMNS
from chequefields.results import Page


@expand_option_groups
def cluster(
    source_uri: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A directory that every node can reach, or an s3:// or gs:// URI."
        ),
    ],
    *,
    output_uri: Annotated[
        str, typer.Option("--output", "-o", help="A directory or URI for the Parquet files.")
    ],
    locate_only: Annotated[
        bool, typer.Option("--locate-only", help="Run `locate` instead of `read`.")
    ] = False,
    address: Annotated[
        str | None,
        typer.Option(help="The Ray cluster's address; by default this machine's cluster, else a local Ray."),
    ] = None,
    actor_count: Annotated[
        int | None,
        typer.Option("--actors", min=1, help="Ray actors; by default one for each core of the cluster."),
    ] = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    validation_options: ValidationOptions,
    model_options: ModelOptions,
) -> None:
    """Run `read` on Ray, from local or object storage to Parquet."""
    with require_extra("ray"), ExitStack() as stack:
        from chequefields.batch.object_storage import StorageDirectory
        from chequefields.batch.parquet_output import ParquetOutput
        from chequefields.batch.ray_executor import execute_on_ray

        try:
            source, destination = StorageDirectory.from_uri(source_uri), StorageDirectory.from_uri(output_uri)
        except ValueError as error:
            exit_with_usage_error(str(error))

        def execute(job: PagesJob, inputs: InputList) -> Iterable[list[Page]]:
            results = execute_on_ray(job, inputs, source, address, actor_count, model_options.timeout)
            return track_progress(stack.enter_context(closing(results)), len(inputs), to_stdout=False)

        inputs = stack.enter_context(closing(InputList(model_options.limits)))
        inputs.add(require_nonempty(source.iter_inputs(), source.uri))
        output = ParquetOutput(destination, LOCATE_COLUMNS if locate_only else READ_COLUMNS)
        validation = None if locate_only else validation_options
        write_results(model_options, validation, inputs, output, execute, resume, overwrite)
