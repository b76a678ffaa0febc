"""Checks that a cheque can be paid: image quality, layout, cancellation, signature, amounts and payee."""

from collections.abc import Collection

from chequefields.checks.base import CheckDefinition, get_standalone_value
from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, PAYEE
from chequefields.results import Check, Cheque

LEGIBLE = CheckDefinition("legible", 39)
CTS = CheckDefinition("cts_2010", 37)
NOT_CANCELLED = CheckDefinition("not_cancelled")
SIGNED = CheckDefinition("signed", 13)
AMOUNTS_AGREE = CheckDefinition("amounts_agree", 34)
PAYEE_FILLED = CheckDefinition("payee_filled")


def check_legible(cheque: Cheque, required_keys: Collection[str]) -> Check:
    """Judge the image quality. A quality issue prevents a pass only if a field that it affects was not read.

    Args:
        cheque: A cheque that has been read.
        required_keys: The keys of the fields that the purpose needs.
    """
    advice = "".join(f" {message}" for message in dict.fromkeys(i.message for i in cheque.quality_issues))
    if cheque.legible is False:
        return LEGIBLE.failed(f"The image is too poor to read.{advice}")
    fields = dict(cheque.iter_fields())
    unread_keys = {key for key in required_keys if key not in fields or fields[key].state != "read"}
    affected_keys = {issue.field for issue in cheque.quality_issues}
    if None in affected_keys:
        # A handwritten payee is often unsure in a good image, so it is no evidence against this one.
        affected_keys |= {
            key for key, field in fields.items() if field.state == "unsure" and key != PAYEE.key
        }
        affected_keys |= unread_keys - fields.keys()
    if cheque.legible is None or affected_keys & unread_keys:
        return LEGIBLE.unknown(f"The image may be too poor to read.{advice}")
    if advice:
        return LEGIBLE.passed("The image has quality issues, but they did not prevent reading.")
    return LEGIBLE.passed("The image is clear enough to read.")


def check_cts(cheque: Cheque) -> Check:
    return CTS.from_flag(
        cheque.cts,
        passed="The cheque has the CTS-2010 layout.",
        failed="The cheque is from before CTS-2010 and is no longer cleared.",
        unknown="The cheque may be from before CTS-2010.",
    )


def check_not_cancelled(cheque: Cheque) -> Check:
    return NOT_CANCELLED.from_flag(
        None if cheque.cancelled is None else not cheque.cancelled,
        passed="The cheque is not cancelled.",
        failed="The cheque is cancelled.",
        unknown="The cheque may be cancelled.",
    )


def check_signed(cheque: Cheque) -> Check:
    return SIGNED.from_flag(
        cheque.signed,
        passed="A signature is present; whose it is was not verified.",
        failed="There is no signature.",
        unknown="It is not clear whether there is a signature.",
    )


def check_amounts_agree(cheque: Cheque) -> Check:
    """Pass only if the amounts in figures and in words were both read, and are equal."""
    fields = {"figures": cheque.fields.get(AMOUNT_DIGITS.key), "words": cheque.fields.get(AMOUNT_WORDS.key)}
    empty_labels = [label for label, field in fields.items() if field and field.state == "empty"]
    if empty_labels:
        return AMOUNTS_AGREE.failed(f"The amount is not written in {' or '.join(empty_labels)}.")
    amount_digits, amount_words = map(get_standalone_value, fields.values())
    if amount_digits is not None and amount_words is not None and amount_digits != amount_words:
        return AMOUNTS_AGREE.failed(f"The figures say {amount_digits} but the words say {amount_words}.")
    unread_labels = [label for label, field in fields.items() if field is None or field.state != "read"]
    if unread_labels:
        return AMOUNTS_AGREE.unknown(
            f"The amount in {' and '.join(unread_labels)} could not be read confidently."
        )
    return AMOUNTS_AGREE.passed(f"Words and figures both say {amount_digits}.")


def check_payee_filled(cheque: Cheque) -> Check:
    """Pass if the payee has a top candidate, even one below the confidence threshold."""
    payee = cheque.fields.get(PAYEE.key)
    if payee and payee.state == "empty":
        return PAYEE_FILLED.failed("The payee is blank.")
    if payee and payee.guess:
        return PAYEE_FILLED.passed("The payee is filled in.")
    return PAYEE_FILLED.unknown("The payee was not found, or is not clearly filled in.")
