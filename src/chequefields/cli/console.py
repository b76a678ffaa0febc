"""Messages and progress on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from chequefields.export.table import escape_unprintable


def log_message(message: str) -> None:
    """Print `message` to standard error, with control characters escaped."""
    print(*map(escape_unprintable, message.split("\n")), sep="\n", file=sys.stderr)


def exit_with_usage_error(message: str) -> NoReturn:
    """Print `message` and exit with status 2."""
    log_message(f"error: {message}")
    raise typer.Exit(2)


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Turn a failed import within the block into a usage error that names the optional `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        exit_with_usage_error(
            f"{error.name} is missing: this needs the '{extra}' extra, so install chequefields[{extra}]"
        )


def track_progress[T](results: Iterable[T], total: int, to_stdout: bool) -> Iterable[T]:
    """Show a progress bar on a terminal, unless the results are printed to it as well (`to_stdout`)."""
    if total < 2 or not sys.stderr.isatty() or (to_stdout and sys.stdout.isatty()):
        return results
    return _iter_with_progress_bar(results, total)


def _iter_with_progress_bar[T](results: Iterable[T], total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=2) as bar:
        yield from bar.track(results, total, description="Files")
