"""The counts that are printed after a batch. They hold nothing that is written on a cheque."""

from collections import Counter
from collections.abc import Sequence

from chequefields.export.rows import find_counted_cheques
from chequefields.results import Page


class Summary:
    """Call `add_pages` for each chunk of a file's pages, then `finish_file`."""

    def __init__(self) -> None:
        self.error_count = 0
        self._file_count = 0
        self._page_count = 0
        self._verdict_counts: Counter[str | None] = Counter()
        self._empty_file_counts: Counter[str] = Counter()
        self._file_statuses: set[str] = set()
        self._last_page: Page | None = None

    def add_pages(self, pages: Sequence[Page]) -> None:
        self._verdict_counts.update(cheque.verdict for cheque in find_counted_cheques(pages))
        for page in pages:
            # A CSV that is read back has a `Page` for each cheque.
            if page.page is not None and not (self._last_page and self._last_page.page == page.page):
                self._page_count += 1
            if page.status == "error":
                self.error_count += 1
            self._file_statuses.add(page.status)
            self._last_page = page

    def finish_file(self) -> None:
        self._file_count += 1
        if self._last_page and self._file_statuses == {"no_cheque"}:
            self._empty_file_counts["no front" if self._last_page.clearing else "no cheque"] += 1
        self._file_statuses, self._last_page = set(), None

    def __str__(self) -> str:
        totals = f"{format_count(self._file_count, 'file')}, {format_count(self._page_count, 'page')}, "
        totals += format_count(self._verdict_counts.total(), "cheque")
        verdicts = [
            f"{count} {verdict}"
            for verdict in ("pass", "review", "fail")
            if (count := self._verdict_counts[verdict])
        ]
        if verdicts:
            totals += f" ({', '.join(verdicts)})"
        empty_files = [
            f"{format_count(count, 'file')} with {cause}" for cause, count in self._empty_file_counts.items()
        ]
        return "; ".join([totals, *empty_files, format_count(self.error_count, "error")])


def format_count(count: int, noun: str) -> str:
    """Return "1 file" or "2 files"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
