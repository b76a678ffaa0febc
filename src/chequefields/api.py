"""The public entry points: `locate`, `read` and `ChequeFields`."""

import copy
import datetime
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, get_args

from chequefields.checks import ExpectedNames, Names, Rules, get_today_in_india, judge, merge_clearing_images
from chequefields.checks.duplicates import mark_repeats
from chequefields.checks.validation import DEFAULT_RULES
from chequefields.detector_loading import LayoutDetector, load_detector
from chequefields.errors import InputError
from chequefields.export.notebook import Pages
from chequefields.pages import DEFAULT_LIMITS, Limits, PageImage, Source, get_source_name, open_pages
from chequefields.pages.polarity import find_cheques
from chequefields.pipeline import ReadingPipeline
from chequefields.register import BatchRecorder
from chequefields.register.images import attach_images
from chequefields.results import Cheque, Page, Purpose


@dataclass(frozen=True)
class ChequeFields:
    """`locate` and `read` with non-default options. Models load on first use. Thread-safe and picklable."""

    model: str | Path | None = None
    """A directory from `chequefields train`, or anything else that `--model` takes; None for the bundled."""
    threads: int | None = None
    """The number of threads that one call may use."""
    limits: Limits = DEFAULT_LIMITS
    rules: Rules = DEFAULT_RULES
    trust_remote_code: bool = False
    """Whether a baseline model may be downloaded from the Hugging Face Hub and its code run."""

    @cached_property
    def detector(self) -> LayoutDetector:
        return load_detector(self.model, self.threads, self.trust_remote_code)

    @cached_property
    def pipeline(self) -> ReadingPipeline:
        """The stages that follow detection, from `model` if it has them and otherwise bundled."""
        return ReadingPipeline(Path(self.model) if self.model else None, self.threads)

    def get_version(self, reading: bool) -> str:
        """Load the models, and return the `Page.model` of `read` if `reading`, otherwise of `locate`."""
        return f"{self.detector.version}+{self.pipeline.version}" if reading else self.detector.version

    def locate(self, source: Source, *, password: str | None = None) -> list[Page]:
        """Detect the cheques and their fields on each page. See `chequefields.locate`."""
        errors: list[InputError] = []
        results = self._process_pages(
            source, password, self.detector.locate, self.get_version(reading=False), errors
        )
        return _collect_pages((page for _, page in results), source, errors)

    def located(self, source: Source, *, password: str | None = None) -> Iterator[tuple[PageImage, Page]]:
        """Yield each page's image with its result from `locate`, to draw or crop without reopening."""
        return self._process_pages(
            source, password, self.detector.locate, self.get_version(reading=False), []
        )

    def read(
        self,
        source: Source,
        on: datetime.date | str | None = None,
        purpose: Purpose = "payment",
        clearing: bool = False,
        *,
        payee: Names | None = None,
        holder: Names | None = None,
        password: str | None = None,
        register: str | Path | None = None,
        keep_images: bool = False,
    ) -> list[Page]:
        """Detect, recognize and check the cheques on each page. See `chequefields.read`.

        With `keep_images`, the pages carry what `Register.record_page` needs, to record them elsewhere.
        """
        on = _parse_presentation_date(on)
        if purpose not in get_args(Purpose):
            raise ValueError(f"purpose must be 'payment' or 'kyc', got {purpose!r}")
        payees, holders = ExpectedNames.coerce(payee), ExpectedNames.coerce(holder)
        errors: list[InputError] = []
        keep_images = keep_images or register is not None
        results = self._process_pages(
            source, password, self._read_page, self.get_version(reading=True), errors, keep_images
        )
        pages = [page for _, page in results]
        if clearing:
            pages = [merge_clearing_images(pages)]

        def judge_page(page: Page) -> Page:
            cheques = tuple(
                judge(cheque, on, purpose, self.rules, payee=payees, holder=holders)
                for cheque in page.cheques
            )
            return replace(page, cheques=cheques, on=on, purpose=purpose, clearing=clearing)

        if register is None:
            return _collect_pages(mark_repeats(map(judge_page, pages)), source, errors)
        with closing(BatchRecorder(register, self.rules, payee=payees, holder=holders)) as recorder:
            return _collect_pages(map(recorder.check, map(judge_page, pages)), source, errors)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the loaded models out, so that a copy in another process loads its own."""
        return {name: value for name, value in vars(self).items() if name not in ("detector", "pipeline")}

    def _read_page(self, page_image: PageImage) -> list[Cheque]:
        return self.pipeline.read_page(page_image, self.detector)

    def _process_pages(
        self,
        source: Source,
        password: str | None,
        detect: Callable[[PageImage], list[Cheque]],
        model_version: str,
        errors: list[InputError],
        keep_images: bool = False,
    ) -> Iterator[tuple[PageImage, Page]]:
        """Yield each page's image and result. An unusable page's error is also appended to `errors`."""
        source_name = get_source_name(source)
        for image in open_pages(source, self.limits, password=password):
            page = Page(
                source_name,
                image.number,
                image.width,
                image.height,
                "no_cheque",
                model=model_version,
                member=image.member,
            )
            try:
                if cheques := find_cheques(image, detect):
                    result = replace(page, status="ok", cheques=tuple(cheques))
                    page = attach_images(result, image) if keep_images else result
            except InputError as error:
                page = replace(page, status="error", error=str(error))
                errors.append(copy.copy(error))  # A copy has no traceback, which would retain the pixels.
            yield image, page


_get_default_models = cache(ChequeFields)


def locate(source: Source, *, password: str | None = None) -> list[Page]:
    """Detect the cheques and their fields, with the bundled models.

    Args:
        source: A path, bytes, a binary file, a PIL image, or a uint8 RGB array of shape (height, width, 3).
        password: Opens an encrypted PDF or ZIP.

    Returns:
        One `Page` for each page. An unusable page among usable ones has the status "error".

    Raises:
        InputError: If no page is usable.
    """
    return _get_default_models().locate(source, password=password)


def read(
    source: Source,
    on: datetime.date | str | None = None,
    purpose: Purpose = "payment",
    clearing: bool = False,
    *,
    payee: Names | None = None,
    holder: Names | None = None,
    password: str | None = None,
    register: str | Path | None = None,
) -> list[Page]:
    """Detect, recognize and check the cheques, with the bundled models.

    Args:
        source: As for `locate`.
        on: The presentation date, as a date or YYYY-MM-DD; by default today in India.
        purpose: "payment" or "kyc", which selects the checks.
        clearing: Whether the pages are the images of one clearing item, to be merged into one result.
        payee: The expected payee, or a list of which any may match. Adds the check `payee_matches`.
        holder: The expected account holder, or a list of which any may match. Adds `holder_matches`.
        password: As for `locate`.
        register: A SQLite file that records each cheque and detects duplicates across calls.

    Returns:
        One `Page` for each page, whose cheques have values, checks and a verdict.

    Raises:
        InputError: If no page is usable, an expected name is invalid, or `register` is not a register.
        OSError: If `register` cannot be written.
    """
    return _get_default_models().read(
        source, on, purpose, clearing, payee=payee, holder=holder, password=password, register=register
    )


def _parse_presentation_date(on: datetime.date | str | None) -> datetime.date:
    if isinstance(on, str):
        return datetime.date.fromisoformat(on)
    if isinstance(on, datetime.datetime):
        return on.date()
    return on or get_today_in_india()


def _collect_pages(results: Iterable[Page], source: Source, errors: list[InputError]) -> list[Page]:
    """Return `results` as a list that a notebook can display, or raise the first error if all are errors."""
    pages = Pages(results, source)
    if all(page.status == "error" for page in pages):
        raise errors[0]
    return pages
