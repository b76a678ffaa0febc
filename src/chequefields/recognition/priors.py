"""What is known about a value before the image is read: the calendar, the branch directory, bank habits."""

import datetime
from collections.abc import Callable

import numpy as np

from chequefields.fields import banks, branches, parsers
from chequefields.fields.specs import Value
from chequefields.geometry import FloatArray
from chequefields.recognition.config import DECODER
from chequefields.recognition.decoders import EMPTY_VALUE, Posterior, get_top_candidate

_CONTRADICTION_ODDS = 1.0
"""Error odds added to an account number whose pitch or MICR line shows a lost or changed digit."""
_OFF_BY_ONE_ODDS, _UNUSUAL_LENGTH_ODDS = 0.15, 0.02
"""Error odds added to one whose length differs from its bank's usual lengths by one digit, or by more."""
_IMPLAUSIBLE_WEIGHT = 0.05
_MAX_DISCOUNTED_PROBABILITY = 0.25
"""An implausible value that the image supports more than this keeps its weight."""
_PLAUSIBLE_YEARS = range(2000, 2040)


def discount_rivals(posterior: Posterior, is_plausible: Callable[[Value], bool]) -> Posterior:
    """Weight down the implausible values of `posterior`, if its top candidate is plausible.

    This raises the confidence of what the image says, and never changes the top candidate.
    """
    candidate = get_top_candidate(posterior)[0]
    if any(p > _MAX_DISCOUNTED_PROBABILITY and not is_plausible(value) for value, p in posterior.items()):
        return posterior
    if candidate is None or not is_plausible(candidate):
        return posterior
    weights = {
        value: probability * (1 if value == EMPTY_VALUE or is_plausible(value) else _IMPLAUSIBLE_WEIGHT)
        for value, probability in posterior.items()
    }
    total = 1 - sum(posterior.values()) + sum(weights.values())
    return {value: weight / total for value, weight in weights.items()}


def is_plausible_date(value: Value) -> bool:
    return isinstance(value, datetime.date) and value.year in _PLAUSIBLE_YEARS


def weigh_ifsc(micr: str | None, value: Value) -> float:
    """Return the prior weight of the IFSC `value` on a cheque whose most probable MICR line is `micr`."""
    ifsc, parts = str(value), parsers.split_micr(micr) if micr else None
    unknown_prefix, other_bank, unlisted, other_sort_code = DECODER.ifsc_priors
    if ifsc[:4] not in banks.BANK_PREFIXES:
        return unknown_prefix
    weight = 1.0
    if parts and parts["bank"] not in banks.get_micr_bank_codes(ifsc):
        weight *= other_bank
    if not branches.is_listed(ifsc) and ifsc[:4] not in banks.MERGERS:
        weight *= unlisted
    if not micr or branches.get_sort_code(ifsc) != micr.split()[1]:
        weight *= other_sort_code
    return weight


def support_account_number(posterior: Posterior, ifsc: str | None, short_number: str | None) -> Posterior:
    """Discount rivals that have an unusual length for the bank, or do not end in `short_number`."""
    if ifsc and (lengths := banks.get_account_number_lengths(ifsc)):
        posterior = discount_rivals(posterior, lambda value: len(str(value)) in lengths)
    if short_number:
        posterior = discount_rivals(posterior, lambda value: str(value).endswith(short_number))
    return posterior


def compute_account_error_odds(
    number: str, centers: FloatArray, ifsc: str | None, short_number: str | None
) -> float:
    """Return the odds that `number` lost or gained a digit, from evidence that the network does not use.

    Args:
        number: The top candidate.
        centers: The time step of each character that the network emitted.
        ifsc: The top candidate for the IFSC, which gives the bank's usual lengths.
        short_number: The account number in the MICR line; many banks print the last six digits there.
    """
    gaps = np.diff(centers)
    if len(gaps) > 1 and gaps.max() > DECODER.max_pitch_ratio * np.median(gaps) + 1:
        return _CONTRADICTION_ODDS
    if short_number and not number.endswith(short_number):
        mismatch_count = sum(a != b for a, b in zip(number[::-1], short_number[::-1], strict=False))
        # A short number of mostly zeros is a product code, and matches by chance.
        if len(set(short_number)) > 2 and (mismatch_count == 1 or number.endswith(short_number[:-1])):
            return _CONTRADICTION_ODDS
    lengths = banks.get_account_number_lengths(ifsc) if ifsc else ()
    distance = min((abs(len(number) - length) for length in lengths), default=0)
    return {0: 0, 1: _OFF_BY_ONE_ODDS}.get(distance, _UNUSUAL_LENGTH_ODDS)
