"""What a worker does with each page of a batch."""

import datetime
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

from chequefields.api import ChequeFields
from chequefields.checks import ExpectedNames
from chequefields.export.images import RenderedPage, Renderer
from chequefields.pages import Document, PageImage
from chequefields.results import Page, Purpose


@dataclass(frozen=True)
class ValidationParams:
    """The arguments of `read` for a batch, and the `options` string that its pages record."""

    on: datetime.date
    purpose: Purpose = "payment"
    clearing: bool = False
    options: str | None = None
    payees: ExpectedNames | None = None
    holders: ExpectedNames | None = None
    keep_images: bool = False


@dataclass(frozen=True)
class Job[Result](ABC):
    """Turns each page into a `Result`. It is passed once to each worker."""

    models: ChequeFields
    password: str | None = field(default=None, kw_only=True, repr=False)

    @property
    def merges_pages(self) -> bool:
        """Whether `run` takes a whole document, rather than each page."""
        return False

    def load_models(self) -> str:
        """Load the models that `run` needs, and return their version."""
        return self.models.get_version(reading=False)

    @abstractmethod
    def run(self, source: PageImage | Document, name: str, fingerprint: str) -> Result:
        """Process a page of the file `name`. Raises `InputError` if it cannot be decoded."""

    @abstractmethod
    def create_error_result(self, page: Page) -> Result:
        """Return the result for a page or a file that failed as `page` describes."""


@dataclass(frozen=True)
class PagesJob(Job[Page]):
    """`read` or, without `params`, `locate`."""

    params: ValidationParams | None = None
    records_fingerprint: bool = False
    """Whether the pages go to an output that can be resumed."""

    @property
    def merges_pages(self) -> bool:
        return self.params is not None and self.params.clearing

    @property
    def settings(self) -> dict[str, Any]:
        """The attributes that every page of this job has in common."""
        names = ("on", "purpose", "clearing", "options") if self.params else ()
        return {name: getattr(self.params, name) for name in names} | {"model": self.load_models()}

    def load_models(self) -> str:
        return self.models.get_version(reading=self.params is not None)

    def run(self, source: PageImage | Document, name: str, fingerprint: str) -> Page:
        if params := self.params:
            (page,) = self.models.read(
                source,
                params.on,
                params.purpose,
                params.clearing,
                payee=params.payees,
                holder=params.holders,
                keep_images=params.keep_images,
            )
        else:
            (page,) = self.models.locate(source)
        return self._complete_page(replace(page, source=name), fingerprint)

    def create_error_result(self, page: Page) -> Page:
        return self._complete_page(page, page.fingerprint)

    def _complete_page(self, page: Page, fingerprint: str | None) -> Page:
        return replace(page, fingerprint=fingerprint if self.records_fingerprint else None, **self.settings)


@dataclass(frozen=True)
class ImagesJob(Job[RenderedPage]):
    """`draw`, `crop` or `redact`."""

    renderer: Renderer

    def run(self, source: PageImage | Document, name: str, fingerprint: str) -> RenderedPage:
        ((page_image, page),) = self.models.located(source)
        return self.renderer.render_page(page_image, replace(page, source=name))

    def create_error_result(self, page: Page) -> RenderedPage:
        return RenderedPage(page)
