"""`Register`: recording, correcting, listing and purging items."""

import datetime
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Self

from chequefields.checks import Rules
from chequefields.checks.base import get_value
from chequefields.checks.validation import DEFAULT_RULES
from chequefields.errors import InputError
from chequefields.fields.specs import DATE
from chequefields.register import queries, tables, updates
from chequefields.register.changes import get_current_value, parse_change
from chequefields.register.database import Database
from chequefields.register.errors import ConflictError
from chequefields.register.items import Item, ItemSummary, Kind, Queue
from chequefields.register.queries import ItemFilter
from chequefields.register.recording import Recording, record_cheque
from chequefields.results import Page

_ALL_ITEMS = ItemFilter()
_ITEMS_PER_TRANSACTION = 200
"""Bounds how long an export or a purge holds the connection."""


class Register:
    """A register file, created if it is missing. Threads may share an instance, and processes a file.

    Methods raise `StorageError` if the file cannot be used, and `ItemNotFoundError` for an unknown id.

    Args:
        path: The file, or ":memory:" to keep nothing.

    Raises:
        InputError: If the file is not a register, or is from a newer release.
    """

    def __init__(self, path: str | Path) -> None:
        self._database = Database(path)
        self.path = self._database.path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def record_page(
        self,
        page: Page,
        rules: Rules = DEFAULT_RULES,
        payees: Iterable[str] = (),
        holders: Iterable[str] = (),
    ) -> list[Recording]:
        """Record each cheque of `page` that is not an item yet, and check it for duplicates.

        Args:
            page: A result of `read` that has its `file_digest` and `cheque_images`.
            rules: The rules that `page` was judged with.
            payees: The expected payees that it was judged with.
            holders: The expected account holders that it was judged with.
        """
        if not page.cheques:
            return []
        run_settings = {"rules": asdict(rules), "payee": sorted(payees), "holder": sorted(holders)}
        with self._database.begin(write=True) as connection:
            return [
                record_cheque(connection, page, index, run_settings) for index in range(len(page.cheques))
            ]

    def correct_item(
        self, item_id: int, revision: int, user: str, kind: Kind, name: str, value: object
    ) -> Item:
        """Append a correction to the log, and return the item judged again.

        Args:
            item_id: The item.
            revision: The `Item.revision` that `user` saw.
            user: Who makes the change.
            kind: What `name` is: a "field" (`value` is text; "" is blank), an "attribute" or an unknown
                "check" (a bool), a "setting" ("on", "purpose", "payee" or "holder"), or the "status".
            name: The key of the field, or the name of the attribute, check or setting, or "status".
            value: The new value.

        Raises:
            ConflictError: If `revision` is not the current one.
            InputError: If `user` is blank, or `value` is not valid.
        """
        with self._database.begin(write=True) as connection:
            item = _load_for_change(connection, item_id, revision, user)
            new_value = parse_change(item, kind, name, value)
            old_value = get_current_value(item, kind, name)
            item = tables.append_correction(connection, item, user, kind, name, old_value, new_value)
            return updates.rejudge_item(connection, item)

    def undo_correction(self, item_id: int, revision: int, user: str) -> Item:
        """Append an entry that cancels the item's latest effective correction. See `correct_item`."""
        with self._database.begin(write=True) as connection:
            item = _load_for_change(connection, item_id, revision, user)
            if not item.effective_corrections:
                raise InputError(f"item {item_id} has no correction to undo")
            last = item.effective_corrections[-1]
            item = tables.append_correction(
                connection, item, user, last.kind, last.name, last.new_value, last.old_value, last.id
            )
            return updates.rejudge_item(connection, item)

    def get_item(self, item_id: int) -> Item:
        with self._database.begin() as connection:
            return tables.load_item(connection, item_id)

    def get_image(self, item_id: int) -> bytes | None:
        """Return the rectified cheque as JPEG, or None if there is none, as after a purge."""
        with self._database.begin() as connection:
            row = connection.execute("SELECT jpeg FROM images WHERE item_id = ?", (item_id,)).fetchone()
        return row[0] if row else None

    def count_items(self, on: datetime.date | None = None) -> dict[Queue, int]:
        """Return the size of each queue, for the presentation date `on` or for all days."""
        with self._database.begin() as connection:
            return queries.count_items(connection, on)

    def list_summaries(self, item_filter: ItemFilter, after_id: int, limit: int) -> list[ItemSummary]:
        """Summarize the first `limit` matching items whose id is above `after_id`, in order of arrival."""
        with self._database.begin() as connection:
            item_ids = queries.select_item_ids(connection, item_filter, after_id, limit)
            return [tables.load_summary(connection, item_id) for item_id in item_ids]

    def iter_items(self, item_filter: ItemFilter = _ALL_ITEMS) -> Iterator[Item]:
        """Yield every matching item in order of arrival, in constant memory."""
        after_id = 0
        while True:
            with self._database.begin() as connection:
                item_ids = queries.select_item_ids(connection, item_filter, after_id, _ITEMS_PER_TRANSACTION)
                items = [tables.load_item(connection, item_id) for item_id in item_ids]
            if not items:
                return
            yield from items
            after_id = item_ids[-1]

    def iter_due_items(self, on: datetime.date) -> Iterator[tuple[Item, Page]]:
        """Yield each post-dated item that is payable by `on`, with its result on that day.

        A cheque that would fail even on its own date, such as a duplicate, is left out. Nothing is stored.
        """
        for item in self.iter_items(ItemFilter(due_by=on)):
            with self._database.begin() as connection:
                judge_for = partial(updates.preview_result, connection, item)
                if judge_for({"on": str(get_value(item.result, DATE.key))}).verdict == "fail":
                    continue
                result = judge_for({"on": on.isoformat()})
            yield item, replace(item.page, cheques=(result,), on=on)

    def purge_items(self, before: datetime.date, *, images_only: bool) -> int:
        """Erase the items presented before the day `before`, or only their images. Return how many.

        A post-dated cheque is kept until its own date is before that day too.
        """
        with self._database.begin() as connection:
            item_ids = queries.select_expired_item_ids(connection, before)
        purged_count = 0
        for batch in batched(item_ids, _ITEMS_PER_TRANSACTION, strict=False):
            with self._database.begin(write=True) as connection:
                purged_count += queries.delete_expired(connection, batch, before, images_only)
        with self._database.begin(write=True) as connection:
            queries.delete_unused_run_settings(connection)
        self._database.release_free_pages()
        return purged_count


def _load_for_change(connection: sqlite3.Connection, item_id: int, revision: int, user: str) -> Item:
    if not user.strip() or not user.isprintable():
        raise InputError(f"user must be a printable name, got {user!r}")
    item = tables.load_item(connection, item_id)
    if item.revision != revision:
        raise ConflictError(f"item {item_id} is at revision {item.revision}, not {revision}")
    return item
