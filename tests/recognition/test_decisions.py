from collections import Counter
from decimal import Decimal
from itertools import groupby, product

import numpy as np
import pytest

from chequefields.fields import parsers
from chequefields.geometry import box_to_quad
from chequefields.recognition import ctc, decoders, name_decoder
from chequefields.recognition.charset import CHARACTER_INDEX, CHARSET
from chequefields.recognition.confidence import IDENTITY_WEIGHTS, extract_features
from chequefields.recognition.decisions import (
    CALIBRATED,
    DEFAULT_THRESHOLDS,
    DecisionConfig,
    apply_thresholds,
    reconcile_amounts,
)
from chequefields.recognition.prediction import FieldPrediction
from chequefields.results import Field

FIELD = Field(box_to_quad((0, 0, 10, 10)), 1)
CONFIG = DecisionConfig(dict.fromkeys(CALIBRATED, IDENTITY_WEIGHTS), DEFAULT_THRESHOLDS)


def build_output(*characters):
    """One time step for each character or distribution over characters, with blanks between."""
    probabilities = np.full((2 * len(characters) + 1, len(CHARSET)), 1e-9, np.float32)
    probabilities[::2, 0] = 1
    for row, distribution in enumerate(characters):
        for character, probability in (
            {distribution: 1} if isinstance(distribution, str) else distribution
        ).items():
            probabilities[2 * row + 1, CHARACTER_INDEX[character]] = probability
    return probabilities


def predict(text, posterior):
    return FieldPrediction(text, posterior, extract_features(posterior, [posterior], 1, 7))


def reconcile(predictions):
    fields = {key: apply_thresholds(key, FIELD, value, CONFIG) for key, value in predictions.items()}
    return tuple(reconcile_amounts(fields, predictions, CONFIG).values())


def read_amounts(digits, words):
    predictions = {
        "amount": predict("", decoders.decode_structured(build_output(*digits), parsers.parse_amount)),
        "words": predict("", decoders.decode_amount_words([build_output(*words)])),
    }
    return reconcile(predictions)


@pytest.mark.parametrize("seed", range(5))
def test_beam_search_matches_exhaustive_sum(seed):
    distribution = np.random.default_rng(seed).dirichlet([4, 4, 4], 5)
    probabilities = np.zeros((5, len(CHARSET)))
    probabilities[:, :3] = distribution
    exact = Counter()
    for path in product(range(3), repeat=5):
        exact["".join(CHARSET[index] for index, _ in groupby(path) if index)] += distribution[
            range(5), path
        ].prod()
    assert ctc.decode_n_best(probabilities, 100) == pytest.approx(dict(exact), abs=1e-5)


def test_reconcile_words_confirm_uncertain_digits():
    digits, words = read_amounts([{"7": 0.8, "1": 0.2}, *"000"], "Seven thousand only")
    assert digits.value == words.value == Decimal(7000)


def test_reconcile_words_never_override_digits():
    digits, _ = read_amounts([{"7": 0.3, "1": 0.7}, *"000"], "Seven thousand only")
    assert (digits.state, digits.value) == ("unsure", None)


def test_reconcile_disagreement_keeps_both_values():
    digits, words = read_amounts("25000", "twenty five lakhs")
    assert (digits.value, digits.own_value, words.own_value) == (None, 25000, 2500000)


@pytest.mark.parametrize("words", ["? ? ?", "Ramesh Kumar", ""])
def test_reconcile_digits_alone_give_only_guess(words):
    digits, _ = read_amounts("500", words)
    assert (digits.value, digits.guess) == (None, 500)


def test_reconcile_words_alone_give_only_guess():
    _, words = read_amounts("", "five hundred only")
    assert (words.value, words.guess) == (None, 500)


def test_apply_thresholds_never_repairs_impossible_date():
    posterior = decoders.decode_structured(
        build_output({"3": 0.995, "2": 0.005}, *"1022024"), parsers.parse_date
    )
    date = apply_thresholds("date", FIELD, predict("31022024", posterior), CONFIG)
    assert (date.state, date.guess, date.invalid) == ("unsure", None, True)


def test_apply_thresholds_rejects_blot_and_conflicting_crops():
    plain, other, blotted = (
        decoders.decode_structured(build_output(*text), parsers.parse_account_number)
        for text in ("1234567890", "1234567896", "12345?67890")
    )
    pairs = [[plain, plain], [plain, other], [blotted, blotted]]
    states = [
        apply_thresholds("acno", FIELD, predict("", decoders.fuse_posteriors(pair, pair)), CONFIG).state
        for pair in pairs
    ]
    assert states == ["read", "unsure", "unsure"]


def read_name(*characters):
    return apply_thresholds(
        "name",
        FIELD,
        predict(
            ctc.decode_greedy(build_output(*characters)), name_decoder.decode_name(build_output(*characters))
        ),
        CONFIG,
    )


@pytest.mark.parametrize("name", ["Ramesh Kumar", "M/s Qzyxk & Co.", "A.K. SHARMA", "Studio 21"])
def test_decode_name_keeps_clear_spelling(name):
    assert read_name(*name).value == name


def test_decode_name_language_model_guides_but_does_not_accept():
    name = read_name(*"Ramesh K", {"n": 0.6, "u": 0.4}, *"mar")
    assert (name.state, name.guess) == ("unsure", "Ramesh Kumar")


@pytest.mark.parametrize("mark", ["x", "N.", "m m"])
def test_apply_thresholds_rejects_stroke_as_payee(mark):
    field = read_name(*mark)
    assert (field.state, field.guess) == ("unsure", None)


def test_fuse_posteriors_vetoes_conflicting_amount():
    refined = [{Decimal(1000): 1}, {Decimal(1000): 1}]
    digits = decoders.fuse_posteriors(refined, [{Decimal(7000): 1}, *refined])
    predictions = {"amount": predict("", digits), "words": predict("", {Decimal(1000): 1})}
    assert reconcile(predictions)[0].value is None


@pytest.mark.parametrize(
    ("digits", "words", "expected"),
    [
        ("12500.00", "INR Twelve Thousand Five Hundred Only", "12500"),
        ("12500.00", "Indian Rupees Twelve Thousand Five Hundred and Zero Paise", "12500"),
        ("12500.75", "Twelve Thousand Five Hundred and 75/100", "12500.75"),
        ("12500.5", "Twelve Thousand Five Hundred and Fifty Paise", "12500.50"),
        ("12500.00", "Twelve Thousand Five Hundred and 75/100", None),
        ("12500.75", "Twelve Thousand Five Hundred and 7/100", None),
    ],
)
def test_reconcile_accounting_formats(digits, words, expected):
    assert read_amounts(digits, words)[0].value == (expected and Decimal(expected))
