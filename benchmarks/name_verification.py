"""Accuracy of `payee_matches` and `holder_matches`, on true names and on look-alikes made from them.

python -m benchmarks.name_verification LABELS... [--split val] [--tune]

With --tune it also searches for `THRESHOLDS` in checks/names/verification.py. Never tune on a test split.
"""

import argparse
import itertools
import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from benchmarks.measuring import format_section
from chequefields import Cheque, ChequeFields, datasets
from chequefields.checks.names import ExpectedNames, verification
from chequefields.checks.names.scoring import NameScore
from chequefields.checks.names.variants import Name
from chequefields.evaluation.matching import is_same_value
from chequefields.fields.name_lexicon import load_vocabulary
from chequefields.fields.specs import HOLDER, PAYEE, FieldSpec

TRUE_NAME, OTHER_NAME = "true name", "unrelated name"
CHECKS = {PAYEE: verification.check_payee, HOLDER: verification.check_holder}
ACCOUNT_SUFFIX = re.compile(r"(?i) a/c \d+$")
OUTCOMES = ("passed", "unknown", "failed")
MAX_LOOK_ALIKE_PASS_RATE = 0.005
LOG_RATIO_GRID = (-1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4, 5, 6)
LOSS_GRID = (0.6, 0.8, 1.0, 1.25, 1.5, 2.0)


@dataclass(frozen=True)
class Reading:
    """A recognized cheque, with the labelled value of one of its name fields."""

    dataset: str
    spec: FieldSpec
    cheque: Cheque
    label: str


def iter_readings(models: ChequeFields, labels: Path, splits: list[str] | None) -> Iterator[Reading]:
    """Read each image that has one labelled cheque. An image whose cheque is not found is left out."""
    for sample in datasets.load(labels, splits):
        if len(sample.cheques) != 1:
            continue
        (ground_truth,) = sample.cheques
        payee, holder = ground_truth.fields.get(PAYEE.key), ground_truth.extra.get(HOLDER.key)
        values = {PAYEE: payee and payee.value, HOLDER: holder and holder.get("value")}
        values = {
            spec: ACCOUNT_SUFFIX.sub("", value) for spec, value in values.items() if value and value.isascii()
        }
        if values and (cheques := models.read(sample.path)[0].cheques):
            yield from (Reading(labels.name, spec, cheques[0], value) for spec, value in values.items())


def normalize_sound(word: str) -> str:
    """Words with the same result are spellings of one name, so they are not used as look-alikes."""
    return re.sub(
        r"(.)\1", r"\1", word.replace("ee", "i").replace("oo", "u").translate(str.maketrans("yw", "iv", "h"))
    )


def iter_expected_names(label: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of the true name, an unrelated name and each applicable look-alike."""
    people, words = list(load_vocabulary("people")), list(Name.parse(label).words)

    def replace_word(index: int, word: str) -> str:
        return " ".join([*words[:index], word, *words[index + 1 :]])

    yield TRUE_NAME, label
    yield OTHER_NAME, " ".join(rng.sample(people, 2))
    if re.search(r"(?i)/|&| and ", label):  # Part of a joint name may be a correct name.
        return
    yield "a word more", " ".join([*words, rng.choice(people)])
    if len(words) > 1:
        yield "a word fewer", replace_word(rng.choice([0, len(words) - 1]), "")
    for index, word in enumerate(words):
        letter = rng.choice(string.ascii_lowercase.replace(word[0], ""))
        yield "another first letter", replace_word(index, letter + word[1:])
        if len(word) > 3:
            nearest = process.extract(word, people, scorer=Levenshtein.distance, limit=6)
            others = (other for other, _, _ in nearest if normalize_sound(other) != normalize_sound(word))
            for other in itertools.islice(others, 2):
                yield "a similar known name", replace_word(index, other)


def iter_trials(readings: Sequence[Reading]) -> Iterator[tuple[Reading, str, ExpectedNames]]:
    rng = random.Random(0)
    for reading in readings:
        for kind, text in iter_expected_names(reading.label, rng):
            yield reading, kind, ExpectedNames(text)


def format_report(readings: Sequence[Reading]) -> str:
    counts: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for reading, kind, names in iter_trials(readings):
        outcome = CHECKS[reading.spec](reading.cheque, names).outcome
        group = kind if kind in (TRUE_NAME, OTHER_NAME) else "look-alike"
        row_counts = counts[reading.dataset, reading.spec.label, group]
        row_counts[outcome] += 1
        if kind == TRUE_NAME and (field := dict(reading.cheque.iter_fields()).get(reading.spec.key)):
            row_counts["correct"] += is_same_value(reading.spec.key, reading.label, str(field.guess))
    rows = [
        (*key, sum(row[name] for name in OUTCOMES), *(row[name] for name in OUTCOMES), row.get("correct", ""))
        for key, row in sorted(counts.items())
    ]
    note = (
        "A look-alike has a word more or fewer, another first letter, or a nearest known name for one word."
    )
    headings = ("data", "field", "expected name", "count", *OUTCOMES, "top candidate correct")
    return format_section("Name verification", note, headings, rows)


def tune_thresholds(readings: Sequence[Reading]) -> verification.NameThresholds:
    """Maximize the true names that pass, by coordinate ascent, within `MAX_LOOK_ALIKE_PASS_RATE`."""
    scores: dict[bool, list[list[NameScore]]] = {True: [], False: []}
    for reading, kind, names in iter_trials(readings):
        if kind != OTHER_NAME and (line := verification.get_line_output(reading.cheque, reading.spec)):
            scores[kind == TRUE_NAME].append(
                [score for _, score in verification.iter_scores(line, reading.spec, names)]
            )

    def evaluate(thresholds: verification.NameThresholds) -> tuple[float, float]:
        true_rate, look_alike_rate = (
            sum("passed" in map(thresholds.decide, trial) for trial in trials) / len(trials)
            for trials in scores.values()
        )
        # Within the limit, a threshold is raised only if it gains three times the rate that it loses.
        return -max(look_alike_rate - MAX_LOOK_ALIKE_PASS_RATE, 0), true_rate - 3 * look_alike_rate

    best = verification.THRESHOLDS
    for _ in range(3):
        for kind in best.max_log_ratios:
            candidates = [
                replace(best, max_log_ratios={**best.max_log_ratios, kind: ratio}) for ratio in LOG_RATIO_GRID
            ]
            best = max(candidates, key=evaluate)
        best = max([replace(best, max_loss_per_letter=loss) for loss in LOSS_GRID], key=evaluate)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--split", action="append")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    models = ChequeFields(arguments.model)
    readings = [
        reading for labels in arguments.labels for reading in iter_readings(models, labels, arguments.split)
    ]
    print(format_report(readings))
    if arguments.tune:
        print(tune_thresholds(readings))


if __name__ == "__main__":
    main()
