"""The main loop of `locate`, `read` and `cluster`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import batched, chain

from chequefields.batch.inputs import InputList
from chequefields.batch.jobs import PagesJob
from chequefields.batch.locking import OutputError
from chequefields.batch.outputs import Output
from chequefields.batch.resume import check_same_settings, restore_progress
from chequefields.batch.summary import Summary
from chequefields.checks import DuplicateTracker, IssuedCheques
from chequefields.results import Page

Executor = Callable[[PagesJob, InputList], Iterable[Iterable[Page]]]
"""Runs a job on the inputs, and yields the pages of each in input order."""

_PAGES_PER_CHUNK = 16
"""Pages of one file that are written together. Among them, a cheque is counted by its best image."""


def run_batch(
    job: PagesJob,
    inputs: InputList,
    output: Output,
    executor: Executor,
    duplicates: DuplicateTracker,
    issued: IssuedCheques | None = None,
    resume: bool = False,
) -> Summary:
    """Process `inputs` into `output`, which the caller has locked.

    The checks that span files run here, in output order, so that the worker count does not affect them.

    Raises:
        OutputError: The output cannot be resumed, or would be replaced by nothing but errors.
    """
    summary = Summary()

    def restore_entry(pages: list[Page]) -> None:
        for chunk in batched(pages, _PAGES_PER_CHUNK, strict=False):
            summary.add_pages(chunk)
        summary.finish_file()
        for page in pages:
            duplicates.remember(page)
            if issued:
                issued.remember(page)

    def check_pages(pages: Iterable[Page]) -> Iterator[Sequence[Page]]:
        checked_pages = (duplicates.check(issued.check(page) if issued else page) for page in pages)
        for chunk in batched(checked_pages, _PAGES_PER_CHUNK, strict=False):
            summary.add_pages(chunk)
            yield chunk
        summary.finish_file()

    with closing(output):
        discarded_entries = None
        if resume and output.exists() and (first_page := output.read_first_page()):
            check_same_settings(first_page, job)
            discarded_entries = restore_progress(output, inputs, restore_entry)
        files = iter(executor(job, inputs))
        if output.exists() and not resume:
            files = _require_readable_input(files, inputs)
        output.open(discarded_entries)
        for pages in files:
            output.write(check_pages(pages))
        output.finish()
    return summary


def _require_readable_input(files: Iterator[Iterable[Page]], inputs: InputList) -> Iterator[Iterable[Page]]:
    """Return `files` once a page of them has succeeded, so that a mistake does not erase earlier results."""
    if inputs.missing_paths:
        raise OutputError(f"{inputs.missing_paths[0]} does not exist, so the output was not replaced")
    failed_files: list[list[Page]] = []
    for pages in map(iter, files):
        seen_pages: list[Page] = []
        for page in pages:
            seen_pages.append(page)
            if not page.error:
                return chain(failed_files, [chain(seen_pages, pages)], files)
        failed_files.append(seen_pages)
    page = failed_files[0][0]
    raise OutputError(f"no input could be read, so the output was not replaced. {page.source}: {page.error}")
