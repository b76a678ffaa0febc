"""From the CTC output of one crop to a posterior over field values."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from statistics import fmean

import numpy as np

from chequefields.fields.specs import Value
from chequefields.geometry import FloatArray
from chequefields.recognition import amount_grammar, ctc
from chequefields.recognition.charset import ILLEGIBLE
from chequefields.recognition.config import DECODER

Posterior = dict[Value, float]
"""Probabilities that sum to at most 1. The remainder belongs to values that the search did not find."""
EMPTY_VALUE = ""
"""The key of a posterior for a field that is not filled in."""

_WordsState = tuple[tuple[str, ...], str]
"""The complete tokens, and the prefix of the next one."""

_merge_to_uppercase = ctc.build_class_merger(lambda character: character.upper().strip())
_merge_to_lowercase = ctc.build_class_merger(
    lambda character: character.lower() if character.isalnum() or character in ("&", ILLEGIBLE) else ""
)


def get_top_candidate(posterior: Posterior) -> tuple[Value | None, float]:
    """Return the most probable value other than `EMPTY_VALUE`, and its probability."""
    candidates = [(value, probability) for value, probability in posterior.items() if value != EMPTY_VALUE]
    return max(candidates, key=lambda candidate: candidate[1], default=(None, 0))


def decode_structured(
    probabilities: FloatArray,
    parse: Callable[[str], Value | None],
    prior: Callable[[Value], float] = lambda _: 1,
) -> Posterior:
    """Rescore the N-best texts of a field that has a fixed format.

    Args:
        probabilities: CTC output [time steps, classes].
        parse: Returns the value of an uppercase text without spaces, or None if it is malformed.
        prior: Returns a weight for a value, at most 1.
    """
    weights: Posterior = defaultdict(float)
    residual = 1.0
    n_best = ctc.decode_n_best(_merge_to_uppercase(probabilities), DECODER.structured_beam_width)
    for text, probability in n_best.items():
        if not text:
            weights[EMPTY_VALUE] += probability
            residual -= probability
        elif (value := parse(text)) is not None:
            weights[value] += probability * prior(value)
            residual -= probability
        elif ILLEGIBLE not in text:
            residual -= probability * (1 - DECODER.malformed_weight)
    # The texts outside the beam are on average less plausible than a plausible best value.
    best = max(weights, key=weights.__getitem__, default=EMPTY_VALUE)
    total = sum(weights.values()) + max(residual, 1e-6) * math.sqrt(prior(best) if best else 1)
    return {value: weight / total for value, weight in weights.items()}


def decode_amount_words(rows: Sequence[FloatArray]) -> Posterior:
    """Decode the CTC output of both rows of the amount in words under `amount_grammar`.

    The posterior's total falls as the writing fits the grammar worse.
    """
    time_steps = [
        (max(blank, DECODER.unseen_character_probability), characters)
        for blank, characters in ctc.prune_time_steps(_merge_to_lowercase(np.concatenate(rows)))
    ]
    initial_state: _WordsState = ((), "")
    states = ctc.run_prefix_beam_search(time_steps, initial_state, _expand_words, DECODER.words_beam_width)
    likelihoods: Posterior = defaultdict(float)
    for (tokens, prefix), likelihood in states.items():
        value = amount_grammar.parse_tokens([*tokens, prefix]) if prefix else EMPTY_VALUE
        if value is not None:
            likelihoods[value] += likelihood
    total = sum(likelihoods.values())
    if not total:
        return {}
    tempered = total**DECODER.words_temperature
    in_grammar = tempered / (tempered + DECODER.out_of_grammar_likelihood)
    return {
        value: likelihood if value == EMPTY_VALUE else likelihood / total * in_grammar
        for value, likelihood in likelihoods.items()
    }


def fuse_posteriors(averaged: Sequence[Posterior], vetoing: Sequence[Posterior]) -> Posterior:
    """Average `averaged`, and scale down each value that any of `vetoing` gives almost no probability."""
    threshold = DECODER.veto_threshold
    return {
        value: fmean(posterior.get(value, 0) for posterior in averaged)
        * min(1, threshold + min(posterior.get(value, 0) for posterior in vetoing) / threshold)
        for value in dict.fromkeys(value for posterior in averaged for value in posterior)
    }


@cache
def _get_next_characters(previous: str | None, prefix: str) -> tuple[tuple[str, bool], ...]:
    """Return each character that may follow `prefix`, and whether it starts a new token."""
    tokens = [token for token in amount_grammar.get_next_tokens(previous) if token.startswith(prefix)]
    continuing = {token[len(prefix)] for token in tokens if token != prefix}
    starting = {token[0] for token in amount_grammar.get_next_tokens(prefix)} if prefix in tokens else set()
    return (
        *((character, False) for character in sorted(continuing)),
        *((character, True) for character in sorted(starting)),
    )


def _expand_words(
    state: _WordsState, characters: Mapping[str, float]
) -> Iterator[tuple[str, float, _WordsState]]:
    tokens, prefix = state
    for character, starts_token in _get_next_characters(tokens[-1] if tokens else None, prefix):
        # The grammar may supply a missing letter inside a word, but never a digit or a first letter.
        if character in characters or not (starts_token or character.isdigit()):
            next_state = ((*tokens, prefix), character) if starts_token else (tokens, prefix + character)
            yield character, characters.get(character, DECODER.unseen_character_probability), next_state
