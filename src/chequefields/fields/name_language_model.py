"""A character n-gram language model of the words in names, with Witten-Bell smoothing.

No n-gram table is stored. Every position in the vocabulary is encoded as an integer of the symbols that
start there, so that in the sorted array each n-gram is one contiguous range, whose weights sum to its count.
"""

import math
from functools import cache, lru_cache
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from chequefields.fields.name_lexicon import load_vocabulary

SYMBOLS = " " + ascii_lowercase
"""The space marks both ends of a word."""
CONTEXT_LENGTH = 8
"""The number of symbols that the next one is predicted from. Up to 9 fit in an int64 key."""
_BACKOFF_WEIGHT = 10
"""The pseudo-count that a shorter context gets for each distinct symbol that follows the longer one."""
_SYMBOL_BITS, _WEIGHT_BITS = 5, 12


@lru_cache(20_000)
def predict_next_symbol(context: str) -> NDArray[np.float64]:
    """Return the probability of each of `SYMBOLS` after `context`, with shape (27,).

    Args:
        context: At most `CONTEXT_LENGTH` symbols of one word, with a leading space if they start it.
    """
    backoff = predict_next_symbol(context[1:]) if context else np.full(len(SYMBOLS), 1 / len(SYMBOLS))
    counts = _count_next_symbols(context)
    if not (distinct_count := np.count_nonzero(counts)):
        return backoff
    backoff_count = _BACKOFF_WEIGHT * distinct_count
    return np.asarray((counts + backoff_count * backoff) / (counts.sum() + backoff_count))


def compute_log_probability(word: str) -> float:
    """Return the natural logarithm of the probability of a whole `word` of lower-case ASCII letters."""
    text = f" {word} "
    return sum(
        math.log(predict_next_symbol(text[:end][-CONTEXT_LENGTH:])[SYMBOLS.index(text[end])])
        for end in range(1, len(text))
    )


def _count_next_symbols(context: str) -> NDArray[np.int64]:
    keys, cumulative_weights = _build_index()
    prefix = 0
    for symbol in context:
        prefix = prefix << _SYMBOL_BITS | SYMBOLS.index(symbol)
    suffix_bits = _SYMBOL_BITS * (CONTEXT_LENGTH - len(context)) + _WEIGHT_BITS
    range_starts = ((prefix << _SYMBOL_BITS) + np.arange(len(SYMBOLS) + 1)) << suffix_bits
    totals = cumulative_weights[keys.searchsorted(range_starts)]
    return totals[1:] - totals[:-1]


@cache
def _build_index() -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the sorted keys, with shape (N,), and the total weight before each, with shape (N + 1,)."""
    vocabulary = load_vocabulary()
    text = " " + " ".join(vocabulary) + " " * CONTEXT_LENGTH
    symbols = np.frombuffer(text.encode(), np.uint8) & 0x1F  # " " is 0, and "a" is 1.
    keys = np.zeros(len(text) - CONTEXT_LENGTH, np.int64)
    for offset in range(CONTEXT_LENGTH + 1):
        keys <<= _SYMBOL_BITS
        keys |= symbols[offset : offset + len(keys)]
    # The word's weight goes in the lowest bits, since sorting values is several times as fast as `argsort`.
    max_weight = (1 << _WEIGHT_BITS) - 1
    weights = np.fromiter(vocabulary.values(), np.int64).clip(max=max_weight)
    keys <<= _WEIGHT_BITS
    keys |= weights[(symbols[: len(keys)] == 0).cumsum() - 1]
    keys.sort()
    return keys, np.cumulative_sum(keys & max_weight, include_initial=True)
