"""What all checks share: outcome constructors, the verdict, and accessors for accepted values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chequefields.fields.parsers import split_micr
from chequefields.fields.specs import MICR, Value
from chequefields.results import Check, Cheque, Field


@dataclass(frozen=True)
class CheckDefinition:
    """A check's name and clearing return code. The code is reported only when the check does not pass."""

    name: str
    return_code: int | None = None

    def passed(self, reason: str) -> Check:
        return Check(self.name, "passed", reason)

    def failed(self, reason: str) -> Check:
        return Check(self.name, "failed", reason, self.return_code)

    def unknown(self, reason: str) -> Check:
        return Check(self.name, "unknown", reason, self.return_code)

    def from_flag(self, is_passed: bool | None, *, passed: str, failed: str, unknown: str) -> Check:
        """Return the outcome for True, False or None, with the reason given for that outcome."""
        if is_passed is None:
            return self.unknown(unknown)
        return self.passed(passed) if is_passed else self.failed(failed)


def merge_checks(cheque: Cheque, *checks: Check) -> Cheque:
    """Return `cheque` with `checks` added, replacing any of the same name, and its verdict recomputed."""
    merged = tuple({check.name: check for check in (*cheque.checks, *checks)}.values())
    outcomes = {check.outcome for check in merged}
    if "failed" in outcomes:
        return replace(cheque, checks=merged, verdict="fail")
    return replace(cheque, checks=merged, verdict="pass" if outcomes == {"passed"} else "review")


def get_value(cheque: Cheque, key: str) -> Value | None:
    """Return the value of the field `key`, or None if the field is absent or its state is not "read"."""
    field = cheque.fields.get(key)
    return field.value if field else None


def get_standalone_value(field: Field | None) -> Value | None:
    """Return the value accepted from `field` alone, even if another field contradicts it."""
    if field is None:
        return None
    return field.value if field.own_value is None else field.own_value


def get_micr_part(cheque: Cheque, part: str) -> str | None:
    """Return one of the MICR line's `parts`, or None if the line was not read."""
    micr = get_value(cheque, MICR.key)
    return split_micr(micr)[part] if isinstance(micr, str) else None


def get_micr_sort_code(cheque: Cheque) -> str | None:
    """Return the MICR line's nine digits for city, bank and branch, or None if the line was not read."""
    return "".join(get_micr_part(cheque, part) or "" for part in ("city", "bank", "branch")) or None


def clear_contradicted_amount(amount: Field | None, words: Sequence[Field | None]) -> Field | None:
    """Return `amount`, marked unsure if the standalone value of any field in `words` differs from it."""
    if amount is None or amount.value is None:
        return amount
    if all(get_standalone_value(field) in (None, amount.value) for field in words):
        return amount
    return replace(amount, state="unsure", value=None, own_value=amount.value)
