"""Results as human-readable text for a terminal."""

from collections.abc import Iterator

from chequefields.checks.duplicates import get_file_name
from chequefields.fields.specs import FIELD_SPECS
from chequefields.results import Cheque, Field, Page, format_value


def format_page(page: Page) -> str:
    """Return a block of lines for each cheque on `page`, or one line that says why there is none."""
    location = get_file_name(page) if page.page is None else f"{get_file_name(page)}, page {page.page}"
    if page.cheques:
        lines = [line for cheque in page.cheques for line in _format_cheque(location, cheque)]
    elif page.error:
        lines = [f"{location}: error: {page.error}"]
    else:
        lines = [f"{location}: {'no front' if page.clearing else 'no cheque'}"]
    return "".join(escape_unprintable(line) + "\n" for line in lines)


def escape_unprintable(text: str) -> str:
    """Replace control characters by escape sequences, so that a file name cannot control the terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _format_cheque(location: str, cheque: Cheque) -> Iterator[str]:
    if cheque.verdict is None:
        yield f"{location}: cheque ({cheque.score:.2f})"
        yield from (f"  {key:<8}{_format_box(field)}" for key, field in cheque.fields.items())
        return
    yield f"{location}: {cheque.verdict.upper()}" + (f" ({cheque.bank})" if cheque.bank else "")
    fields = dict(cheque.iter_fields())
    for key, spec in FIELD_SPECS.items():
        if spec.value_type:
            yield f"  {key:<8}{_format_reading(fields.get(key))}"
    for check in cheque.checks:
        if check.outcome != "passed":
            code = f" (return code {check.return_code})" if check.return_code else ""
            yield f"  {check.outcome}: {check.reason}{code}"


def _format_box(field: Field | None) -> str:
    return "".join(f"{edge:6.0f}" for edge in field.box) + f"  ({field.score:.2f})" if field else "absent"


def _format_reading(field: Field | None) -> str:
    if field is None:
        return "absent"
    if field.state == "unsure" and field.guess is not None:
        return f"unsure, perhaps {format_value(field.guess)}"
    return format_value(field.value) or str(field.state)
