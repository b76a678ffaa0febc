"""Duplicate detection, for one file, one batch and the register."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, Self

from chequefields.checks.base import CheckDefinition, get_value, merge_checks
from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, DATE, MICR
from chequefields.results import Check, Cheque, Page, format_value

NOT_DUPLICATE = CheckDefinition("not_duplicate", 41)
REPEAT_PREFIX = "The same cheque is on page"
"""The start of the reason with which a cheque fails when it is repeated within its file."""
OCCURRENCES_SCHEMA = (
    """CREATE TABLE occurrences (
        sequence INTEGER PRIMARY KEY, micr TEXT NOT NULL, account_number TEXT NOT NULL, amount TEXT,
        date TEXT, file_key TEXT NOT NULL, page INTEGER, location BLOB NOT NULL
    )""",
    "CREATE INDEX occurrences_by_identity ON occurrences (micr, account_number)",
)
"""Part of the register's schema: a change needs a migration."""
_MICR_UNREAD = NOT_DUPLICATE.unknown("The MICR line was not read confidently, so it cannot be compared.")


class Occurrence(NamedTuple):
    """One appearance of a cheque: a row of the `occurrences` table."""

    micr: str
    """The MICR line's value or, if it is unsure, its guess; empty if it has neither."""
    account_number: str
    """Empty unless both it and the MICR line were read."""
    amount: str | None
    """In rupees with two decimals, so that equal amounts are equal strings."""
    date: str | None
    file_key: str
    """Equal for the pages of one file."""
    page: int | None
    location: bytes
    """How a later duplicate's reason names this occurrence, in the file system's encoding."""

    @classmethod
    def from_cheque(cls, cheque: Cheque, file_key: str, page_number: int | None, location: str) -> Self:
        micr, account_number, date = (
            format_value(get_value(cheque, spec.key)) for spec in (MICR, ACCOUNT_NUMBER, DATE)
        )
        rupees = get_value(cheque, AMOUNT_DIGITS.key)
        amount = None if rupees is None else f"{rupees:.2f}"
        if not micr and (field := cheque.fields.get(MICR.key)):
            micr, account_number = format_value(field.guess), None
        return cls(
            micr or "", account_number or "", amount, date, file_key, page_number, os.fsencode(location)
        )


class DuplicateIndex:
    """The occurrences in a database with `OCCURRENCES_SCHEMA`. The original has the lowest sequence."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, sequence: int) -> Occurrence | None:
        row = self._connection.execute("SELECT * FROM occurrences WHERE sequence = ?", (sequence,)).fetchone()
        return Occurrence(*row[1:]) if row else None

    def put(self, sequence: int, occurrence: Occurrence) -> None:
        self._connection.execute(
            "INSERT OR REPLACE INTO occurrences VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (sequence, *occurrence)
        )

    def remove(self, sequence: int) -> None:
        self._connection.execute("DELETE FROM occurrences WHERE sequence = ?", (sequence,))

    def check(self, cheque: Cheque, sequence: int, occurrence: Occurrence) -> Check:
        """Return `not_duplicate` for the `occurrence` of `cheque`, against those before `sequence`."""
        if get_value(cheque, MICR.key) is None:
            return _MICR_UNREAD
        micr, account_number = occurrence.micr, occurrence.account_number
        if account_number and (original := self._find_earlier(sequence, micr, account_number)):
            return _compare_with_original(occurrence, original)
        # Two accounts at one branch can share a MICR line, so a match without both numbers is inconclusive.
        if candidate := self._find_earlier(sequence, micr, "" if account_number else None):
            return NOT_DUPLICATE.unknown(
                f"The same MICR line is {_describe_location(candidate, occurrence)}."
            )
        return NOT_DUPLICATE.passed("No earlier image has this cheque.")

    def _find_earlier(self, sequence: int, micr: str, account_number: str | None) -> Occurrence | None:
        """Return the first occurrence of `micr` with `account_number`, or with any if that is None."""
        condition = "" if account_number is None else "AND account_number = :account_number"
        row = self._connection.execute(
            f"SELECT * FROM occurrences WHERE micr = :micr {condition} AND sequence < :sequence"
            " ORDER BY account_number, sequence LIMIT 1",
            {"micr": micr, "account_number": account_number, "sequence": sequence},
        ).fetchone()
        return Occurrence(*row[1:]) if row else None


class DuplicateTracker:
    """Detects the duplicates of one batch, in a temporary database so that memory use stays constant.

    Pass every page to `check` in output order. To resume, first `remember` each page already written.
    """

    def __init__(self) -> None:
        # An empty name is SQLite's private database, which spills to an unlinked temporary file.
        self._connection = sqlite3.connect("")
        for statement in OCCURRENCES_SCHEMA:
            self._connection.execute(statement)
        self._index = DuplicateIndex(self._connection)
        self._occurrence_count = 0

    def check(self, page: Page) -> Page:
        """Add `not_duplicate` to each cheque of a page judged for payment; return others unchanged."""
        if page.purpose != "payment":
            return page
        cheques = (merge_checks(cheque, self.add_cheque(page, cheque)) for cheque in page.cheques)
        return replace(page, cheques=tuple(cheques))

    def remember(self, page: Page) -> None:
        for cheque in page.cheques:
            self.add_cheque(page, cheque)

    def add_cheque(self, page: Page, cheque: Cheque) -> Check:
        """Index one cheque of `page`, and return its `not_duplicate` check."""
        file_name = get_file_name(page)
        file_key = hashlib.sha256(os.fsencode(f"{page.fingerprint} {file_name}")).hexdigest()
        occurrence = Occurrence.from_cheque(cheque, file_key, page.page, file_name)
        self._occurrence_count += 1
        self._index.put(self._occurrence_count, occurrence)
        return self._index.check(cheque, self._occurrence_count, occurrence)

    def close(self) -> None:
        self._connection.close()


def mark_repeats(pages: Iterable[Page]) -> Iterator[Page]:
    """Add `not_duplicate` only to those cheques of one source that match an earlier one in it."""
    with closing(DuplicateTracker()) as tracker:
        for page in pages:
            cheques = list(page.cheques)
            for index, cheque in enumerate(cheques if page.purpose == "payment" else ()):
                check = tracker.add_cheque(page, cheque)
                if check.outcome != "passed" and check != _MICR_UNREAD:
                    cheques[index] = merge_checks(cheque, check)
            yield replace(page, cheques=tuple(cheques))


def is_repeat(cheque: Cheque) -> bool:
    """Return whether `cheque` failed as a further image of an earlier cheque in the same file."""
    return any(
        check.name == NOT_DUPLICATE.name and check.reason.startswith(REPEAT_PREFIX) for check in cheque.checks
    )


def get_file_name(page: Page) -> str:
    """Return the page's source, followed by the member's name if the source is a ZIP."""
    return f"{page.source}/{page.member}" if page.member else page.source


def _compare_with_original(occurrence: Occurrence, original: Occurrence) -> Check:
    if original.file_key != occurrence.file_key:
        return NOT_DUPLICATE.failed(f"The same cheque is in {os.fsdecode(original.location)}.")
    pairs = (occurrence.amount, original.amount), (occurrence.date, original.date)
    if any(first and second and first != second for first, second in pairs):
        location = _describe_location(original, occurrence)
        return NOT_DUPLICATE.unknown(f"The same MICR line is {location}, with another amount or date.")
    return NOT_DUPLICATE.failed(f"{REPEAT_PREFIX} {original.page} of this file.")


def _describe_location(earlier: Occurrence, current: Occurrence) -> str:
    if earlier.file_key == current.file_key:
        return f"on page {earlier.page} of this file"
    return f"in {os.fsdecode(earlier.location)}"
