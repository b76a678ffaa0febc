"""Every operation through every interface, on every kind of input."""

import statistics
from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.measuring import Work, format_section, measure_milliseconds, run_command
from benchmarks.serving import Service, running_service
from chequefields import ChequeFields, InputError, crop, draw, redact

RESULT_OPERATIONS = ("locate", "read")
IMAGE_OPERATIONS = {"crop": crop, "draw": draw, "redact": redact}
_HEADINGS = ("input", "operation", "decoding ms", "Python ms", "HTTP ms", "command ms", "command peak MB")
_NOTE = (
    "Decoding is of every page in color at full size. Python and HTTP are warm; the command starts cold."
    " Python leaves its images in memory, while HTTP and the command encode them."
)


def measure_interfaces(inputs: Inputs, duration_scale: float) -> str:
    pages = max(2, round(200 * duration_scale))
    rendered_page_count = max(2, pages // 20)  # Rendering every page would take minutes.
    all_operations = (*RESULT_OPERATIONS, *IMAGE_OPERATIONS)
    cases = [
        ("100 dpi clearing JPEG", inputs.create_clearing_jpeg(), all_operations),
        ("200 dpi Group 4 TIFF", inputs.create_group_4_tiff(), all_operations),
        ("300 dpi scan", inputs.scan, all_operations),
        ("12 megapixel photo", inputs.create_photo(12), all_operations),
        ("48 megapixel photo", inputs.create_photo(48), all_operations),
        (f"{pages}-page PDF", inputs.create_pdf(pages), RESULT_OPERATIONS),
        (f"{rendered_page_count}-page PDF", inputs.create_pdf(rendered_page_count), tuple(IMAGE_OPERATIONS)),
    ]
    models = ChequeFields()
    models.read(inputs.scan)
    rows = []
    with running_service("--workers", "1", "--max-pages", str(pages), "--max-megabytes", "100") as service:
        service.post("read", inputs.scan)
        for label, path, operations in cases:
            decoding = _format_median(peers.build_decoder(path), duration_scale)
            for operation in operations:
                cells = _measure_operation(
                    operation, path, models, service, inputs.directory / "images", duration_scale
                )
                rows.append((label, operation, decoding, *cells))
    return format_section("Every input through every interface", _NOTE, _HEADINGS, rows)


def _measure_operation(
    operation: str, path: Path, models: ChequeFields, service: Service, output: Path, duration_scale: float
) -> tuple[str, ...]:
    run_in_python = partial(_run_in_python, operation, path, models)
    options = ("--output", output, "--overwrite") if operation in IMAGE_OPERATIONS else ()
    try:
        python = _format_median(run_in_python, duration_scale)
    except InputError as error:
        return (f"not timed: {error}", "", "", "")
    http = _format_median(lambda: service.post(operation, path).raise_for_status(), duration_scale)
    seconds, megabytes = run_command(operation, path, *options)
    return python, http, f"{1000 * seconds:.0f}", f"{megabytes:.0f}"


def _run_in_python(operation: str, path: Path, models: ChequeFields) -> None:
    if operation in RESULT_OPERATIONS:
        has_cheque = [bool(page.cheques) for page in getattr(models, operation)(path)]
    else:
        render = IMAGE_OPERATIONS[operation]
        has_cheque = [bool(page.cheques and render(image, page)) for image, page in models.located(path)]
    if not all(has_cheque):
        raise InputError("no cheque was has_cheque")


def _format_median(work: Work, duration_scale: float) -> str:
    return f"{statistics.median(measure_milliseconds(work, 0.25 * duration_scale)):.1f}"
