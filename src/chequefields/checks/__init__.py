"""Validation of cheques that have been read. The checks use only the result types.

In order of use: `merge_clearing_images` (for a clearing item), `judge`, then `IssuedCheques.check` and the
duplicate check (in a batch). Each step recomputes the verdict.
"""

from chequefields.checks.clearing import find_distinct_cheques, merge_clearing_images
from chequefields.checks.corrections import apply_corrections, parse_correction
from chequefields.checks.dates import get_today_in_india
from chequefields.checks.duplicates import DuplicateTracker
from chequefields.checks.names import ExpectedNames, Names
from chequefields.checks.positive_pay import IssuedCheques
from chequefields.checks.validation import Rules, judge

__all__ = [
    "DuplicateTracker",
    "ExpectedNames",
    "IssuedCheques",
    "Names",
    "Rules",
    "apply_corrections",
    "find_distinct_cheques",
    "get_today_in_india",
    "judge",
    "merge_clearing_images",
    "parse_correction",
]
