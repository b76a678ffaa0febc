"""Input decoding: any supported source, as upright page images."""

from chequefields.pages.document import Document
from chequefields.pages.limits import DEFAULT_LIMITS, Limits
from chequefields.pages.loader import (
    Source,
    get_source_name,
    open_document,
    open_page,
    open_pages,
    open_result_page,
)
from chequefields.pages.page_image import PageImage

__all__ = [
    "DEFAULT_LIMITS",
    "Document",
    "Limits",
    "PageImage",
    "Source",
    "get_source_name",
    "open_document",
    "open_page",
    "open_pages",
    "open_result_page",
]
