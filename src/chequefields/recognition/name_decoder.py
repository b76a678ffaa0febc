"""Name decoding: CTC prefix beam search with shallow fusion of a character language model."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from chequefields.fields.name_language_model import CONTEXT_LENGTH, SYMBOLS, predict_next_symbol
from chequefields.geometry import FloatArray
from chequefields.recognition import ctc
from chequefields.recognition.charset import ILLEGIBLE
from chequefields.recognition.decoders import Posterior

_MIN_CHARACTER_PROBABILITY = 0.003
_BEAM_WIDTH = 10
_LM_WEIGHT = 1.0
"""The exponent of the language model's ratio."""
_NEUTRAL_PROBABILITY = 1 / 8
"""The language model probability at which a symbol neither raises nor lowers a hypothesis's score."""
_DIGIT_IN_WORD_RATIO = 0.05
_MAX_INITIALS_LENGTH = 1

_merge_case_and_punctuation = ctc.build_class_merger(
    lambda character: character.lower() if character.isalnum() or character in ("&", ILLEGIBLE) else " "
)


def decode_name(probabilities: FloatArray) -> Posterior:
    """Return the probability of each candidate name, given CTC output of shape (time steps, classes).

    Texts that differ only in case, spacing or punctuation are one candidate.
    """
    time_steps = ctc.prune_time_steps(_merge_case_and_punctuation(probabilities), _MIN_CHARACTER_PROBABILITY)
    # Each text starts with a space, which is the language model's start-of-word symbol.
    scores_by_letters: dict[str, dict[str, float]] = defaultdict(dict)
    for text, score in ctc.run_prefix_beam_search(time_steps, " ", _expand_text, _BEAM_WIDTH).items():
        scores_by_letters[text.replace(" ", "")][text] = score * _compute_lm_ratio(_get_context(text), " ")
    total_score = sum(sum(scores.values()) for scores in scores_by_letters.values())
    greedy_text = ctc.decode_greedy(probabilities).strip()
    posterior: Posterior = {}
    for letters, scores in scores_by_letters.items():
        if ILLEGIBLE not in letters and total_score:
            # The geometric mean with the CTC likelihood keeps a rare name from passing as a common one.
            likelihood = sum(score / _compute_text_lm_ratio(text) for text, score in scores.items())
            name = _restore_case(max(scores, key=scores.__getitem__), greedy_text)
            posterior[name] = math.sqrt(sum(scores.values()) / total_score * likelihood)
    return posterior


def _restore_case(text: str, greedy_text: str) -> str:
    """Return `greedy_text` if it has the letters of `text`; otherwise `text` in upper case or title case."""
    if text.strip() and re.sub(r"[ ./-]", "", greedy_text.lower()) == text.replace(" ", ""):
        return greedy_text
    is_upper_case = sum(map(str.isupper, greedy_text)) > sum(map(str.islower, greedy_text))
    return (text.upper() if is_upper_case else text.title()).strip()


def _expand_text(text: str, characters: Mapping[str, float]) -> Iterator[tuple[str, float, str]]:
    context = _get_context(text)
    for character, probability in characters.items():
        is_repeated_space = character == " " and context == " "
        next_text = text if is_repeated_space else text + character
        yield character, probability * _compute_lm_ratio(context, character), next_text


def _get_context(text: str) -> str:
    """Return the end of the last word of `text`, with the space before it if the word is short enough."""
    return text[text.rindex(" ") :][-CONTEXT_LENGTH:]


def _compute_text_lm_ratio(text: str) -> float:
    """Return the product of the ratios that the search applied to `text`, its final space included."""
    characters = enumerate(text[1:] + " ", 1)
    return math.prod(_compute_lm_ratio(_get_context(text[:end]), character) for end, character in characters)


@lru_cache(50_000)
def _compute_lm_ratio(context: str, character: str) -> float:
    """Return the factor by which the language model scales the score of `character` after `context`."""
    previous = context[-1]
    if (previous + character).isalnum() and previous.isdigit() != character.isdigit():
        return _DIGIT_IN_WORD_RATIO
    ends_initial = character == " " and len(context.lstrip()) <= _MAX_INITIALS_LENGTH
    if character not in SYMBOLS or ends_initial:
        return 1
    letters = re.split("[^a-z ]", context)[-1]
    probability = float(predict_next_symbol(letters)[SYMBOLS.index(character)])
    return math.pow(probability / _NEUTRAL_PROBABILITY, _LM_WEIGHT)
