"""The jobs that run in a worker process. Each is pickled, and takes the worker's models last."""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from chequefields.api import ChequeFields
from chequefields.export.images import Renderer
from chequefields.results import Json, Page


@dataclass(frozen=True)
class UploadedFile:
    name: str = field(repr=False)
    content: bytes = field(repr=False)


def load_models(models: ChequeFields) -> str:
    """Load the models of `read`, and return their version."""
    return models.get_version(reading=True)


def locate_cheques(file: UploadedFile, options: Json, models: ChequeFields) -> Json:
    """Return the response body of `/v1/locate`. `options` are keyword arguments of `models.locate`."""
    return serialize_pages(file, models.locate(file.content, **options))


def read_cheques(file: UploadedFile, options: Json, models: ChequeFields) -> Json:
    """Return the response body of `/v1/read`. `options` are keyword arguments of `models.read`."""
    return serialize_pages(file, models.read(file.content, **options))


def render_archive(
    file: UploadedFile, renderer: Renderer, password: str | None, models: ChequeFields
) -> bytes:
    """Return a ZIP of the rendered images, with each page's detections or error in `pages.json`."""
    rendered_pages = renderer.render_pages(models.located(file.content, password=password))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for rendered in rendered_pages:
            for name, content in rendered.files.items():
                archive.writestr(name, content)
        pages = serialize_pages(file, (rendered.page for rendered in rendered_pages))
        archive.writestr("pages.json", json.dumps(pages))
    return buffer.getvalue()


def serialize_pages(file: UploadedFile, pages: Iterable[Page]) -> Json:
    """Return `{"pages": [...]}`, with the upload's name as each page's `source`."""
    return {"pages": [replace(page, source=file.name).to_dict() for page in pages]}
