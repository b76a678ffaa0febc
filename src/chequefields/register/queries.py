"""Indexed searches and bulk deletions. Every function runs inside the caller's transaction."""

import datetime
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from chequefields.register.items import Queue

_IS_EXPIRED = "day < :before AND coalesce(due_date, day) < :before"


@dataclass(frozen=True)
class ItemFilter:
    """A selection of items. Each condition that is not None must hold."""

    queue: Queue | None = None
    on: datetime.date | None = None
    """The presentation date."""
    number: str | None = None
    """A cheque's serial number or its account number."""
    due_by: datetime.date | None = None
    """Selects the post-dated cheques that are dated on or before this day."""


def select_item_ids(
    connection: sqlite3.Connection, item_filter: ItemFilter, after_id: int, limit: int
) -> list[int]:
    """Return the first `limit` ids above `after_id` that match, in ascending order."""
    conditions = {
        "queue": "queue = :queue",
        "on": "day = :on",
        # A MICR line is the serial number, a space and the other groups. "!" follows " " in ASCII.
        "number": "id IN (SELECT id FROM items WHERE micr BETWEEN :number || ' ' AND :number || '!'"
        " UNION SELECT id FROM items WHERE account_number = :number)",
        "due_by": "id IN (SELECT id FROM items WHERE due_date <= :due_by)",
    }
    parameters = {name: str(value) for name, value in vars(item_filter).items() if value is not None}
    where = " AND ".join(["id > :after_id", *(conditions[name] for name in parameters)])
    rows = connection.execute(
        f"SELECT id FROM items WHERE {where} ORDER BY id LIMIT :limit",
        parameters | {"after_id": after_id, "limit": limit},
    )
    return [item_id for (item_id,) in rows]


def count_items(connection: sqlite3.Connection, on: datetime.date | None) -> dict[Queue, int]:
    """Return the size of each queue, for the presentation date `on` or for all days."""
    rows = connection.execute(
        "SELECT queue, sum(item_count) FROM counts WHERE :on IS NULL OR day = :on GROUP BY queue",
        {"on": on and on.isoformat()},
    )
    return dict.fromkeys(get_args(Queue), 0) | dict(rows.fetchall())


def select_expired_item_ids(connection: sqlite3.Connection, before: datetime.date) -> list[int]:
    """Return the items whose presentation date, and due date if any, are earlier than `before`."""
    rows = connection.execute(f"SELECT id FROM items WHERE {_IS_EXPIRED}", {"before": before.isoformat()})
    return [item_id for (item_id,) in rows]


def delete_expired(
    connection: sqlite3.Connection, item_ids: Sequence[int], before: datetime.date, images_only: bool
) -> int:
    """Delete those of `item_ids` that are still expired, or only their images. Return how many."""
    table = "images" if images_only else "items"
    return connection.execute(
        f"DELETE FROM {table} WHERE rowid IN"
        f" (SELECT items.id FROM json_each(:ids) CROSS JOIN items ON items.id = value WHERE {_IS_EXPIRED})",
        {"ids": json.dumps(item_ids), "before": before.isoformat()},
    ).rowcount


def delete_unused_run_settings(connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM run_settings WHERE digest NOT IN (SELECT settings_digest FROM items)")
