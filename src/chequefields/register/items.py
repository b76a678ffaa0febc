"""A recorded cheque, its correction log, and the state that the log implies."""

import datetime
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, NamedTuple

from chequefields.results import Cheque, Json, Page

Kind = Literal["field", "attribute", "check", "setting", "status"]
Status = Literal["active", "returned", "removed"]
Queue = Literal["review", "fail", "pass", "returned", "removed"]
"""An active item's verdict, or any other item's status."""


@dataclass(frozen=True)
class Correction:
    """One entry of an item's append-only log. The values are JSON values."""

    id: int
    time: datetime.datetime
    user: str
    kind: Kind
    name: str
    old_value: Any
    """For the kind "check", the reason that was answered."""
    new_value: Any
    undone_id: int | None = None
    """The `id` of the entry that this one undoes."""


class ItemSummary(NamedTuple):
    """What a list shows of an item."""

    id: int
    queue: Queue
    page: Page
    """The source, the page number, and the current presentation date and purpose. It has no cheques."""
    amount: Decimal | None


@dataclass(frozen=True)
class Item:
    """One cheque in the register."""

    id: int
    revision: int
    """Incremented by every change, so that a change based on an older state can be refused."""
    recorded_at: datetime.datetime
    file_digest: str
    cheque_number: int
    """The cheque's position on its page, from 1."""
    reading: Page
    """The machine's result when the cheque was first recorded, with only this cheque in `cheques`."""
    initial_settings: Json
    corrections: tuple[Correction, ...]
    result: Cheque
    """The current result, derived from `reading` and `corrections`."""

    @cached_property
    def effective_corrections(self) -> list[Correction]:
        """The entries of the log that are neither an undo nor undone."""
        undone_ids = {correction.undone_id for correction in self.corrections}
        return [c for c in self.corrections if c.undone_id is None and c.id not in undone_ids]

    def get_corrected_values(self, kind: Kind) -> Json:
        """Return the latest effective value for each corrected name of `kind`."""
        return {c.name: c.new_value for c in self.effective_corrections if c.kind == kind}

    @property
    def settings(self) -> Json:
        """The current `on`, `purpose`, `rules`, `payee`, `holder` and `batch_checks`, as JSON values."""
        return self.initial_settings | self.get_corrected_values("setting")

    @property
    def status(self) -> Status:
        status: Status = self.get_corrected_values("status").get("status", "active")
        return status

    @property
    def queue(self) -> Queue:
        return (self.result.verdict or "review") if self.status == "active" else self.status

    @property
    def on(self) -> datetime.date:
        """The current presentation date."""
        return datetime.date.fromisoformat(self.settings["on"])

    @property
    def page(self) -> Page:
        """The current result as a page with one cheque."""
        return replace(self.reading, cheques=(self.result,), on=self.on, purpose=self.settings["purpose"])
