"""The state behind the review page: the register, and which item each browser tab has open."""

import datetime
import threading
import time

from chequefields.register import Item, ItemFilter, Register

_CLAIM_SECONDS = 15
"""How long after its last request a tab is taken to have its item open."""


class ReviewSession:
    """Thread-safe. Opens the register on first use, so that a service whose page is unused stores nothing."""

    def __init__(self, register_path: str) -> None:
        self._register_path = register_path
        self._register: Register | None = None
        self._claims: dict[str, tuple[int, float]] = {}
        self._lock = threading.RLock()

    def get_register(self) -> Register:
        with self._lock:
            self._register = self._register or Register(self._register_path)
            return self._register

    def close(self) -> None:
        if self._register:
            self._register.close()

    def claim_item(self, tab_id: str, item_id: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._claims = {tab: claim for tab, claim in self._claims.items() if claim[1] > now}
            self._claims[tab_id] = item_id, now + _CLAIM_SECONDS

    def claim_next_item(self, tab_id: str, after_id: int, on: datetime.date | None) -> Item | None:
        """Return the next item in review, wrapping around. One that another tab has open comes last."""
        item_filter = ItemFilter(queue="review", on=on)
        with self._lock:
            now = time.monotonic()
            claimed_ids = {i for tab, (i, expiry) in self._claims.items() if tab != tab_id and expiry > now}
            register = self.get_register()
            candidate_ids = [
                summary.id
                for start_id in (after_id, 0)
                for summary in register.list_summaries(item_filter, start_id, len(claimed_ids) + 1)
            ]
            if not candidate_ids:
                return None
            item_id = min(candidate_ids, key=claimed_ids.__contains__)
            self.claim_item(tab_id, item_id)
            return register.get_item(item_id)
