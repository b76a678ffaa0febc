"""Size limits for input files."""

from dataclasses import dataclass

from chequefields.errors import LimitError


@dataclass(frozen=True)
class Limits:
    """Size limits, each checked before the memory is allocated. The `check_*` methods raise `LimitError`."""

    megabytes: float = 100
    """The size of a file, in millions of bytes. A ZIP counts by its unpacked size."""
    megapixels: float = 120
    """The size of a page, and of each image on a PDF page."""
    pages: int = 2000
    """The number of pages in a file."""

    def __post_init__(self) -> None:
        if not (self.megabytes > 0 and self.megapixels > 0 and self.pages > 0):
            raise ValueError(f"megabytes, megapixels and pages must be positive, got {self}")

    @property
    def file_bytes(self) -> int:
        return round(self.megabytes * 1e6)

    @property
    def pixels(self) -> int:
        return round(self.megapixels * 1e6)

    def check_file(self, size: int, subject: str = "the file") -> None:
        if size > self.file_bytes:
            raise LimitError(f"{subject} is too large: the limit is {self.megabytes:g} MB", "file_too_large")

    def check_page(self, width: int, height: int) -> None:
        if width * height > self.pixels:
            raise self.create_page_size_error()

    def check_page_count(self, page_count: int) -> None:
        if page_count > self.pages:
            message = f"the file has too many pages: the limit is {self.pages} pages"
            raise LimitError(message, "too_many_pages")

    def create_page_size_error(self) -> LimitError:
        message = f"the page is too large: the limit is {self.megapixels:g} megapixels"
        return LimitError(message, "page_too_large")


DEFAULT_LIMITS = Limits()
