"""Deciding which results of an earlier run still stand."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from chequefields.batch.inputs import Input, InputList, compute_fingerprint, starts_with_fingerprint
from chequefields.batch.jobs import PagesJob
from chequefields.batch.locking import OutputError
from chequefields.batch.outputs import Output
from chequefields.errors import InputError
from chequefields.results import Page

_EntryState = Literal["current", "superseded", "incomplete"]
"""An entry describes its file as it is now, an earlier file of that name, or a failed or partial read."""


def check_same_settings(first_page: Page, job: PagesJob) -> None:
    """Raise `OutputError` unless `job` has the settings that the first run recorded in `first_page`."""
    if (first_page.on is None) != (job.params is None):
        raise OutputError(f"cannot resume: the output is from '{'read' if first_page.on else 'locate'}'")
    for name, value in job.settings.items():
        if (earlier_value := getattr(first_page, name)) != value:
            raise OutputError(f"cannot resume with {name} = {value}: the first run had {earlier_value}")


def restore_progress(output: Output, inputs: InputList, restore: Callable[[list[Page]], None]) -> set[int]:
    """Mark the finished `inputs` as done, and return the indices of the output's entries to discard.

    `restore` is called with the pages of each entry that is kept.
    """
    discarded_entries = set()
    unknown_source = None
    for index, (pages, is_complete) in enumerate(output.iter_entries()):
        source = pages[0].source
        if source in inputs:
            unknown_source = None
            state = _get_entry_state(pages, is_complete, inputs)
        elif pages[0].error and Path(source).is_dir():  # It was empty or unreadable, and no longer is.
            state = "incomplete"
        else:
            unknown_source, state = source, "superseded"
        if state == "incomplete":
            discarded_entries.add(index)
            inputs.move_to_front(source)  # Otherwise a copy that was added since would become the original.
        else:
            restore(pages)
        if state == "current":
            inputs.mark_done(source)
    # Earlier files may have been moved away since. If the last one is unknown too, the paths are spelled
    # differently, and every page would be written twice.
    if unknown_source:
        raise OutputError(f"cannot resume: the first run reached {unknown_source}, which is not an input now")
    return discarded_entries


def _get_entry_state(pages: Sequence[Page], is_complete: bool, inputs: InputList) -> _EntryState:
    fingerprint = pages[0].fingerprint
    has_only_errors = all(page.error for page in pages)
    if "://" in pages[0].source:  # In object storage, a change cannot be seen without a download.
        return "incomplete" if fingerprint is None and has_only_errors else "current"
    try:
        content = Input(pages[0].source).read_content(inputs.limits)
    except InputError:  # It is missing or too large, so it would fail again.
        if is_complete:
            return "current"
        return "incomplete" if has_only_errors else "superseded"
    if fingerprint is None:
        return "current" if is_complete and not has_only_errors else "incomplete"
    if fingerprint == compute_fingerprint(content):
        return "current" if is_complete else "incomplete"
    return "incomplete" if has_only_errors or starts_with_fingerprint(content, fingerprint) else "superseded"
