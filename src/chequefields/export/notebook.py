"""The list of results, with an HTML display for notebooks."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from chequefields.errors import InputError
from chequefields.export.drawing import draw
from chequefields.export.images import encode_data_url
from chequefields.pages import Source
from chequefields.results import Page

_MAX_DISPLAYED_PAGES = 5
_MAX_PREVIEW_SIZE = (1200, 1200)


class Pages(list[Page]):
    """A list that displays its pages drawn on `source`, if that can still be opened without a password."""

    def __init__(self, pages: Iterable[Page], source: Source) -> None:
        super().__init__(pages)
        self._source = source

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle and copy as a plain list, without the source."""
        return list, (list(self),)

    def _repr_html_(self) -> str:
        html = "".join(
            self._render_preview(page) + page._repr_html_() for page in self[:_MAX_DISPLAYED_PAGES]
        )
        return html + (f"<p>{len(self)} pages in all</p>" if len(self) > _MAX_DISPLAYED_PAGES else "")

    def _render_preview(self, page: Page) -> str:
        with suppress(InputError):
            image = draw(self._source, page)
            image.thumbnail(_MAX_PREVIEW_SIZE)
            return f'<img alt="" src="{encode_data_url(image)}">'
        return ""
