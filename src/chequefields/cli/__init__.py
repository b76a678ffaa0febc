"""The `chequefields` command. Each subcommand imports its slow dependencies only when it runs."""

import io
import sys
from typing import Annotated

import typer

from chequefields.cli import cluster, convert, evaluate, images, inference, register, serve, study, train
from chequefields.cli.console import log_message
from chequefields.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(inference.locate)
app.command()(inference.read)
app.command()(images.draw)
app.command()(images.crop)
app.command()(images.redact)
app.command(context_settings={"auto_envvar_prefix": "CHEQUEFIELDS"})(serve.serve)
app.add_typer(register.app, name="register")
app.command()(cluster.cluster)
app.command()(evaluate.evaluate)
app.command()(evaluate.prior)
app.command()(convert.convert)
app.command()(train.fonts)
app.command()(train.synth)
app.command()(train.train)
app.command()(study.study)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        typer.echo(version("chequefields"))
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Offline OCR for Indian bank cheques: detect, read and check their fields."""


def main() -> None:
    """Run the command line. An `InputError` or `OSError` from any command becomes exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a file name's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="chequefields")
    except (InputError, OSError) as error:
        log_message(f"error: {error}")
        sys.exit(1)
