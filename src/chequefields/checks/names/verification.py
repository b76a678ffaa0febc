"""The `payee_matches` and `holder_matches` checks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from chequefields.checks.base import CheckDefinition
from chequefields.checks.names.expected_names import ExpectedNames
from chequefields.checks.names.likelihood import ILLEGIBLE, LineOutput
from chequefields.checks.names.scoring import AlternativeClass, NameScore, score_name
from chequefields.checks.names.variants import Name
from chequefields.fields.specs import HOLDER, PAYEE, FieldSpec
from chequefields.results import Check, Cheque

PAYEE_MATCHES = CheckDefinition("payee_matches")
HOLDER_MATCHES = CheckDefinition("holder_matches")

_SELF = ExpectedNames(["Self", "Myself", "Ourselves", "Self only"])
_UNNAMED_PAYEE = re.compile(r"self|yoursel|ourselves|cash|bearer")
_ACCOUNT_NUMBER_SUFFIX = re.compile(
    r"(?: (?:sb|ca))?(?:(?: ?a ?/ ?c| ac| acct?| account)(?=(?:\D*\d){5}).*|(?: no)? (?:\d ?){9,})$| only ?$"
)
_JOINT_SEPARATOR = re.compile(r"(?<!\bm)(?<!\b[sdwc])/|&| (?:and|or) ")
"""Not the slash of "M/s", "S/o", "D/o", "W/o" or "C/o"."""
_HIDING_ISSUES = ("truncated", "occluded", "overlapping")
_MIN_LETTER_COUNT = 2


@dataclass(frozen=True)
class NameThresholds:
    """The decision thresholds for a `NameScore`, tuned by `benchmarks/name_verification.py`."""

    max_log_ratios: Mapping[AlternativeClass, float]
    """A name passes only if no alternative is more likely than it by more than this."""
    max_loss_per_letter: float
    """A name passes only if the writing supports it this well."""
    max_failing_similarity: float
    max_failing_greedy_loss: float
    """A name fails only if the writing is this dissimilar and this clear."""

    def decide(self, score: NameScore) -> Literal["passed", "failed", "unknown"]:
        is_best = all(ratio <= self.max_log_ratios[kind] for kind, ratio in score.log_ratios.items())
        if is_best and score.loss_per_letter <= self.max_loss_per_letter:
            return "passed"
        is_clear = score.greedy_loss_per_letter <= self.max_failing_greedy_loss
        return "failed" if is_clear and score.similarity <= self.max_failing_similarity else "unknown"


THRESHOLDS = NameThresholds(
    max_log_ratios={"known_word": 0, "non_word": 3, "short_word": 1, "extra_text": 0},
    max_loss_per_letter=1.0,
    max_failing_similarity=0.6,
    max_failing_greedy_loss=0.5,
)


def check_holder(cheque: Cheque, names: ExpectedNames) -> Check:
    """Check that the printed account holder, or one of joint holders, is one of `names`."""
    return _check_field(HOLDER_MATCHES, cheque, HOLDER, names)


def check_payee(cheque: Cheque, names: ExpectedNames) -> Check:
    """Check that the payee is one of `names`. A cheque to "Self" passes if its holder is one of them."""
    check = _check_field(PAYEE_MATCHES, cheque, PAYEE, names)
    line = get_line_output(cheque, PAYEE)
    if check.outcome == "passed" or line is None:
        return check
    if _check_field(PAYEE_MATCHES, cheque, PAYEE, _SELF).outcome == "passed":
        holder_check = check_holder(cheque, names)
        reason = f"The payee is Self. {holder_check.reason}"
        return (
            PAYEE_MATCHES.passed(reason)
            if holder_check.outcome == "passed"
            else PAYEE_MATCHES.unknown(reason)
        )
    if _UNNAMED_PAYEE.match(line.letters):
        return PAYEE_MATCHES.unknown("The payee line names no person or firm.")
    return check


def get_line_output(cheque: Cheque, spec: FieldSpec) -> LineOutput | None:
    """Return the recognizer's output for a field; without one, as in stored results, its accepted value."""
    field = dict(cheque.iter_fields()).get(spec.key)
    if field and field.time_steps is not None:
        return LineOutput.from_time_steps(field.time_steps)
    return LineOutput.from_text(str(field.value)) if field and field.value else None


def iter_scores(line: LineOutput, spec: FieldSpec, names: ExpectedNames) -> Iterator[tuple[str, NameScore]]:
    """Yield each candidate among `names` with its score, for each part of `line` that may be a whole name."""
    for part in (line, *(_split_joint_holders(line) if spec is HOLDER else _strip_account_number(line))):
        if len(part.letters) >= _MIN_LETTER_COUNT:
            for text, name in names.find_candidates(Name.parse(part.text)).items():
                yield text, score_name(part, name)


def _check_field(definition: CheckDefinition, cheque: Cheque, spec: FieldSpec, names: ExpectedNames) -> Check:
    field = dict(cheque.iter_fields()).get(spec.key)
    if field is None:
        return definition.unknown(f"The {spec.label} was not found.")
    if field.state == "empty":
        return definition.failed(f"The {spec.label} is blank.")
    if any(issue.field == spec.key and issue.code in _HIDING_ISSUES for issue in cheque.quality_issues):
        return definition.unknown(f"Part of the {spec.label} may be hidden.")
    if (line := get_line_output(cheque, spec)) is None:
        return definition.unknown(f"The {spec.label} could not be read confidently.")
    outcomes = set()
    for text, score in iter_scores(line, spec, names):
        if (outcome := THRESHOLDS.decide(score)) == "passed":
            return definition.passed(f"The {spec.label} matches {text}.")
        outcomes.add(outcome)
    expected = names.describe()
    if outcomes == {"failed"} and field.guess and ILLEGIBLE not in line.letters:
        return definition.failed(f"The {spec.label} reads as {field.guess}, not {expected}.")
    guess = f", which reads as {field.guess}," if field.guess else ""
    return definition.unknown(f"The {spec.label}{guess} could not be confirmed as {expected}.")


def _strip_account_number(line: LineOutput) -> list[LineOutput]:
    """Return the payee line without a trailing account number or "only", if it has one."""
    match = _ACCOUNT_NUMBER_SUFFIX.search(line.text)
    return [line.slice_text(0, match.start())] if match else []


def _split_joint_holders(line: LineOutput) -> list[LineOutput]:
    """Return each of joint holders. "Rao & Sons" and "Larsen & Toubro" are not joint holders."""
    separators = list(_JOINT_SEPARATOR.finditer(line.text))
    if not separators or Name.parse(line.text).is_firm:
        return []
    starts = [0, *(separator.end() for separator in separators)]
    ends = [*(separator.start() for separator in separators), len(line.text)]
    spans = list(zip(starts, ends, strict=True))
    if any(len(line.text[start:end].split()) < 2 for start, end in spans):
        return []
    return [line.slice_text(start, end) for start, end in spans]
