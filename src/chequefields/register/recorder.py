"""The register as the duplicate tracker of a batch."""

from dataclasses import replace
from pathlib import Path

from chequefields.checks import DuplicateTracker, ExpectedNames, Names, Rules
from chequefields.checks.base import merge_checks
from chequefields.register.store import Register
from chequefields.results import Page


class BatchRecorder(DuplicateTracker):
    """Records each page in the register at `path`, which detects the duplicates.

    To the register, two files with the same bytes are one item. The inherited tracker fails the second of
    them in this batch's output, so that the output too passes each cheque once.
    """

    def __init__(
        self, path: str | Path, rules: Rules, *, payee: Names | None = None, holder: Names | None = None
    ) -> None:
        self._rules = rules
        self._payees, self._holders = ExpectedNames.coerce(payee), ExpectedNames.coerce(holder)
        self._register = Register(path)
        super().__init__()

    def check(self, page: Page) -> Page:
        """Record `page`, and return it with each item's current result and without its images."""
        cheques = []
        for _, cheque, is_new in self._register.record_page(page, self._rules, self._payees, self._holders):
            if page.purpose == "payment" and cheque.verdict != "fail":
                batch_check = self.add_cheque(page, cheque)
                if not is_new and batch_check.outcome == "failed":
                    cheque = merge_checks(cheque, batch_check)
            cheques.append(cheque)
        return replace(page, cheques=tuple(cheques), cheque_images=())

    def remember(self, page: Page) -> None:
        super().remember(replace(page, cheques=tuple(c for c in page.cheques if c.verdict != "fail")))

    def close(self) -> None:
        self._register.close()
        super().close()
