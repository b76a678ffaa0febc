"""Items as rows of the register's tables. Every function runs inside the caller's transaction."""

import datetime
import hashlib
import json
import sqlite3
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from chequefields.checks.base import get_value
from chequefields.checks.duplicates import Occurrence, get_file_name
from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, DATE
from chequefields.register.derivation import get_batch_checks
from chequefields.register.errors import ItemNotFoundError
from chequefields.register.items import Correction, Item, ItemSummary, Kind
from chequefields.results import Cheque, Json, Page, format_value


def insert_item(
    connection: sqlite3.Connection, reading: Page, cheque_number: int, run_settings: Json, jpeg: bytes
) -> int:
    """Insert the columns that never change, and return the item's id. `update_item` fills in the others.

    Args:
        connection: The open transaction.
        reading: A page with one cheque, and with its `file_digest`.
        cheque_number: The cheque's position on its page, from 1.
        run_settings: `rules`, `payee` and `holder`.
        jpeg: The rectified image.
    """
    settings_json = json.dumps(run_settings)
    settings_digest = hashlib.sha256(settings_json.encode()).hexdigest()
    connection.execute("INSERT OR IGNORE INTO run_settings VALUES (?, ?)", (settings_digest, settings_json))
    cheque = reading.cheques[0]
    time_steps = {key: field.time_steps for key, field in cheque.iter_fields() if field.time_steps}
    (item_id,) = connection.execute(
        "INSERT INTO items (file_digest, page, cheque_number, recorded_at, settings_digest, reading, result)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
        (
            reading.file_digest,
            reading.page,
            cheque_number,
            _format_now(),
            settings_digest,
            _encode_json(reading.to_dict() | {"time_steps": time_steps}),
            _encode_json(cheque.to_dict()),
        ),
    ).fetchall()[0]
    connection.execute("INSERT INTO images VALUES (?, ?)", (item_id, jpeg))
    return int(item_id)


def update_item(connection: sqlite3.Connection, item: Item, sequence: int) -> None:
    """Store `item.result`, and the columns that index it. `sequence` orders it among its duplicates."""
    date = get_value(item.result, DATE.key)
    is_due_later = is_presented(item) and isinstance(date, datetime.date) and date > item.on
    connection.execute(
        "UPDATE items SET revision = ?, sequence = ?, day = ?, queue = ?, purpose = ?, amount = ?, micr = ?,"
        " account_number = ?, due_date = ?, result = ? WHERE id = ?",
        (
            item.revision,
            sequence,
            item.on.isoformat(),
            item.queue,
            item.settings["purpose"],
            format_value(get_value(item.result, AMOUNT_DIGITS.key)),
            build_occurrence(item, item.result).micr,
            get_value(item.result, ACCOUNT_NUMBER.key),
            str(date) if is_due_later else None,
            _encode_json(item.result.to_dict()),
            item.id,
        ),
    )


def append_correction(
    connection: sqlite3.Connection,
    item: Item,
    user: str,
    kind: Kind,
    name: str,
    old_value: Any,
    new_value: Any,
    undone_id: int | None = None,
) -> Item:
    """Append an entry to the log, and return `item` with it. The item's `result` is not updated."""
    connection.execute(
        "INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (item.id, _format_now(), user, kind, name, json.dumps(old_value), json.dumps(new_value), undone_id),
    )
    return replace(item, corrections=_load_corrections(connection, item.id))


def load_item(connection: sqlite3.Connection, item_id: int) -> Item:
    row = connection.execute(
        "SELECT revision, recorded_at, file_digest, cheque_number, reading, result, json FROM items"
        " JOIN run_settings ON digest = settings_digest WHERE id = ?",
        (item_id,),
    ).fetchone()
    if row is None:
        raise ItemNotFoundError(f"the register has no item {item_id}")
    revision, recorded_at, file_digest, cheque_number, reading_json, result_json, settings_json = row
    reading = _decode_reading(json.loads(reading_json))
    return Item(
        item_id,
        revision,
        datetime.datetime.fromisoformat(recorded_at),
        file_digest,
        cheque_number,
        reading,
        get_page_settings(reading) | _decode_run_settings(settings_json),
        _load_corrections(connection, item_id),
        Cheque.from_dict(json.loads(result_json)),
    )


def load_summary(connection: sqlite3.Connection, item_id: int) -> ItemSummary:
    """Load what a list shows of an existing item, without deserializing its results."""
    queue, day, purpose, amount, page_number, names_json = connection.execute(
        "SELECT queue, day, purpose, amount, page, json_extract(reading, '$.source', '$.member')"
        " FROM items WHERE id = ?",
        (item_id,),
    ).fetchone()
    source, member = json.loads(names_json)
    on = datetime.date.fromisoformat(day)
    page = Page(source, page_number, None, None, "ok", on=on, purpose=purpose, member=member)
    return ItemSummary(item_id, queue, page, Decimal(amount) if amount else None)


def get_page_settings(reading: Page) -> Json:
    """Return the settings that a page with one cheque records itself."""
    batch_checks = get_batch_checks(reading.cheques[0])
    return {"on": str(reading.on), "purpose": reading.purpose, "batch_checks": batch_checks}


def is_presented(item: Item) -> bool:
    """Return whether `item` is up for payment, so that a later image of it is a duplicate."""
    return item.status == "active" and item.settings["purpose"] == "payment"


def build_occurrence(item: Item, cheque: Cheque) -> Occurrence:
    location = f"{get_file_name(item.reading)} (item {item.id})"
    file_key = json.dumps([item.file_digest, item.reading.member])
    return Occurrence.from_cheque(cheque, file_key, item.reading.page, location)


def _load_corrections(connection: sqlite3.Connection, item_id: int) -> tuple[Correction, ...]:
    rows = connection.execute("SELECT * FROM corrections WHERE item_id = ? ORDER BY id", (item_id,))
    parse_time = datetime.datetime.fromisoformat
    return tuple(
        Correction(entry_id, parse_time(time), user, kind, name, json.loads(old), json.loads(new), undone_id)
        for entry_id, _, time, user, kind, name, old, new, undone_id in rows
    )


def _decode_reading(data: Json) -> Page:
    page = Page.from_dict(data)
    fields = dict(page.cheques[0].iter_fields())
    changes = {
        key: replace(fields[key], time_steps=tuple(map(tuple, steps)))
        for key, steps in data["time_steps"].items()
    }
    return replace(page, cheques=(page.cheques[0].replace_fields(changes),))


@lru_cache(maxsize=8)
def _decode_run_settings(settings_json: str) -> Json:
    """Cached, since a run may have thousands of expected names."""
    settings: Json = json.loads(settings_json)
    return settings


def _encode_json(data: Json) -> str:
    return json.dumps(data, separators=(",", ":"), default=float)


def _format_now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
