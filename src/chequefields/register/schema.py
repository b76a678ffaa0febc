"""The register's tables, as the migrations that create them."""

from chequefields.checks.duplicates import OCCURRENCES_SCHEMA

APPLICATION_ID = int.from_bytes(b"CHQF")

_INCREMENT_COUNT = """
    INSERT INTO counts VALUES (new.day, new.queue, 1)
    ON CONFLICT DO UPDATE SET item_count = item_count + 1;"""
_DECREMENT_COUNT = "UPDATE counts SET item_count = item_count - 1 WHERE day = old.day AND queue = old.queue;"

_VERSION_1 = (
    # The rules and expected names of a run, which all its items share.
    "CREATE TABLE run_settings (digest TEXT PRIMARY KEY, json TEXT NOT NULL)",
    # `reading` and the columns before `revision` never change. The others are derived from the corrections.
    """CREATE TABLE items (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        file_digest TEXT NOT NULL, page INTEGER NOT NULL, cheque_number INTEGER NOT NULL,
        recorded_at TEXT NOT NULL, settings_digest TEXT NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0, sequence INTEGER UNIQUE, day TEXT, queue TEXT,
        purpose TEXT, amount TEXT, micr TEXT, account_number TEXT, due_date TEXT,
        result TEXT, reading TEXT NOT NULL,
        UNIQUE (file_digest, page, cheque_number)
    )""",
    "CREATE INDEX items_by_queue ON items (queue)",
    "CREATE INDEX items_by_day ON items (day)",
    "CREATE INDEX items_by_day_and_queue ON items (day, queue)",
    "CREATE INDEX items_by_micr ON items (micr, sequence)",
    "CREATE INDEX items_by_account_number ON items (account_number)",
    "CREATE INDEX items_by_due_date ON items (due_date) WHERE due_date IS NOT NULL",
    """CREATE TABLE images (
        item_id INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, jpeg BLOB NOT NULL
    )""",
    """CREATE TABLE corrections (
        id INTEGER PRIMARY KEY, item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
        time TEXT NOT NULL, user TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
        old_value TEXT NOT NULL, new_value TEXT NOT NULL, undone_id INTEGER
    )""",
    "CREATE INDEX corrections_by_item ON corrections (item_id)",
    """CREATE TRIGGER refuse_correction_update BEFORE UPDATE ON corrections
    BEGIN SELECT raise(ABORT, 'corrections are append-only'); END""",
    """CREATE TRIGGER refuse_correction_delete BEFORE DELETE ON corrections
    WHEN EXISTS (SELECT 1 FROM items WHERE id = old.item_id)
    BEGIN SELECT raise(ABORT, 'corrections are append-only'); END""",
    """CREATE TRIGGER refuse_reading_update BEFORE UPDATE OF reading ON items
    BEGIN SELECT raise(ABORT, 'a reading is never overwritten'); END""",
    # Maintained by triggers, so that counting a queue does not scan it.
    """CREATE TABLE counts (
        day TEXT, queue TEXT, item_count INTEGER NOT NULL, PRIMARY KEY (day, queue)
    ) WITHOUT ROWID""",
    f"""CREATE TRIGGER count_updated_item AFTER UPDATE OF day, queue ON items
    BEGIN {_DECREMENT_COUNT} {_INCREMENT_COUNT} END""",
    f"""CREATE TRIGGER forget_deleted_item AFTER DELETE ON items
    BEGIN {_DECREMENT_COUNT} DELETE FROM occurrences WHERE sequence = old.sequence; END""",
    *OCCURRENCES_SCHEMA,
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_VERSION_1,)
"""The statements that take `user_version` from each index to the next. Never edit a released one."""
