import pytest

from chequefields.fields import name_language_model
from chequefields.fields.name_language_model import SYMBOLS, compute_log_probability, predict_next_symbol
from chequefields.fields.name_lexicon import load_vocabulary


@pytest.mark.parametrize("context", ["", " ", "sh", " kuma", "bramania", "zzqx"])
def test_count_next_symbols_equals_count_over_vocabulary(context):
    expected = [0] * len(SYMBOLS)
    for word, weight in load_vocabulary().items():
        text = f" {word} "
        if context in text:
            for end in range(1, len(text)):
                expected[SYMBOLS.index(text[end])] += weight if text[:end].endswith(context) else 0
    assert name_language_model._count_next_symbols(context).tolist() == expected
    assert predict_next_symbol(context).sum() == pytest.approx(1)
    assert predict_next_symbol(context).min() > 0


@pytest.mark.parametrize(
    ("name", "misreading"), [("ramesh", "rarnesh"), ("traders", "tradcrs"), ("kolipaka", "kolipqka")]
)
def test_compute_log_probability_name_outranks_misreading(name, misreading):
    assert compute_log_probability(name) > compute_log_probability(misreading) + 3
