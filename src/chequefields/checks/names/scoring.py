"""Likelihood ratios between an expected name and the other texts that the writing could be.

The recognizer's own errors are mostly non-words, whereas another person's name is mostly a known word. So
each word of the expected name is compared with the greedy decoding and with similar known names, and each
class of alternative has its own threshold. All log-likelihoods are natural logarithms.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from chequefields.checks.names.likelihood import ILLEGIBLE, LineOutput
from chequefields.checks.names.variants import Name, Words, is_common_word, is_spelling_variant
from chequefields.fields.name_language_model import compute_log_probability
from chequefields.fields.name_lexicon import load_vocabulary

AlternativeClass = Literal["known_word", "non_word", "short_word", "extra_text"]
"""How an alternative differs from the expected name.

- known_word, non_word: one word is replaced by another that is, or is not, in the vocabulary.
- short_word: an initial, an acronym or a number differs, or a character is illegible.
- extra_text: there are more characters before or after a word.
"""

_FORM_COUNT = 6
"""The number of forms of a name, nearest to the greedy decoding, whose likelihood is computed."""
_MAX_SHORT_WORD_LENGTH = 3
_NEIGHBOR_COUNT = 12
_MAX_COMPARED_LOSS = 2.0
"""A name with a higher loss per letter cannot pass, so its alternatives are not scored."""
_MIN_PARTIAL_RATIO = 70
"""Below this percentage, the best substring match of unrelated names is mostly chance."""
_LM_WEIGHT, _MAX_LOG_PRIOR = 0.25, 3.0


class _Alternative(NamedTuple):
    kind: AlternativeClass
    letters: str
    log_prior: float = 0
    """Relative to the expected name."""


@dataclass(frozen=True)
class NameScore:
    """How well one expected name explains the writing."""

    loss_per_letter: float
    """The negative log-likelihood of the name's best form, divided by its length."""
    log_ratios: dict[AlternativeClass, float]
    """For each class, the highest log odds of an alternative against the name's best form."""
    similarity: float
    """The string similarity to the greedy decoding, from 0 to 1, whatever the word order or missing words."""
    greedy_loss_per_letter: float
    """As `loss_per_letter`, for the greedy decoding: low if the writing is clear."""


def score_name(line: LineOutput, name: Name) -> NameScore:
    """Score the accepted form of `name` that has the highest CTC likelihood. `line.letters` is not empty."""
    forms = _find_nearest_forms(line, name)
    # Each candidate is a form as expected, and as written with at most one word in another spelling.
    candidates = [
        (form, spelling) for form in forms for spelling in (form, *_iter_spellings(form, line.letters))
    ]
    *likelihoods, greedy_likelihood = line.compute_log_likelihoods(
        [*("".join(spelling) for _, spelling in candidates), line.letters]
    ).tolist()
    likelihood = max(likelihoods)
    form, spelling = candidates[likelihoods.index(likelihood)]
    letters = "".join(spelling)

    log_ratios: dict[AlternativeClass, float] = {}
    loss_per_letter = -likelihood / len(letters)
    if loss_per_letter <= _MAX_COMPARED_LOSS and (
        alternatives := list(_iter_alternatives(form, spelling, line.letters))
    ):
        alternative_likelihoods = line.compute_log_likelihoods(
            [other.letters for other in alternatives]
        ).tolist()
        for (kind, _, log_prior), other in zip(alternatives, alternative_likelihoods, strict=True):
            log_ratios[kind] = max(log_ratios.get(kind, -math.inf), other - likelihood + log_prior)
    similarity = max(
        *(fuzz.ratio(key, "".join(Name.parse(line.text).words)) for key in name.get_search_keys()),
        fuzz.token_set_ratio(" ".join(name.words), line.text),
        fuzz.partial_ratio("".join(name.words), line.letters, score_cutoff=_MIN_PARTIAL_RATIO),
    )
    return NameScore(loss_per_letter, log_ratios, similarity / 100, -greedy_likelihood / len(line.letters))


def _find_nearest_forms(line: LineOutput, name: Name) -> list[Words]:
    """Return the forms of `name`, with and without titles, that are nearest to the greedy decoding."""

    def select_nearest(forms: list[Words]) -> list[Words]:
        forms_by_letters = {"".join(form): form for form in reversed(forms)}
        nearest = process.extract(
            line.letters, list(forms_by_letters), scorer=Levenshtein.distance, limit=_FORM_COUNT
        )
        return [forms_by_letters[letters] for letters, _, _ in nearest]

    forms = select_nearest(list(name.iter_forms(line.text.replace("/", " ").split())))
    return select_nearest([titles + form for titles in name.list_titles() for form in forms])


def _align_words(words: Words, letters: str) -> tuple[list[str], list[str]]:
    """Split `letters` along its edit-distance alignment with `words`.

    Returns:
        The segment of `letters` for each word, and the text inserted before each word and after the last.
    """
    boundaries = [0, *accumulate(map(len, words))]
    characters = list("".join(words))
    insertions: defaultdict[int, str] = defaultdict(str)
    for edit in Levenshtein.editops("".join(words), letters):
        operation, source_index, target_index = edit.tag, edit.src_pos, edit.dest_pos
        if operation != "insert":
            characters[source_index] = letters[target_index] if operation == "replace" else ""
        elif source_index in boundaries:
            insertions[source_index] += letters[target_index]
        else:
            characters[source_index - 1] += letters[target_index]
    segments = [
        "".join(characters[start : start + len(word)]) for start, word in zip(boundaries, words, strict=False)
    ]
    return segments, [insertions[boundary] for boundary in boundaries]


def _iter_spellings(words: Words, letters: str) -> Iterator[Words]:
    """Yield `words` with one word replaced by its segment of `letters`, where that is a spelling of it."""
    segments, insertions = _align_words(words, letters)
    for index, (word, segment) in enumerate(zip(words, segments, strict=True)):
        for written in dict.fromkeys((segment, segment + insertions[index + 1])):
            if written != word and is_spelling_variant(word, written, sum(map(len, words))):
                yield (*words[:index], written, *words[index + 1 :])


def _iter_alternatives(form: Words, spelling: Words, letters: str) -> Iterator[_Alternative]:
    """Yield each plausible text that differs from `spelling` at one word."""
    name_length = sum(map(len, form))
    segments, insertions = _align_words(spelling, letters)
    for index, insertion in enumerate(insertions):
        if insertion:
            yield _Alternative("extra_text", "".join((*spelling[:index], insertion, *spelling[index:])))
    for index, (word, segment) in enumerate(zip(form, segments, strict=True)):
        prefix, suffix = "".join(spelling[:index]), "".join(spelling[index + 1 :])
        is_short = not word.isalpha() or (len(word) <= _MAX_SHORT_WORD_LENGTH and not is_common_word(word))
        if is_short or ILLEGIBLE in segment:
            if segment != spelling[index]:
                yield _Alternative("short_word", prefix + segment + suffix)
            continue
        for other in dict.fromkeys((segment, *_find_similar_words(segment))):
            if other not in (word, spelling[index]) and not is_spelling_variant(word, other, name_length):
                kind: AlternativeClass = "known_word" if other in load_vocabulary() else "non_word"
                yield _Alternative(kind, prefix + other + suffix, _compute_log_prior(word, other))


def _compute_log_prior(word: str, other: str) -> float:
    """Return the scaled and bounded log ratio of the language model's probabilities of `other` and `word`."""
    if not other.isalpha():
        return -_MAX_LOG_PRIOR if other else 0
    log_ratio = compute_log_probability(other) - compute_log_probability(word)
    return max(-_MAX_LOG_PRIOR, min(_LM_WEIGHT * log_ratio, _MAX_LOG_PRIOR))


@lru_cache(4096)
def _find_similar_words(word: str) -> list[str]:
    """Return the known words within two edits of `word`: the nearest first, then the commonest."""
    matches = process.extract(
        word, _load_known_words(), scorer=Levenshtein.distance, score_cutoff=2, limit=_NEIGHBOR_COUNT
    )
    return [other for other, _, _ in matches]


@cache
def _load_known_words() -> list[str]:
    """Return the vocabulary without its rarest words, in descending order of weight."""
    vocabulary = load_vocabulary()
    return sorted(
        (word for word, weight in vocabulary.items() if weight > 1), key=vocabulary.__getitem__, reverse=True
    )
