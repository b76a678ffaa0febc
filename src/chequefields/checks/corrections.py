"""Field values entered by a reviewer, and their application to a cheque."""

from collections.abc import Mapping
from dataclasses import replace

from chequefields.checks.base import clear_contradicted_amount
from chequefields.errors import InputError
from chequefields.fields import parsers
from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, DATE, FIELD_SPECS, MICR
from chequefields.results import Cheque, Field, format_value

BLANK = ""
"""The correction for a field in which nothing is written."""
INVALID_DATE = "invalid"
"""The correction for a date that is legible but is not a day of the calendar."""


def parse_correction(key: str, text: str) -> str:
    """Convert what a reviewer typed for the field `key` to the JSON form of its value.

    Returns:
        The serialized value, `BLANK` for no text, or `INVALID_DATE`.

    Raises:
        InputError: If `key` is not a field with a value, or `text` is not a valid value for it.
    """
    if key not in FIELD_SPECS or (parse := FIELD_SPECS[key].parse_input) is None:
        raise InputError(f"{key!r} is not a field that has a value")
    text = text.strip()
    if text == BLANK or (key, text) == (DATE.key, INVALID_DATE):
        return text
    try:
        return format_value(parse(text)) or BLANK
    except ValueError as error:
        raise InputError(f"this {error}") from None


def apply_corrections(cheque: Cheque, corrections: Mapping[str, str]) -> Cheque:
    """Return `cheque` with its fields replaced by `corrections`. Pass the result to `judge`.

    Args:
        cheque: The recognizer's reading, without earlier corrections.
        corrections: An output of `parse_correction` for each corrected field's key. A field that was not
            detected gets the whole cheque as its quad, and a score of 0.
    """
    fields = dict(cheque.iter_fields())
    for key, text in corrections.items():
        fields[key] = _correct_field(fields.get(key) or Field(cheque.corners, 0), key, text)
    # A reviewer's amount stands even against the words; `amounts_agree` reports the difference.
    if AMOUNT_DIGITS.key not in corrections and (
        amount := clear_contradicted_amount(fields.get(AMOUNT_DIGITS.key), [fields.get(AMOUNT_WORDS.key)])
    ):
        fields[AMOUNT_DIGITS.key] = amount
    issues = tuple(issue for issue in cheque.quality_issues if issue.field not in corrections)
    return replace(cheque.replace_fields(fields), quality_issues=issues)


def _correct_field(field: Field, key: str, text: str) -> Field:
    corrected = Field(field.quad, field.score, confidence=1.0, text=field.text)
    if text == BLANK:
        return replace(corrected, state="empty")
    if (key, text) == (DATE.key, INVALID_DATE):
        return replace(corrected, state="unsure", invalid=True)
    value = FIELD_SPECS[key].deserialize_value(text)
    parts = parsers.split_micr(text) if key == MICR.key else None
    return replace(corrected, state="read", value=value, guess=value, own_value=value, parts=parts)
