"""The full evaluation report: counts, detection and recognition metrics, and the prior's scores."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chequefields.datasets.formats.jsonl import ATTRIBUTES
from chequefields.datasets.samples import Sample
from chequefields.evaluation.detection_metrics import BoxScore, score_boxes
from chequefields.evaluation.matching import Comparison, build_page, compare
from chequefields.evaluation.recognition_metrics import ValueScore, score_values
from chequefields.prior import Prior, build_full_image_cheque

BoxScores = Mapping[str, BoxScore]


@dataclass(frozen=True)
class Report:
    """The result of `evaluate`. The attribute names, and the keys of `counts`, are keys of `report.json`.

    Attributes:
        counts: Images, cheques, verdicts, and errors in `signed` and `cancelled`.
        boxes: Detection metrics by field, "six" and "eight".
        values: Recognition metrics by field, "all" and "holder".
        prior: The detection metrics of the mean-box prior.
        prior_per_bank: Those of a prior for each bank.
        prior_fitted_on: A description of the priors' training data.
        groups: Detection metrics for each group of `by`.
        value_groups: Recognition metrics over all fields, for each group of `by`.
    """

    counts: Mapping[str, int]
    boxes: BoxScores
    values: Mapping[str, ValueScore]
    prior: BoxScores
    prior_per_bank: BoxScores
    prior_fitted_on: str
    groups: Mapping[str, BoxScores]
    value_groups: Mapping[str, ValueScore]


def evaluate(
    comparisons: Sequence[Comparison], training: Sequence[Sample] = (), by: str | None = None
) -> Report:
    """Compute every metric.

    Args:
        comparisons: One for each image, from `compare`.
        training: The samples that the prior is fitted on. If empty, the evaluated samples are used, which
            overestimates the prior's scores.
        by: Also score each group of images with one value of "split", "bank" or another key of their labels.
    """
    samples = [comparison.sample for comparison in comparisons]
    groups = _group_comparisons(comparisons, by) if by else {}
    value_scores = {name: score_values(group) for name, group in groups.items()}
    return Report(
        counts=_count_outcomes(comparisons),
        boxes=score_boxes(comparisons),
        values=score_values(comparisons),
        prior=score_prior(samples, training or samples, per_bank=False),
        prior_per_bank=score_prior(samples, training or samples, per_bank=True),
        prior_fitted_on=f"{len(training)} training images" if training else "the evaluated images",
        groups={name: score_boxes(group) for name, group in groups.items()},
        value_groups={name: scores["all"] for name, scores in value_scores.items() if "all" in scores},
    )


def score_prior(samples: Sequence[Sample], training: Sequence[Sample], per_bank: bool) -> BoxScores:
    """Score on `samples` the prior of `training`. With `per_bank`, a bank in `training` has its own prior."""
    global_prior = Prior.fit(training)
    bank_priors = Prior.fit_per_bank(training) if per_bank else {}
    comparisons = []
    for sample in samples:
        size = sample.width, sample.height
        cheque = build_full_image_cheque(bank_priors.get(sample.bank or "", global_prior).boxes, *size)
        comparisons.append(compare(sample, build_page(sample, [cheque], size)))
    return score_boxes(comparisons)


def _count_outcomes(comparisons: Sequence[Comparison]) -> dict[str, int]:
    pairs = [pair for comparison in comparisons for pair in comparison.cheques]
    decisions, false_box_count = Counter[str](), 0
    for pair in pairs:
        label, prediction = pair.ground_truth, pair.prediction
        if prediction and prediction.verdict:
            decisions[f"verdict {prediction.verdict}"] += 1
        if not (label and prediction):
            continue
        false_box_count += sum(
            bool(prediction.fields.get(key)) for key, box in label.fields.items() if not box
        )
        for attribute in ATTRIBUTES if prediction.verdict else ():
            expected, actual = getattr(label, attribute), getattr(prediction, attribute)
            if expected is not None and actual != expected:
                description = "unsure" if actual is None else f"{expected} taken as {actual}".lower()
                decisions[f"{attribute}: {description}"] += 1
    return {
        "pictures": len(comparisons),
        "pictures with no output": sum(not comparison.has_result for comparison in comparisons),
        "cheques": sum(pair.ground_truth is not None for pair in pairs),
        "missed cheques": sum(pair.prediction is None for pair in pairs),
        "extra cheques": sum(pair.ground_truth is None for pair in pairs),
        "absent fields reported": false_box_count,
        **dict(sorted(decisions.items())),
    }


def _group_comparisons(comparisons: Sequence[Comparison], key: str) -> dict[str, list[Comparison]]:
    groups = defaultdict(list)
    for comparison in comparisons:
        sample = comparison.sample
        groups[str({**sample.extra, "split": sample.split, "bank": sample.bank}.get(key))].append(comparison)
    return dict(sorted(groups.items()))
