"""The forms in which people write one name: titles, abbreviations, initials and spellings."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product, takewhile
from typing import Self

from rapidfuzz.distance import OSA

from chequefields.fields.name_lexicon import load_name_words, load_vocabulary

Words = tuple[str, ...]
"""A name as lower-case words of ASCII letters and digits, or "&"."""

_MALE_TITLES = ("mr", "shri", "sri", "sh", "master")
_FEMALE_TITLES = ("mrs", "ms", "miss", "smt", "shrimati", "kum")
_NEUTRAL_TITLES = ("dr", "prof", "adv")
_FIRM_TITLES = ("ms", "messrs", "the", "for")
_PERSONAL_TITLES = (*_MALE_TITLES, *_FEMALE_TITLES, *_NEUTRAL_TITLES)
_AMBIGUOUS_TITLES = ("shri", "sri", "sh", "master", "kum", "ms", "dr")
"""Also names or pairs of initials, so they are titles only before two more words."""
_EQUIVALENT_WORDS = (
    ("ltd", "limited"),
    ("pvt", "private", "p"),
    ("and", "&"),
    ("co", "company"),
    ("corp", "corporation", "corpn"),
    ("bros", "brothers"),
    ("coop", "cooperative"),
    ("govt", "government"),
    ("dept", "department"),
    ("mohd", "mohammed", "mohammad", "md"),
    ("kumar", "kr"),
)
_EQUIVALENTS = {word: group for group in _EQUIVALENT_WORDS for word in group if word != "p"}
_LEGAL_FORMS = "ltd limited pvt private llp co company corp corpn bros brothers huf inc bank of".split()
_MAX_ABBREVIATED_WORDS = 6
_MAX_ALTERNATIVE_WORDS = 8
"""Bounds the number of variants, which doubles with each word that has an alternative."""
_MIN_FULL_WORD_LENGTH = 3
_MIN_MISSPELT_NAME_LENGTH, _MIN_MISSPELT_WORD_LENGTH = 10, 5
_MIN_LONG_NAME_LENGTH, _MIN_LONG_WORD_LENGTH = 15, 7
_TRANSLITERATIONS = (
    (r"([^eo])\1", r"\1"),
    (r"ksh", "x"),
    (r"ee|y", "i"),
    (r"oo", "u"),
    (r"w", "v"),
    (r"(?<=[bcdgjkpst])h", ""),
)


def split_words(text: str) -> Words:
    """Return `text` without case, accents and punctuation. "(P) Ltd" becomes "pvt ltd"."""
    text = unicodedata.normalize("NFKD", text).casefold()
    text = re.sub(r"['’\u0300-\u036f]", "", text)
    text = re.sub(r"\bp\W+(?=ltd\b|limited\b)", "pvt ", text)
    return tuple(re.findall(r"[a-z0-9]+|&", text))


def is_common_word(word: str) -> bool:
    """Return whether `word` is a legal form or a personal name, as opposed to an acronym or a rare word."""
    return word.isalpha() and len(word) > 1 and (word in _EQUIVALENTS or word in load_vocabulary("people"))


def has_firm_word(words: Words) -> bool:
    """Return whether any word is a trade or a legal form, such as "traders" or "ltd"."""
    return not _load_firm_words().isdisjoint(words)


@dataclass(frozen=True)
class Name:
    """A name split into its titles and its remaining words."""

    titles: Words
    words: Words
    is_firm: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        words = split_words(re.sub(r"(?i)\bm\s*/\s*s\b", "messrs ", text))
        is_firm = has_firm_word(words) or words[:1] in (("messrs",), ("for",))
        known_titles = _FIRM_TITLES if is_firm else (*_PERSONAL_TITLES, "the")
        titles = tuple(takewhile(known_titles.__contains__, words[:-1]))
        if titles and titles[-1] in _AMBIGUOUS_TITLES and len(words) == len(titles) + 1:
            titles = titles[:-1]
        return cls(titles, words[len(titles) :], is_firm)

    def get_search_keys(self) -> set[str]:
        """Return the name's letters in full and with initials, for a lookup by string distance."""
        words = [_EQUIVALENTS.get(word, (word,))[0] for word in self.words]
        if self.is_firm:
            return {"".join(words)}
        initials = "".join(word[0] for word in words)
        return {"".join(words), initials[:-1] + words[-1], words[0] + initials[1:]}

    def list_titles(self) -> list[Words]:
        """Return each sequence of titles that may precede the name. "Mr" excludes "Mrs", and the reverse."""
        titles = set(_FIRM_TITLES if self.is_firm else (*_PERSONAL_TITLES, *_FIRM_TITLES))
        if not set(self.titles).isdisjoint(_MALE_TITLES):
            titles -= set(_FEMALE_TITLES)
        if not set(self.titles).isdisjoint(_FEMALE_TITLES):
            titles -= set(_MALE_TITLES)
        return [(), self.titles, ("for", "ms"), ("for", "the"), *((title,) for title in sorted(titles))]

    def iter_forms(self, written_words: Sequence[str]) -> Iterator[Words]:
        """Yield the accepted forms of the name, without titles. Every form has all of the name's words.

        Args:
            written_words: The words on the cheque, any of which may be the expansion of an initial.
        """
        alternatives = [list(_EQUIVALENTS.get(word, (word,))) for word in self.words]
        if sum(len(options) > 1 for options in alternatives) > _MAX_ALTERNATIVE_WORDS:
            alternatives = [[word] for word in self.words]
        if (
            self.is_firm
            or len(self.words) > _MAX_ABBREVIATED_WORDS
            or not any(map(_is_full_word, self.words))
        ):
            yield from product(*alternatives)
            return
        for word, options in zip(self.words, alternatives, strict=True):
            if len(word) == 1 and word.isalpha():
                options += [other for other in written_words if other[0] == word and _is_full_word(other)][:2]
            elif _is_full_word(word):
                options.append(word[0])
        for form in product(*alternatives):
            # One of the name's own words must remain in full.
            if any(
                _is_full_word(word) and len(used) > 1 for word, used in zip(self.words, form, strict=True)
            ):
                yield form
                yield from _move_initials(form)


def is_spelling_variant(expected_word: str, written_word: str, name_length: int) -> bool:
    """Return whether two words are spellings of one name, as opposed to two names that look alike.

    Transliterations (Sunita, Sunitha) are variants. So is one wrong letter inside a word, unless both are
    known names (Ramesh, Rajesh). A different first or last letter (Anand, Ananda) makes another name.

    Args:
        expected_word: A word of the expected name.
        written_word: The word on the cheque.
        name_length: The number of letters in the whole name. A short name must be spelt exactly.
    """
    length = max(len(expected_word), len(written_word))
    if name_length < _MIN_MISSPELT_NAME_LENGTH or length < _MIN_MISSPELT_WORD_LENGTH:
        return False
    if not (expected_word.isalpha() and written_word.isalpha()):
        return False
    # Spacing is ignored, so a doubled first letter may be another initial: "R. Rakesh" is not "Rakesh".
    if expected_word == written_word[1:] or written_word == expected_word[1:]:
        return False
    if _normalize_transliteration(expected_word) == _normalize_transliteration(written_word):
        return True
    has_same_ends = (expected_word[0], expected_word[-1]) == (written_word[0], written_word[-1])
    if not has_same_ends or OSA.distance(expected_word, written_word) > 1:
        return False
    is_expected_known, is_written_known = (
        word in load_vocabulary() for word in (expected_word, written_word)
    )
    if is_expected_known and is_written_known:
        return False
    has_same_consonants = re.sub("[aeiou]", "a", expected_word) == re.sub("[aeiou]", "a", written_word)
    is_typing_error = is_written_known and name_length >= _MIN_LONG_NAME_LENGTH
    return length >= _MIN_LONG_WORD_LENGTH or has_same_consonants or is_typing_error


def _is_full_word(word: str) -> bool:
    return len(word) >= _MIN_FULL_WORD_LENGTH and word.isalpha() and word != "and"


def _move_initials(words: Words) -> Iterator[Words]:
    """Yield `words` with its leading initials moved to the end, or its trailing ones to the start."""
    indices = [index for index, word in enumerate(words) if len(word) > 1]
    for split_index in {indices[0], indices[-1] + 1} - {0, len(words)}:
        yield words[split_index:] + words[:split_index]


def _normalize_transliteration(word: str) -> str:
    for pattern, replacement in _TRANSLITERATIONS:
        word = re.sub(pattern, replacement, word)
    return word


@cache
def _load_firm_words() -> frozenset[str]:
    return frozenset((*_LEGAL_FORMS, *load_name_words("trades")))
