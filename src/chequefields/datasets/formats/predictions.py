"""The JSON Lines that `locate` and `read` write, as pages to score or as pre-annotations."""

import json
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from chequefields.datasets.formats import jsonl
from chequefields.datasets.images import ImageResolver
from chequefields.datasets.samples import LabelledCheque, LabelledField, Sample
from chequefields.datasets.validation import ErrorCollector, convert_file_errors, logger
from chequefields.errors import InputError
from chequefields.results import Cheque, Page


def is_results_file(path: Path) -> bool:
    """Return whether the first line of `path` is a page of results, whatever the file's suffix."""
    with suppress(InputError), convert_file_errors(path):
        _, line = next(jsonl.iter_lines(path), ("", "{}"))
        return is_result(json.loads(line))
    return False


def is_result(record: jsonl.Record) -> bool:
    return "status" in record and "cheques" in record and "file" not in record


def load_pages(path: Path) -> list[Page]:
    """Load a results file, or raise an `InputError` that lists its invalid lines."""
    errors = ErrorCollector()
    with convert_file_errors(path):
        pages = _read_pages(path, errors)
    errors.report_errors()
    return pages


def read_labels(path: Path, resolver: ImageResolver, errors: ErrorCollector) -> list[Sample]:
    """Read the boxes as labels. Recognized values are dropped, since they are not ground truth."""
    samples = []
    for page in _read_pages(path, errors):
        if page.status == "error" or not (page.page and page.width and page.height):
            logger.warning("skipped %s: %s", page.source, page.error)
            continue
        image_path = Path(page.source)  # Relative to the directory that the command ran in.
        if resolver.image_directory or not image_path.is_file():
            image_path = resolver.resolve_path(PureWindowsPath(page.source).name)
        cheques = tuple(map(_convert_cheque, page.cheques))
        samples.append(Sample(image_path, page.width, page.height, cheques, page=page.page))
    return samples


def _read_pages(path: Path, errors: ErrorCollector) -> list[Page]:
    pages = []
    for location, line in jsonl.iter_lines(path):
        with errors.capture_errors(location):
            pages.append(Page.from_json(line))
    return pages


def _convert_cheque(cheque: Cheque) -> LabelledCheque:
    fields = {key: LabelledField(field.quad) if field else None for key, field in cheque.fields.items()}
    return LabelledCheque(cheque.corners, fields)
