"""Several images of one cheque, such as a clearing item's gray front, bitonal front and back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from chequefields.checks.base import (
    CheckDefinition,
    clear_contradicted_amount,
    get_standalone_value,
    get_value,
    merge_checks,
)
from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
    AMOUNT_DIGITS,
    AMOUNT_WORDS,
    DATE,
    FIELD_SPECS,
    FIELDS,
    IFSC,
    MICR,
)
from chequefields.geometry import as_quad, compute_homography, transform_points
from chequefields.results import Cheque, Field, Page, QualityIssue

VIEWS_AGREE = CheckDefinition("views_agree")
_IDENTITY_KEYS = (MICR.key, ACCOUNT_NUMBER.key)
_DISCRIMINATING_KEYS = (MICR.key, AMOUNT_DIGITS.key)
_PAYMENT_KEYS = (*_IDENTITY_KEYS, DATE.key, AMOUNT_DIGITS.key)
_COMPARED_KEYS = (*_PAYMENT_KEYS, IFSC.key, AMOUNT_WORDS.key)
_ATTRIBUTES = ("signed", "cancelled", "cts")
_MIN_CONFLICT_CONFIDENCE = 0.5
"""A guess with a higher confidence makes a different value from another image unsure."""


class _ChequeOnPage(NamedTuple):
    cheque: Cheque
    page_number: int | None


def find_distinct_cheques(pages: Iterable[Page]) -> list[Cheque]:
    """Return one file's cheques with each counted once, by the image that passed or has the most values."""
    candidates = [_ChequeOnPage(cheque, page.page) for page in pages for cheque in page.cheques]
    distinct: list[Cheque] = []
    # Two images of one cheque share the guess for the MICR line or, if either line is unread, for the amount.
    # The index is keyed by the guess and by whether the MICR line was read.
    index: defaultdict[tuple[object, bool], list[_ChequeOnPage]] = defaultdict(list)
    for candidate in sorted(candidates, key=lambda candidate: _rank_image(candidate.cheque), reverse=True):
        micr, amount = (
            field and field.guess for field in map(candidate.cheque.fields.get, _DISCRIMINATING_KEYS)
        )
        is_micr_read = bool(get_value(candidate.cheque, MICR.key))
        index_keys = [(micr, True), (micr, False), (amount, False)]
        if not is_micr_read:
            index_keys.append((amount, True))
        if not any(_is_same_cheque(candidate, other) for key in index_keys if key[0] for other in index[key]):
            distinct.append(candidate.cheque)
            index[micr, is_micr_read].append(candidate)
            index[amount, is_micr_read].append(candidate)
    return distinct


def merge_clearing_images(pages: Sequence[Page]) -> Page:
    """Merge the recognized pages of one file into one clearing item. Pass its cheque to `judge` afterwards.

    The result has the page number and coordinates of the first image of the front. A value that any image
    gave is kept unless another contradicts it; then it is unsure, and `views_agree` is unknown. An item with
    an unusable page is that page's error, and one with no front has the status "no_cheque".
    """
    if error_page := next((page for page in pages if page.status == "error"), None):
        return error_page
    front_pages = [page for page in pages if page.cheques]
    if not front_pages:
        return pages[0]
    merged = _merge_cheques([cheque for page in front_pages for cheque in page.cheques])
    return replace(front_pages[0], cheques=(merged,))


def _rank_image(cheque: Cheque) -> tuple[bool, int]:
    return cheque.verdict == "pass", sum(get_value(cheque, key) is not None for key in FIELDS)


def _is_same_cheque(first: _ChequeOnPage, second: _ChequeOnPage) -> bool:
    cheques = first.cheque, second.cheque

    def get_fields(key: str) -> list[Field]:
        return [field for cheque in cheques if (field := cheque.fields.get(key))]

    if all(get_value(cheque, MICR.key) for cheque in cheques):
        return all(len({field.value for field in get_fields(key)} - {None}) <= 1 for key in _PAYMENT_KEYS)
    # With a MICR line unread, no field may conflict, and a discriminating field must have the same guess.
    if any(_has_conflict(get_fields(key)) for key in _COMPARED_KEYS):
        return False
    if len({field.guess for field in get_fields(MICR.key) if _is_likely(field)}) > 1:
        return False
    # Cheques on one page are often instalments of the same amount.
    keys = (MICR.key,) if first.page_number == second.page_number else _DISCRIMINATING_KEYS
    guesses = ([field.guess for field in get_fields(key) if field.guess is not None] for key in keys)
    return any(len(pair) == 2 and pair[0] == pair[1] for pair in guesses)


def _merge_cheques(cheques: Sequence[Cheque]) -> Cheque:
    first = cheques[0]
    readings: dict[str, list[Field]] = {key: [] for key in FIELD_SPECS}
    for cheque in cheques:
        for key, field in cheque.iter_fields():
            readings[key].append(_transform_field(field, cheque, first))
    attributes = {name: {getattr(cheque, name) for cheque in cheques} - {None} for name in _ATTRIBUTES}
    conflicts = [key for key, fields in readings.items() if _has_conflict(fields)]
    conflicts += [name for name, values in attributes.items() if len(values) > 1]

    # Images of different cheques must not contribute values to each other.
    are_different_cheques = any(key in conflicts for key in _IDENTITY_KEYS)
    fields = {
        key: _merge_fields(found, are_different_cheques or key in conflicts)
        for key, found in readings.items()
    }
    # The figures may come from one image, and the words that contradict them from another.
    fields[AMOUNT_DIGITS.key] = clear_contradicted_amount(
        fields[AMOUNT_DIGITS.key], readings[AMOUNT_WORDS.key]
    )
    signed, cancelled, cts = (values.pop() if len(values) == 1 else None for values in attributes.values())
    merged = replace(
        first.replace_fields(fields),
        signed=signed,
        cancelled=cancelled,
        cts=cts,
        legible=_combine_flags([cheque.legible for cheque in cheques], dominant=True),
        # A bitonal image can lose correction fluid or a tear, so a fault or a doubt in any image holds.
        altered=_combine_flags([cheque.altered for cheque in cheques], dominant=True),
        intact=_combine_flags([cheque.intact for cheque in cheques], dominant=False),
        quality_issues=_merge_quality_issues(cheques, fields),
    )
    if conflicts:
        return merge_checks(merged, VIEWS_AGREE.unknown(f"The images disagree on: {', '.join(conflicts)}."))
    reason = "The images of the front agree." if len(cheques) > 1 else "There is one image of the front."
    return merge_checks(merged, VIEWS_AGREE.passed(reason))


def _combine_flags(flags: Sequence[bool | None], dominant: bool) -> bool | None:
    """Return `dominant` if any flag has that value, otherwise None if any is None."""
    if dominant in flags:
        return dominant
    return None if None in flags else not dominant


def _merge_quality_issues(
    cheques: Sequence[Cheque], fields: dict[str, Field | None]
) -> tuple[QualityIssue, ...]:
    """Keep the issues that every image has, and those of a field that is still unsure."""
    unsure_keys = {key for key, field in fields.items() if field and field.state == "unsure"}
    issues_by_image = [
        {(issue.code, issue.field): issue for issue in cheque.quality_issues} for cheque in cheques
    ]
    merged = {key: issue for issues in issues_by_image for key, issue in issues.items()}
    return tuple(
        issue
        for key, issue in merged.items()
        if issue.field in unsure_keys or all(key in issues for issues in issues_by_image)
    )


def _transform_field(field: Field, source: Cheque, target: Cheque) -> Field:
    """Map `field` from the page coordinates of `source` to those of `target`."""
    if source is target:
        return field
    homography = compute_homography(source.corners, target.corners)
    return replace(field, quad=as_quad(transform_points(homography, field.quad)))


def _has_conflict(fields: Sequence[Field]) -> bool:
    """Return whether two fields are each confident of something different: a value, empty, or invalid."""
    claims = set()
    for field in fields:
        if (value := get_standalone_value(field)) is not None:
            claims.add(_normalize_value(value))
        elif field.state == "empty" or field.invalid:
            claims.add("" if field.state == "empty" else None)
    return len(claims) > 1


def _normalize_value(value: object) -> object:
    return "".join(value.casefold().split()) if isinstance(value, str) else value


def _is_likely(field: Field) -> bool:
    return (field.confidence or 0) > _MIN_CONFLICT_CONFIDENCE


def _rank_field(field: Field) -> tuple[bool, ...]:
    """Writing in any image outranks an empty field, since a bitonal image can lose faint ink."""
    return (
        field.state == "read",
        get_standalone_value(field) is not None,
        field.invalid,
        field.state != "empty",
    )


def _merge_fields(fields: Sequence[Field], has_conflict: bool) -> Field | None:
    if not fields:
        return None
    best = max(fields, key=_rank_field)
    has_other_guess = any(
        field.state == "unsure"
        and _is_likely(field)
        and _normalize_value(field.guess) != _normalize_value(best.guess)
        for field in fields
    )
    if best.state is None or not (has_conflict or has_other_guess):
        return best
    return replace(best, state="unsure", value=None, own_value=None, invalid=False, time_steps=None)
