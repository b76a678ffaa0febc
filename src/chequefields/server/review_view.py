"""Items as the review page shows them: labelled, with dates day first and amounts in Indian grouping."""

import datetime
import re
from decimal import Decimal

from chequefields.checks.corrections import BLANK, INVALID_DATE
from chequefields.checks.dates import INDIA
from chequefields.checks.duplicates import NOT_DUPLICATE, get_file_name
from chequefields.checks.payment import AMOUNTS_AGREE
from chequefields.export.table import escape_unprintable
from chequefields.fields.specs import (
    AMOUNT_WORDS,
    DATE,
    FIELD_SPECS,
    SIGNATURE,
    FieldSpec,
    Value,
)
from chequefields.geometry import Box, compute_bounding_box
from chequefields.register import Correction, Item
from chequefields.register.images import map_to_image
from chequefields.register.items import ItemSummary
from chequefields.register.questions import (
    ATTRIBUTE_CHECKS,
    CHECK_FIELDS,
    FIELD_ORDER,
    Question,
    find_questions,
)
from chequefields.results import Check, Cheque, Field, Page
from chequefields.server.review_schemas import ControlSchema, ItemResponse, QueueEntrySchema

_ATTRIBUTE_QUESTIONS = {
    "signed": "Is it signed?",
    "cancelled": "Is it cancelled?",
    "altered": "Is it altered, other than by a valid correction of the date?",
    "intact": "Is it whole: not torn, and with no field from another cheque?",
    "cts": "Is it a CTS-2010 cheque?",
    "legible": "Is the image clear enough to read?",
}
_SETTING_LABELS = {"on": "presentation date", "payee": "expected payee", "holder": "expected holder"}
_MAX_LOGGED_NAME_COUNT = 3


def format_amount(amount: Decimal) -> str:
    """Group `amount` in lakhs and crores, as in 1,25,000.50. Whole rupees have no decimals."""
    rupees, paise = f"{amount:.2f}".split(".")
    grouped = re.sub(r"(?<=\d)(?=(?:\d\d)*\d{3}$)", ",", rupees)
    return grouped if paise == "00" else f"{grouped}.{paise}"


def build_queue_entry(summary: ItemSummary) -> QueueEntrySchema:
    page = summary.page
    amount_text = "" if summary.amount is None else f"₹{format_amount(summary.amount)}"
    return QueueEntrySchema(
        id=summary.id,
        queue=summary.queue,
        title=_format_title(page),
        on=_format_value(page.on),
        summary="KYC" if page.purpose == "kyc" else amount_text,
    )


def build_item_view(item: Item) -> ItemResponse:
    cheque, settings = item.result, item.settings
    questions = find_questions(cheque) if item.status == "active" else []
    answered = {Question(correction.kind, correction.name) for correction in item.effective_corrections}
    controls = [
        *(_build_check_control(check) for check in cheque.checks if ("check", check.name) in questions),
        *(_build_field_control(cheque, spec) for spec in _select_fields(item)),
        *_build_attribute_controls(cheque),
    ]
    for control in controls:
        question = Question(control.kind, control.name)
        control.is_open, control.is_confirmed = question in questions, question in answered
    return ItemResponse(
        id=item.id,
        queue=item.queue,
        title=_format_title(item.reading),
        on=_format_value(item.on),
        revision=item.revision,
        status=item.status,
        purpose=settings["purpose"],
        payee=settings["payee"],
        holder=settings["holder"],
        bank=cheque.bank,
        checks={
            outcome: list(dict.fromkeys(_format_check(c) for c in cheque.checks if c.outcome == outcome))
            for outcome in ("failed", "unknown", "passed")
        },
        retake_reasons=list(dict.fromkeys(issue.message for issue in cheque.quality_issues)),
        controls=controls,
        log=[_format_correction(correction) for correction in item.corrections],
    )


def _select_fields(item: Item) -> list[FieldSpec]:
    """Return every field for payment; for KYC, the printed ones and any other that a check uses."""
    if item.settings["purpose"] == "payment":
        return list(FIELD_ORDER)
    used_specs = {spec for check in item.result.checks for spec in CHECK_FIELDS.get(check.name, ())}
    return [spec for spec in FIELD_ORDER if spec.is_printed or spec in used_specs]


def _build_field_control(cheque: Cheque, spec: FieldSpec) -> ControlSchema:
    label = spec.label[0].upper() + spec.label[1:] + (", as a number" if spec is AMOUNT_WORDS else "")
    control = ControlSchema(kind="field", name=spec.key, label=label, state="missing")
    if field := dict(cheque.iter_fields()).get(spec.key):
        control.state = "invalid" if field.invalid else field.state
        control.text = _format_value(field.value or field.guess)
        control.box = _get_image_box(cheque, field)
    return control


def _build_attribute_controls(cheque: Cheque) -> list[ControlSchema]:
    check_names = {check.name for check in cheque.checks}
    return [
        ControlSchema(
            kind="attribute",
            name=name,
            label=_ATTRIBUTE_QUESTIONS[name],
            value=getattr(cheque, name),
            box=_get_image_box(cheque, cheque.fields.get(SIGNATURE.key)) if name == "signed" else None,
        )
        for name, check_name in ATTRIBUTE_CHECKS.items()
        if check_name in check_names
    ]


def _build_check_control(check: Check) -> ControlSchema:
    return ControlSchema(kind="check", name=check.name, label=f"{_format_check(check)} Accept this?")


def _get_image_box(cheque: Cheque, field: Field | None) -> Box | None:
    """Return a detected field's bounds as fractions of the stored image."""
    return compute_bounding_box(map_to_image(cheque, field.quad)) if field and field.score else None


def _format_title(page: Page) -> str:
    name = escape_unprintable(get_file_name(page))
    return name if page.page == 1 else f"{name}, page {page.page}"


def _format_value(value: Value | None) -> str:
    if isinstance(value, Decimal):
        return format_amount(value)
    return f"{value:%d/%m/%Y}" if isinstance(value, datetime.date) else value or ""


def _format_dates(text: str) -> str:
    return re.sub(r"\b(\d{4})-(\d\d)-(\d\d)\b", r"\3/\2/\1", text)


def _format_check(check: Check) -> str:
    # A duplicate's reason holds a file name, which may look like a date.
    text = escape_unprintable(
        check.reason if check.name == NOT_DUPLICATE.name else _format_dates(check.reason)
    )
    if check.name == AMOUNTS_AGREE.name:
        text = re.sub(r"\d+(?:\.\d+)?", lambda match: format_amount(Decimal(match[0])), text)
    return (
        f"{text} (Return code {check.return_code})"
        if check.outcome == "failed" and check.return_code
        else text
    )


def _format_correction(correction: Correction) -> str:
    label = correction.name.replace("_", " ")
    if correction.kind == "field":
        label = FIELD_SPECS[correction.name].label
    elif correction.kind == "setting":
        label = _SETTING_LABELS.get(correction.name, label)
    old_text, new_text = (_format_logged(correction, v) for v in (correction.old_value, correction.new_value))
    action = "changed" if correction.undone_id is None else "undid:"
    time = correction.time.astimezone(INDIA)
    return f"{time:%d/%m/%Y %H:%M} IST, {correction.user} {action} {label} from {old_text} to {new_text}"


def _format_logged(correction: Correction, value: object) -> str:
    match value:
        case None:
            return "unknown"
        case bool():
            return "yes" if value else "no"
        case list():
            return (
                f"{len(value)} names" if len(value) > _MAX_LOGGED_NAME_COUNT else "; ".join(value) or "none"
            )
        case str() if correction.kind == "check":
            return "unknown"
        case str() if correction.kind == "field" and (correction.name, value) != (DATE.key, INVALID_DATE):
            return (
                "blank"
                if value == BLANK
                else _format_value(FIELD_SPECS[correction.name].deserialize_value(value))
            )
    return escape_unprintable(_format_dates(str(value)))
