"""Recording one cheque: a new item, or new settings for the item that the same bytes gave before."""

import sqlite3
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from chequefields.checks.base import merge_checks
from chequefields.checks.duplicates import NOT_DUPLICATE
from chequefields.register import tables, updates
from chequefields.register.items import Item
from chequefields.results import Cheque, Json, Page

_READ_USER = "read"
"""The user in the log for a change that was made by reading a file again."""


class Recording(NamedTuple):
    item: Item
    cheque: Cheque
    """The result for the settings of this call."""
    is_new: bool


def record_cheque(connection: sqlite3.Connection, page: Page, index: int, run_settings: Json) -> Recording:
    """Record `page.cheques[index]`, which was judged with `run_settings`, in the caller's transaction."""
    cheque = page.cheques[index]
    checks = tuple(check for check in cheque.checks if check.name != NOT_DUPLICATE.name)
    reading = replace(page, fingerprint=None, cheques=(merge_checks(replace(cheque, checks=()), *checks),))
    row = connection.execute(
        "SELECT id FROM items WHERE file_digest = ? AND page = ? AND cheque_number = ?",
        (page.file_digest, page.page, index + 1),
    ).fetchone()
    if row is None:
        item_id = tables.insert_item(connection, reading, index + 1, run_settings, page.cheque_images[index])
        item = replace(tables.load_item(connection, item_id), result=reading.cheques[0])
        item = updates.index_new_item(connection, item)
        return Recording(item, item.result, is_new=True)
    item = tables.load_item(connection, row[0])
    return _record_again(connection, item, tables.get_page_settings(reading) | run_settings)


def _record_again(connection: sqlite3.Connection, item: Item, settings: Json) -> Recording:
    """Judge an existing item for `settings`, and log those that differ as its new settings."""
    current = item.settings
    settings["batch_checks"] = current["batch_checks"] | settings["batch_checks"]
    changes = {name: value for name, value in settings.items() if value != current[name]}
    is_new_presentation = "on" in changes or "purpose" in changes
    if is_new_presentation and tables.is_presented(item) and item.result.verdict == "pass":
        # The item stays in the deposit of its day, and must not pass into a second one.
        cheque = updates.preview_result(connection, item, changes)
        if settings["purpose"] == "payment":
            reason = f"This image is item {item.id}, which passed for presentation on {item.on}."
            cheque = merge_checks(cheque, NOT_DUPLICATE.unknown(reason))
        return Recording(item, cheque, is_new=False)
    if changes:
        append = partial(tables.append_correction, connection, item, _READ_USER)
        for name, value in changes.items():
            item = append("setting", name, current[name], value)
        if is_new_presentation and item.status != "active":
            item = append("status", "status", item.status, "active")
        item = updates.rejudge_item(connection, item)
    return Recording(item, item.result, is_new=False)
