"""Recognition metrics by field: outcomes, character error rate, risk against coverage, and calibration."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from chequefields.evaluation.confidence_intervals import Estimate, estimate_proportion
from chequefields.evaluation.matching import Comparison, FieldPair, is_same_value, normalize_value
from chequefields.evaluation.metrics import (
    CurvePoint,
    compute_calibration_error,
    compute_character_error_rate,
    compute_risk_coverage,
)
from chequefields.fields.specs import FIELDS, HOLDER
from chequefields.results import format_value

Outcome = Literal["right", "wrong", "unsure", "invented"]


@dataclass(frozen=True)
class ValueScore:
    """The metrics of one field, or of all. The attribute names are keys of `report.json`.

    Attributes:
        filled: The support: fields with a labelled, non-empty value.
        right: Those accepted with the correct value.
        wrong: Those accepted with another value, or reported as empty.
        unsure: Those abstained on, or not detected.
        invented: False positives: values where the field is unfilled or absent, or there is no cheque.
        best_guess_right: Filled fields whose top candidate is correct, accepted or not.
        share_right: `right / filled`.
        error_rate: `wrong + invented`, as a fraction of `right + wrong + invented`.
        curve: Risk against coverage, over the top candidates of the filled fields.
        character_error_rate: Of the normalized top candidates; a missing one counts as an empty string.
        calibration_error: The expected calibration error of the top candidates' confidences.
    """

    filled: int
    right: int
    wrong: int
    unsure: int
    invented: int
    best_guess_right: int
    share_right: Estimate | None
    error_rate: Estimate | None
    curve: tuple[CurvePoint, ...]
    character_error_rate: float | None
    calibration_error: float | None


def score_values(comparisons: Sequence[Comparison]) -> dict[str, ValueScore]:
    """Return the score of each field with labelled values, of "all" eight together, and of the holder.

    The result is empty for the output of `locate`.
    """
    pairs = [pair for comparison in comparisons for pair in comparison.fields_with_holders]
    if not any(pair.prediction and pair.prediction.state for pair in pairs):
        return {}
    keys_by_row = {**{key: (key,) for key in FIELDS}, "all": FIELDS, HOLDER.key: (HOLDER.key,)}
    scorable = list(filter(classify_outcome, pairs))
    rows = {row: [pair for pair in scorable if pair.name in keys] for row, keys in keys_by_row.items()}
    return {row: _score_pairs(row_pairs) for row, row_pairs in rows.items() if row_pairs}


def classify_outcome(pair: FieldPair) -> Outcome | None:
    """Return None if the expected value is unknown, or if no value is expected and none was given."""
    if pair.expected_value is None:
        return None
    value = format_value(pair.prediction.value) if pair.prediction else None
    if not pair.expected_value:
        return "invented" if value else None
    if value:
        return "right" if is_same_value(pair.name, value, pair.expected_value) else "wrong"
    return "wrong" if pair.prediction and pair.prediction.state == "empty" else "unsure"


def _score_pairs(pairs: Sequence[FieldPair]) -> ValueScore:
    counts = Counter(map(classify_outcome, pairs))
    error_count = counts["wrong"] + counts["invented"]
    filled = [pair for pair in pairs if pair.expected_value]
    candidates, references, confidences, correct = [], [], [], []
    for pair in filled:
        candidate = _get_top_candidate(pair)
        candidates.append(normalize_value(pair.name, candidate or ""))
        references.append(normalize_value(pair.name, pair.expected_value or ""))
        if pair.prediction and candidate is not None:
            confidences.append(pair.prediction.confidence or 0.0)
            correct.append(is_same_value(pair.name, candidate, pair.expected_value))
    return ValueScore(
        filled=len(filled),
        right=counts["right"],
        wrong=counts["wrong"],
        unsure=counts["unsure"],
        invented=counts["invented"],
        best_guess_right=sum(correct),
        share_right=estimate_proportion(counts["right"], len(filled)),
        error_rate=estimate_proportion(error_count, error_count + counts["right"]),
        curve=compute_risk_coverage(confidences, correct, len(filled)),
        character_error_rate=compute_character_error_rate(candidates, references),
        calibration_error=compute_calibration_error(confidences, correct),
    )


def _get_top_candidate(pair: FieldPair) -> str | None:
    if not pair.prediction:
        return None
    return format_value(pair.prediction.guess) or format_value(pair.prediction.value)
