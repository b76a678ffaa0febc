"""Image encoding, and the render loop of `draw`, `crop` and `redact` for the commands and the service."""

import base64
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import cv2
import numpy as np
from PIL import Image

from chequefields.errors import InputError
from chequefields.export.crops import crop
from chequefields.export.drawing import draw
from chequefields.export.redaction import redact
from chequefields.pages import PageImage
from chequefields.results import Page

IMAGE_FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".pdf": "PDF",
}
"""Pillow's format name for each output suffix."""
_SAVE_OPTIONS = {"JPEG": {"quality": 92}, "PDF": {"quality": 92, "resolution": 300}}
_MIN_COMPRESSIBLE_FRACTION = 0.7
"""A PNG is compressed if at least this fraction of its samples equals that of the pixel to the left."""


def encode_image(image: Image.Image, suffix: str) -> bytes:
    """Encode an RGB `image` in the format of `suffix`, a key of `IMAGE_FORMATS`."""
    image_format = IMAGE_FORMATS[suffix]
    if image_format == "PNG":
        return _encode_png(image)
    buffer = io.BytesIO()
    image.save(buffer, image_format, **_SAVE_OPTIONS.get(image_format, {}))
    return buffer.getvalue()


def encode_data_url(image: Image.Image) -> str:
    """Encode `image` as a JPEG `data:` URL."""
    return "data:image/jpeg;base64," + base64.b64encode(encode_image(image, ".jpg")).decode()


def _encode_png(image: Image.Image) -> bytes:
    """Compress only flat images, such as bitonal scans: on paper texture, deflate is slow and saves half."""
    pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)
    sampled_rows = pixels[::16]
    repeats = sampled_rows[:, 1:] == sampled_rows[:, :-1]
    if np.count_nonzero(repeats) >= _MIN_COMPRESSIBLE_FRACTION * repeats.size:
        options = []  # OpenCV's default is the Sub filter with run-length encoding.
    else:
        options = [cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    return cv2.imencode(".png", pixels, options)[1].tobytes()


@dataclass(frozen=True)
class RenderedPage:
    """The encoded images of one page.

    Attributes:
        page: Its results. If rendering failed, the status is "error" and there are no files.
        files: Content by file name: `p1.jpg` (draw), `p1_c1_date.png` (crop) or `p1_c1.png` (redact).
    """

    page: Page
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Renderer(ABC):
    """Turns located pages into image files. Instances are picklable."""

    suffix: str = ".png"
    """A key of `IMAGE_FORMATS`."""
    all_or_nothing: ClassVar[bool] = False
    """Whether one failed page withholds the images of the whole file."""

    @abstractmethod
    def render_images(self, page_image: PageImage, page: Page) -> Iterator[tuple[str, Image.Image]]:
        """Yield each image of the page, with the part of its file name that follows the page number."""

    def render_page(self, page_image: PageImage, page: Page) -> RenderedPage:
        """Render and encode one page. An `InputError` becomes the page's error."""
        if page.error:
            return RenderedPage(page)
        try:
            files = {
                f"p{page.page}{name}{self.suffix}": encode_image(image, self.suffix)
                for name, image in self.render_images(page_image, page)
            }
        except InputError as error:
            return RenderedPage(replace(page, status="error", error=str(error), cheques=()))
        return RenderedPage(page, files)

    def render_pages(self, located_pages: Iterable[tuple[PageImage, Page]]) -> list[RenderedPage]:
        """Render the output of `ChequeFields.located`. Raises as `check_result` does."""
        rendered_pages = [self.render_page(page_image, page) for page_image, page in located_pages]
        self.check_result(rendered_pages)
        return rendered_pages

    def check_result(self, rendered_pages: Sequence[RenderedPage]) -> None:
        """Raise `InputError` if one file's pages have no image or, with `all_or_nothing`, any error."""
        errors = [describe_error(rendered.page) for rendered in rendered_pages if rendered.page.error]
        has_images = any(rendered.files for rendered in rendered_pages)
        if errors and (self.all_or_nothing or not has_images):
            raise InputError("; ".join(errors))
        if not has_images:
            raise InputError("no cheque was found", "no_cheque")


def describe_error(page: Page) -> str:
    """Return the error of `page`, after its number and its ZIP member if it has them."""
    location = f"page {page.page} ({page.member})" if page.member else f"page {page.page}"
    return f"{location}: {page.error}" if page.page else str(page.error)


@dataclass(frozen=True, kw_only=True)
class DrawingRenderer(Renderer):
    """One image for each page; see `draw`."""

    suffix: str = ".jpg"

    def render_images(self, page_image: PageImage, page: Page) -> Iterator[tuple[str, Image.Image]]:
        yield "", draw(page_image, page)


@dataclass(frozen=True, kw_only=True)
class CropRenderer(Renderer):
    """One image for each field; see `crop`."""

    margin: float

    def render_images(self, page_image: PageImage, page: Page) -> Iterator[tuple[str, Image.Image]]:
        for cheque_number, crops in enumerate(crop(page_image, page, self.margin), 1):
            for key, image in crops.items():
                yield f"_c{cheque_number}_{key}", image


@dataclass(frozen=True, kw_only=True)
class RedactionRenderer(Renderer):
    """One image for each cheque; see `redact`."""

    hide: Sequence[str]
    margin: float
    all_or_nothing: ClassVar[bool] = True

    def render_images(self, page_image: PageImage, page: Page) -> Iterator[tuple[str, Image.Image]]:
        if page.cheques:
            for cheque_number, image in enumerate(redact(page_image, page, self.hide, self.margin), 1):
                yield f"_c{cheque_number}", image
