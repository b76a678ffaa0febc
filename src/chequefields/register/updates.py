"""Keeping stored results and the duplicate index current. Every function runs in the caller's transaction.

Among the items of one cheque, the one with the lowest sequence number is the original. An item gets the next
number when it is recorded, when its MICR line changes and when it is presented again, so it never displaces
an item that passed in the meantime.
"""

import sqlite3
from dataclasses import replace

from chequefields.checks.base import merge_checks
from chequefields.checks.duplicates import DuplicateIndex
from chequefields.register import tables
from chequefields.register.derivation import derive_result
from chequefields.register.items import Item
from chequefields.results import Check, Cheque, Json


def index_new_item(connection: sqlite3.Connection, item: Item) -> Item:
    """Add `not_duplicate` to the result of an item that was just inserted, and store it."""
    sequence = _get_next_sequence(connection)
    if tables.is_presented(item):
        index, occurrence = DuplicateIndex(connection), tables.build_occurrence(item, item.result)
        item = replace(item, result=merge_checks(item.result, index.check(item.result, sequence, occurrence)))
        index.put(sequence, occurrence)
    tables.update_item(connection, item, sequence)
    return item


def rejudge_item(connection: sqlite3.Connection, item: Item) -> Item:
    """Derive and store the result of `item` after a change of its log, and that of its later duplicates."""
    index = DuplicateIndex(connection)
    old_sequence = _get_sequence(connection, item.id)
    old_occurrence = index.get(old_sequence)
    index.remove(old_sequence)
    item = replace(item, revision=item.revision + 1, result=preview_result(connection, item, {}))
    occurrence = tables.build_occurrence(item, item.result) if tables.is_presented(item) else None
    sequence = old_sequence
    if occurrence and (old_occurrence is None or old_occurrence.micr != occurrence.micr):
        sequence = _get_next_sequence(connection)
        item = replace(item, result=_derive(connection, item, sequence, {}))
    if occurrence:
        index.put(sequence, occurrence)
    tables.update_item(connection, item, sequence)
    if old_occurrence and old_occurrence.micr and occurrence != old_occurrence:
        _rejudge_later_items(connection, old_occurrence.micr, old_sequence, item.id)
    return item


def preview_result(connection: sqlite3.Connection, item: Item, changed_settings: Json) -> Cheque:
    """Return the result that `item` would have with `changed_settings`, without storing it."""
    return _derive(connection, item, _get_sequence(connection, item.id), changed_settings)


def _derive(connection: sqlite3.Connection, item: Item, sequence: int, changed_settings: Json) -> Cheque:
    def check_duplicate(cheque: Cheque) -> Check:
        return DuplicateIndex(connection).check(cheque, sequence, tables.build_occurrence(item, cheque))

    return derive_result(item, item.settings | changed_settings, check_duplicate)


def _rejudge_later_items(connection: sqlite3.Connection, micr: str, sequence: int, changed_id: int) -> None:
    rows = connection.execute(
        "SELECT id, sequence FROM items WHERE micr = ? AND sequence > ? AND id != ?",
        (micr, sequence, changed_id),
    )
    for item_id, item_sequence in rows.fetchall():
        item = tables.load_item(connection, item_id)
        result = _derive(connection, item, item_sequence, {})
        if set(result.checks) != set(item.result.checks):
            tables.update_item(
                connection, replace(item, revision=item.revision + 1, result=result), item_sequence
            )


def _get_sequence(connection: sqlite3.Connection, item_id: int) -> int:
    return int(connection.execute("SELECT sequence FROM items WHERE id = ?", (item_id,)).fetchone()[0])


def _get_next_sequence(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT coalesce(max(sequence), 0) + 1 FROM items").fetchone()[0])
