"""An item's current result, derived from the machine's reading and the correction log."""

import datetime
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import lru_cache

from chequefields.checks import ExpectedNames, Rules, apply_corrections, judge
from chequefields.checks.base import CheckDefinition, merge_checks
from chequefields.checks.clearing import VIEWS_AGREE
from chequefields.checks.positive_pay import POSITIVE_PAY
from chequefields.register.items import Correction, Item
from chequefields.register.questions import CHECK_FIELDS
from chequefields.results import Check, Cheque, Json

_STATUS_CHECKS = {
    "returned": CheckDefinition("not_returned").failed("The cheque was marked as returned."),
    "removed": CheckDefinition("not_removed").failed("The item was removed."),
}

index_names = lru_cache(maxsize=8)(ExpectedNames)
"""Indexes a tuple of names once for all the items of a run."""


def get_batch_checks(cheque: Cheque) -> Json:
    """Return the checks whose inputs are not stored, in JSON form by name. They cannot be recomputed."""
    return {c.name: asdict(c) for c in cheque.checks if c.name in (VIEWS_AGREE.name, POSITIVE_PAY.name)}


def derive_result(item: Item, settings: Json, check_duplicate: Callable[[Cheque], Check]) -> Cheque:
    """Apply the corrections of `item` to its reading, and judge the cheque.

    Args:
        item: The item. Its `result` is ignored.
        settings: What to judge for, in the form of `Item.settings`.
        check_duplicate: Returns `not_duplicate` for the corrected cheque.
    """
    reading = item.reading.cheques[0]
    cheque = apply_corrections(reading, item.get_corrected_values("field"))
    cheque = judge(
        replace(cheque, checks=(), **item.get_corrected_values("attribute")),
        datetime.date.fromisoformat(settings["on"]),
        settings["purpose"],
        Rules(**settings["rules"]),
        payee=index_names(tuple(settings["payee"])),
        holder=index_names(tuple(settings["holder"])),
    )
    checks = [
        _reopen_if_outdated(Check(**check), reading, cheque) for check in settings["batch_checks"].values()
    ]
    if settings["purpose"] == "payment":
        checks.append(check_duplicate(cheque))
    if item.status != "active":
        checks.append(_STATUS_CHECKS[item.status])
    cheque = merge_checks(cheque, *checks)
    return merge_checks(cheque, *_iter_answered_checks(cheque, item.effective_corrections))


def _reopen_if_outdated(check: Check, reading: Cheque, corrected: Cheque) -> Check:
    """Return `check` as unknown if a correction changed a value on which its outcome rested."""
    for spec in CHECK_FIELDS.get(check.name, ()):
        before, after = reading.fields.get(spec.key), corrected.fields.get(spec.key)
        if before is None or after is None or before.guess == after.guess:
            continue
        if check.outcome == "passed" or (check.outcome == "failed" and before.state == "read"):
            reason = (
                f"The {spec.label} was corrected after the comparison with the list. It said: {check.reason}"
            )
            return replace(check, outcome="unknown", reason=reason)
    return check


def _iter_answered_checks(cheque: Cheque, corrections: Iterable[Correction]) -> Iterator[Check]:
    """Yield each unknown check that a reviewer decided, unless its inputs have changed since."""
    answers: dict[tuple[str, str], Correction] = {}
    for correction in corrections:
        if correction.kind == "check":
            answers[correction.name, correction.old_value] = correction
        elif correction.kind != "status":
            answers.clear()
    for check in cheque.checks:
        if check.outcome == "unknown" and (answer := answers.get((check.name, check.reason))):
            definition = CheckDefinition(check.name, check.return_code)
            if answer.new_value:
                yield definition.passed(f"Accepted by {answer.user}: {check.reason}")
            else:
                yield definition.failed(f"Rejected by {answer.user}: {check.reason}")
